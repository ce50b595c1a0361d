#pragma once

#include "graph/schedule.hpp"

#include <opencv2/core.hpp>

namespace cv::oclnet::app {

/// What `oclnet verify` does with a graph that was lowered with fusion and without. Prints each error that it measures,
/// and fails at the first that is over its bound.
void verify(graph::Schedule fused, graph::Schedule unfused, std::vector<Mat> inputs, bool half);

} // namespace cv::oclnet::app
