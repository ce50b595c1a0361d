// Where in a graph the values of a tensor come from, which tells what they mean.
#pragma once

#include "graph/graph.hpp"

#include <algorithm>

namespace cv::oclnet::tasks {

class Origins
{
public:
    explicit Origins(const graph::Graph& graph);

    /// The nodes that computed a value's elements, past those that only move, pick or quantise them. In the order of
    /// concatenation.
    std::vector<const graph::Node*> of(graph::ValueId value) const;

    template <class Predicate>
    bool any(graph::ValueId value, const Predicate& predicate) const
    {
        const std::vector<const graph::Node*> nodes = of(value);
        return std::any_of(nodes.begin(), nodes.end(), predicate);
    }

    template <class Predicate>
    bool all(graph::ValueId value, const Predicate& predicate) const
    {
        const std::vector<const graph::Node*> nodes = of(value);
        return !nodes.empty() && std::all_of(nodes.begin(), nodes.end(), predicate);
    }

    /// The concatenation that a value was last put together by; null if it was computed since.
    const graph::Node* concatenationOf(graph::ValueId value) const;

    /// Null for an input or a constant.
    const graph::Node* producerOf(graph::ValueId value) const;

private:
    std::vector<const graph::Node*> producers_;
};

template <class... Ops>
bool is(const graph::Node* node)
{
    return (std::holds_alternative<Ops>(node->op) || ...);
}

template <graph::UnaryKind kind>
bool isUnary(const graph::Node* node)
{
    const auto* unary = std::get_if<graph::Unary>(&node->op);
    return unary && unary->kind == kind;
}

template <graph::BinaryKind kind>
bool isBinary(const graph::Node* node)
{
    const auto* binary = std::get_if<graph::Binary>(&node->op);
    return binary && binary->kind == kind;
}

inline bool isSigmoid(const graph::Node* node)
{
    return isUnary<graph::UnaryKind::Sigmoid>(node);
}

/// A sigmoid or a softmax.
bool givesProbabilities(const graph::Node* node);

/// A layer with weights and no activation, or the sum with which such a layer may end.
bool isLinear(const graph::Node* node);

/// Whether any of the graph's nodes is so.
template <class Predicate>
bool hasNode(const graph::Graph& graph, const Predicate& predicate)
{
    return std::any_of(graph.nodes.begin(), graph.nodes.end(),
                       [&](const graph::Node& node) { return predicate(&node); });
}

} // namespace cv::oclnet::tasks
