// Naive double-precision loops, written from the definitions in graph/ops.hpp. They share no code with the library.
#pragma once

#include "graph/ops.hpp"
#include "support/arrays.hpp"

namespace cv::oclnet::test::reference {

double unary(const graph::Unary& op, double x);
Array unary(const graph::Unary& op, Array x);
Array binary(graph::BinaryKind kind, const Array& a, const Array& b);

/// `bias` may be an empty Array.
Array conv(const graph::Conv& op, const Array& x, const Array& weights, const Array& bias);
Array pool(const graph::Pool& op, const Array& x);

graph::Shape broadcastShape(graph::Shape a, graph::Shape b);

} // namespace cv::oclnet::test::reference
