#pragma once

#include "graph/graph.hpp"

namespace cv::oclnet::graph {

/// A quantised graph as half precision runs it: activations are clamped as before, and not rounded. Tensors keep their
/// ids, and those of integers their meaning. Nothing if the graph has no such rounding.
std::optional<Graph> withoutRounding(const Graph& graph);

} // namespace cv::oclnet::graph
