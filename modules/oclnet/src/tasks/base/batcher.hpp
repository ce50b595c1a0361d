// Which frames of a pipeline's batch go through the net together.
#pragma once

#include "tasks/base/input_settings.hpp"
#include "tasks/base/pass.hpp"
#include "tasks/pipeline/pipeline.hpp"

#include <map>

namespace cv::oclnet::tasks {

/// How many frames should share the launches of a schedule for one, on this device: 1, 2, 4 or 8.
int batchThatPays(const runtime::DeviceFacts& device, const graph::Schedule& single, bool half);

/// What a task has the net do for frames of some size.
struct NetJob
{
    InputParams input;
    std::vector<String> names; ///< of the tensors; none stands for the outputs
    bool mayStack = true;      ///< the task finds each picture's part of an output along the first axis
};

/// Serves one run of a pipeline.
class Batcher
{
public:
    using JobFor = std::function<NetJob(Size picture)>;
    using RunNet = std::function<std::shared_ptr<const Pass>(const std::vector<UMat>& frames, const FrameFeed& feed,
                                                             const std::vector<String>& names)>;

    /// Refuses batches and several streams for a net with state.
    Batcher(TaskNet net, const std::vector<FrameStream>& streams, const Batching& asked, JobFor jobFor, RunNet runNet);

    /// For Batching::choose. `own` is the task's format, here and below.
    int chooseSize(int stream, const UMat& frame, const YuvFormat& own);
    /// Runs the net on a batch, in as few passes as it can, and gives each frame's picture.
    std::vector<PassPicture> run(const std::vector<int>& streams, const std::vector<UMat>& frames,
                                 const YuvFormat& own);

private:
    /// How the net takes frames of one input size.
    struct Form
    {
        int most = 1;
        bool stacked = false;
    };

    /// The frames of a batch that become the same input, by their places in it.
    struct Group
    {
        NetJob job;
        int channels = 0;
        std::vector<size_t> members;
    };

    const YuvFormat& formatOf(int stream, const YuvFormat& own) const;
    Form formOf(const NetJob& job, int channels);
    Form findForm(const NetJob& job, const graph::Shape& blob) const;
    int passSize(int frames, int most, bool isWholeBatch) const;

    TaskNet net_;
    std::shared_ptr<runtime::Device> device_;
    const std::vector<FrameStream>& streams_;
    int asked_, size_; ///< of a batch: what the user said, or 0; and what it is
    bool waits_;
    JobFor jobFor_;
    RunNet runNet_;
    std::map<graph::Shape, Form> forms_; ///< by the shape of one frame's blob
};

} // namespace cv::oclnet::tasks
