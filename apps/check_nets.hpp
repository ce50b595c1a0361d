// Small networks with seeded weights, which between them use the kernels that real ones spend their time in.
#pragma once

#include "graph/graph.hpp"

namespace cv::oclnet::app {

/// Graph::source is each one's name.
std::vector<graph::Graph> checkNets();

} // namespace cv::oclnet::app
