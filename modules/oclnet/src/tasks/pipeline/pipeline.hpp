#pragma once

#include "runtime/device.hpp"

#include <opencv2/oclnet/pipeline.hpp>

namespace cv::oclnet::tasks {

/// How frames are put together for the work.
struct Batching
{
    int size = 0;       ///< the most frames in a batch; with 0, `choose` gives it
    bool waits = false; ///< for each batch to be full; or else it has the frames that are there
    /// Is called once, on the work's thread, with the run's first frame.
    std::function<int(int stream, const UMat& frame)> choose;
};

/// Each refuses a size that there cannot be.
Batching batchingFor(const PipelineParams& params);
Batching batchingFor(const std::vector<FrameStream>& streams, int batchSize);

/// runStreams on the calling thread's device, or with null on the host alone, even if the thread has a device.
std::vector<PipelineStats> runStreamsOn(const std::shared_ptr<runtime::Device>& device,
                                        const std::vector<FrameStream>& streams, const StreamWork& work,
                                        const StreamSink& sink, const Batching& batching);

/// The same for runBatchPipeline.
PipelineStats runPipelineOn(const std::shared_ptr<runtime::Device>& device, const FrameSource& source,
                            const BatchWork& work, const FrameSink& sink, const PipelineParams& params);

/// A list of one stream, which refers to the source.
std::vector<FrameStream> onlyStream(const FrameSource& source, const PipelineParams& params);

/// A sink or a work for streams, from one that takes all the arguments but the first. An empty one stays empty.
template <class ForStreams, class Function>
ForStreams forAnyStream(const Function& function)
{
    if (!function)
        return {};
    return [&function](const auto&, auto&&... rest) { return function(rest...); };
}

} // namespace cv::oclnet::tasks
