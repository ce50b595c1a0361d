#pragma once

#include "graph/constants.hpp"
#include "graph/schedule.hpp"

namespace cv::oclnet::graph {

/// Merges steps, but never across a value that is an output or has a second reader. May leave unused values behind.
void fuse(Schedule& schedule, Constants& constants);

/// Removes the steps and values that the outputs do not need.
void dropUnused(Schedule& schedule);

} // namespace cv::oclnet::graph
