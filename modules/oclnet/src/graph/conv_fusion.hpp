#pragma once

#include "graph/constants.hpp"
#include "graph/schedule.hpp"

namespace cv::oclnet::graph {

/// Merges into each convolution the zero padding before it, and the scales, shifts, activation and residual add after
/// it.
void fuseConvolutions(Schedule& schedule, Constants& constants);

} // namespace cv::oclnet::graph
