#include "tasks/base/origins.hpp"

#include <set>

namespace cv::oclnet::tasks {

using graph::Node;
using graph::ValueId;

namespace {

/// How many of the node's first inputs pass into its result as they are.
size_t movedInputs(const Node* node)
{
    using namespace graph;
    if (is<Concat>(node))
        return node->inputs.size();
    const bool moves = is<Reshape, Flatten, Squeeze, Unsqueeze, Transpose, Slice, Split, Cast, Gather, GatherElements,
                          GatherNd, Quantize, Dequantize, graph::Resize>(node) ||
                       isUnary<UnaryKind::Identity>(node);
    return std::min<size_t>(moves, node->inputs.size());
}

} // namespace

Origins::Origins(const graph::Graph& graph) : producers_(graph.values.size())
{
    for (const Node& node : graph.nodes)
        for (const ValueId output : node.outputs)
            if (output != graph::noValue)
                producers_[output] = &node;
}

const Node* Origins::producerOf(ValueId value) const
{
    return value == graph::noValue ? nullptr : producers_[value];
}

std::vector<const Node*> Origins::of(ValueId value) const
{
    std::vector<const Node*> origins;
    std::set<ValueId> seen;
    for (std::vector<ValueId> pending = {value}; !pending.empty();)
    {
        const Node* node = seen.insert(pending.back()).second ? producerOf(pending.back()) : nullptr;
        pending.pop_back();
        if (!node)
            continue;
        const auto moved = static_cast<ptrdiff_t>(movedInputs(node));
        if (moved == 0)
            origins.push_back(node);
        pending.insert(pending.end(), node->inputs.rend() - moved, node->inputs.rend());
    }
    return origins;
}

const Node* Origins::concatenationOf(ValueId value) const
{
    const Node* node = producerOf(value);
    while (node && movedInputs(node) == 1)
        node = producerOf(node->inputs.front());
    return node && is<graph::Concat>(node) && !node->inputs.empty() ? node : nullptr;
}

bool givesProbabilities(const Node* node)
{
    const auto* softmax = std::get_if<graph::Softmax>(&node->op);
    return (softmax && !softmax->log) || isSigmoid(node);
}

bool isLinear(const Node* node)
{
    using namespace graph;
    return is<Conv, ConvTranspose, MatMul, FullyConnected, BatchNorm>(node) || isBinary<BinaryKind::Add>(node);
}

} // namespace cv::oclnet::tasks
