// What a graph does with its inputs, as far as that shows without sizes.
#pragma once

#include "graph/graph.hpp"

namespace cv::oclnet::graph {

/// Whether an input of rank 3 or 4 has its channels on the last axis: by what reads it, or else by its sizes.
bool hasChannelsLast(const Graph& graph, const Input& input);

/// An input's declared sizes as NCHW, with -1 for a free one. Nothing unless it can take a picture.
std::optional<Shape> asPicture(const Graph& graph, const Input& input);

/// What lowering needs of one input of a node.
enum class Need
{
    Sizes,
    Setting, ///< its values, which are a few numbers such as a shape or a scale
    Weights, ///< its values, however many
    Condition
};

Need needOf(const Op& op, size_t input);

/// For each input, whether a schedule depends on its values and not only on its sizes.
std::vector<bool> inputsToRead(const Graph& graph);

} // namespace cv::oclnet::graph
