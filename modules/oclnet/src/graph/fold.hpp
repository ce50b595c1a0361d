// Primitives computed on constants. Integers keep all their 64 bits. Callers have checked the shapes.
#pragma once

#include "graph/schedule.hpp"

namespace cv::oclnet::graph::fold {

Tensor unary(const Unary& function, const Tensor& x);

/// The operands have the rank of `shape`. Computes in floats unless both are integers.
Tensor binary(BinaryKind kind, const Tensor& a, const Tensor& b, const Shape& shape);

/// Combines the values on the axes [first, last), which stay with size 1.
Tensor reduce(BinaryKind kind, const Tensor& x, int first, int last);

Tensor matMul(const Tensor& a, const Tensor& b, const Shape& shape);

Tensor strided(const prim::Strided& view, const Tensor& x, const Shape& shape);

/// The parts are of one type.
Tensor concat(const std::vector<Tensor>& parts, int axis, const Shape& shape);

/// As prim::Gather, with every index in range.
Tensor gather(const Tensor& x, const Tensor& indices, const Shape& shape);

/// As prim::GatherElements, with every index in range.
Tensor gatherElements(const Tensor& x, const Tensor& indices, const Shape& shape);

Tensor scatter(ScatterKind kind, const Tensor& x, const Tensor& indices, const Tensor& updates);

Tensor cumSum(const CumSum& op, const Tensor& x);

} // namespace cv::oclnet::graph::fold
