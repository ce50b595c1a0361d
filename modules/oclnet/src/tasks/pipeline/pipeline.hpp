#pragma once

#include "runtime/device.hpp"

#include <opencv2/oclnet/pipeline.hpp>

namespace cv::oclnet::tasks {

/// runBatchPipeline on the calling thread's device, or with null on the host alone, even if the thread has a device.
PipelineStats runPipelineOn(const std::shared_ptr<runtime::Device>& device, const FrameSource& source,
                            const BatchWork& work, const FrameSink& sink, const PipelineParams& params);

} // namespace cv::oclnet::tasks
