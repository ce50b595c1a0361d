#pragma once

#include "runtime/transfer_queue.hpp"
#include "tasks/pipeline/intake.hpp"

namespace cv::oclnet::tasks {

/// Reads the frames of stream `number` into the intake, in pinned memory, until one of the two ends. `dropped` counts
/// the stale ones. With `sharesCores`, a frame that has to be copied is copied by one thread.
void readStream(const FrameStream& stream, int number, const runtime::TransferQueue& transfers, bool sharesCores,
                Intake& intake, int64& dropped);

} // namespace cv::oclnet::tasks
