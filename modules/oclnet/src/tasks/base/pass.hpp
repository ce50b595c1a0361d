#pragma once

#include "image/results/pass.hpp"
#include "tasks/base/task_net.hpp"

#include <mutex>

namespace cv::oclnet::tasks {

using image::Pass;

/// One frame of a pass.
struct PassPicture
{
    std::shared_ptr<const Pass> pass;
    int index = 0;
    Size size; ///< of the frame's picture, which in YUV is not that of its array
};

/// Runs a net into tensors that last as long as their frame's way through a pipeline, and are then used again.
class PassPool
{
public:
    /// Does not wait for the device. The pool must outlive the pass.
    std::shared_ptr<const Pass> run(const TaskNet& net, const std::shared_ptr<runtime::Device>& device,
                                    InputArrayOfArrays frames, const FrameFeed& feed, const std::vector<String>& names);

private:
    std::shared_ptr<Pass> take();

    std::mutex mutex_;
    std::vector<std::unique_ptr<Pass>> spare_;
};

} // namespace cv::oclnet::tasks
