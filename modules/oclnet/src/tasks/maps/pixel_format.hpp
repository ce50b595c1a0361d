#pragma once

#include "tasks/base/input_settings.hpp"

namespace cv::oclnet::tasks {

/// Refuses an input whose range or order of channels nobody has stated. A map made from the wrong pixels looks like a
/// map, so no later check could tell.
void requirePixelFormat(const TaskNet& net, const SettledInput& input);

} // namespace cv::oclnet::tasks
