#pragma once

#include "graph/graph.hpp"

namespace cv::oclnet::importers {

/// Rescales made-up kernels so that activations stay near 1 at any depth, where half precision is at ease.
void balanceInventedWeights(graph::Graph& graph);

} // namespace cv::oclnet::importers
