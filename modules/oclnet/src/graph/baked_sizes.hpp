// A model that was exported for one input size often runs at others. But an exporter may have written that size into
// the target of a Reshape or a Resize, which then still runs, and gives nonsense.
#pragma once

#include "graph/lower/rules.hpp"

namespace cv::oclnet::graph {

bool canBakeSizes(const Node& node);

/// For such a node, once lowered: fails if its constant target cannot follow the change of its first input from
/// `declared`, the shape which that input has at the model's own size.
void checkBakedSizes(const Node& node, const Builder& builder, const Operands& in, const Shape& declared,
                     const Shape& result);

} // namespace cv::oclnet::graph
