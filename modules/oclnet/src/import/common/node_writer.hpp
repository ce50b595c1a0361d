#pragma once

#include "graph/graph.hpp"

namespace cv::oclnet::importers {

/// Adds the nodes that one layer of a model turns into. They all bear the layer's name.
class NodeWriter
{
public:
    NodeWriter(graph::Graph& graph, std::string name, std::string kind);

    graph::ValueId add(graph::Op op, std::vector<graph::ValueId> operands);
    graph::ValueId unary(graph::ValueId x, graph::UnaryKind kind, float alpha = 0, float beta = 0);
    graph::ValueId binary(graph::BinaryKind kind, graph::ValueId a, graph::ValueId b);
    /// scale * x + shift, which is no node at all if that is x.
    graph::ValueId affine(graph::ValueId x, float scale, float shift = 0);
    /// In `shape`, 0 keeps the size of that axis and -1 is what remains.
    graph::ValueId reshape(graph::ValueId x, std::vector<int64_t> shape);
    graph::ValueId slice(graph::ValueId x, int axis, int start, int end, int step = 1);
    /// Equal parts along an axis.
    std::vector<graph::ValueId> split(graph::ValueId x, int axis, size_t parts);

    /// For the nodes added from now on.
    void setPrecision(graph::PrecisionHint precision) { precision_ = precision; }

    graph::ValueId constant(graph::Tensor tensor);
    graph::ValueId integers(std::vector<int64_t> values);

private:
    graph::Graph& graph_;
    std::string name_, kind_;
    graph::PrecisionHint precision_ = graph::PrecisionHint::None;
};

/// The shape of an NCHW tensor after `window` slid over it, with sizes rounded down. Fails if it does not fit.
graph::Shape shapeAfter(const graph::Window& window, const graph::Shape& input, int channels);

/// A size that was worked out in 64 bits. Fails unless it is positive and within the limit.
int checkedSize(int64_t size);

} // namespace cv::oclnet::importers
