// A model that was exported for one input size often runs at others. But an exporter may have written that size into
// a node's constants, and the node may then still run, and give nonsense.
#pragma once

#include "graph/lower/rules.hpp"

namespace cv::oclnet::graph {

/// The shapes of a node's first input and first result.
struct NodeShapes
{
    Shape input, result;
};

/// For a node that has been lowered: fails if its constants cannot follow the change from `declared`, the shapes that
/// it has at the model's own size.
void checkBakedSizes(const Node& node, const ScheduleBuilder& builder, const NodeInputs& in, const NodeShapes& declared,
                     const NodeShapes& given);

/// Whether the node merges axes that have changed into one that has not, as 4 x 6 and 6 x 4 both give 24. What follows
/// it then fits by chance, even if it was made for the declared size.
bool hidesChange(const Node& node, const NodeShapes& declared, const NodeShapes& given);

} // namespace cv::oclnet::graph
