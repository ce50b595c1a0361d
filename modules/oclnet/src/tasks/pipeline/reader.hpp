#pragma once

#include "tasks/pipeline/intake.hpp"
#include "tasks/pipeline/link.hpp"

namespace cv::oclnet::tasks {

/// Reads the frames of stream `number` into the intake, in pinned memory, until one of the two ends. `dropped` counts
/// the stale ones. With `sharesCores`, a frame that has to be copied is copied by one thread.
void readStream(const FrameStream& stream, int number, const Link& link, bool sharesCores, Intake& intake,
                int64& dropped);

} // namespace cv::oclnet::tasks
