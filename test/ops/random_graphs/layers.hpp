// What blocks are made of. Where exporters have several ways to write something, one is taken at random. Now and then
// a part of a pattern is changed, so that what only looks like the pattern must not be taken for it.
#pragma once

#include "ops/random_graphs/draft.hpp"

namespace cv::oclnet::test::random_graphs {

// Sizes

/// Multiples of the vector widths let a back end join and cut tensors in place.
int someChannels(Draft& draft);
int someDivisorOf(Draft& draft, int number);
/// For a map, the channels are the likeliest.
int someAxisOf(Draft& draft, const Value& x);

// Changes to a pattern

/// A scalar constant: nearly always `value`.
Value nearly(Draft& draft, float value);
/// Nearly always `x`, and else another tensor of its shape.
Value nearly(Draft& draft, const Value& x);

// Arithmetic

Value scalar(Draft& draft, float value);
/// Constants of the given size along one axis of `x`, which broadcast against it.
Value valuesAlong(Draft& draft, const Value& x, int axis, float low = -1, float high = 1);
Value unary(Draft& draft, graph::UnaryKind kind, const Value& x);
/// These two take their operands in either order.
Value add(Draft& draft, const Value& a, const Value& b);
Value multiply(Draft& draft, const Value& a, const Value& b);
Value subtract(Draft& draft, const Value& a, const Value& b);
Value divide(Draft& draft, const Value& a, const Value& b);
Value scaled(Draft& draft, const Value& x, float factor);
Value reduce(Draft& draft, graph::ReduceKind kind, const Value& x, const std::vector<int>& axes, bool keepDims = true);
Value activate(Draft& draft, const Value& x);
Value softmax(Draft& draft, const Value& x, int axis);

// Movement

/// The shape may have one -1.
Value reshape(Draft& draft, const Value& x, Shape shape);
Value transpose(Draft& draft, const Value& x, const std::vector<int>& order);
Value slice(Draft& draft, const Value& x, int axis, int start, int end, int step = 1);
std::vector<Value> split(Draft& draft, const Value& x, int axis, const std::vector<int>& sizes);
Value concat(Draft& draft, const std::vector<Value>& parts, int axis);
Value roll(Draft& draft, const Value& x, int axis, int shift);
/// As (batch, channels, height, width).
Value asMap(Draft& draft, const Value& x);
/// As (batch, length, channels).
Value asTokens(Draft& draft, const Value& x);

// Layers with weights

Value convolve(Draft& draft, const Value& x, int channels, int kernel = 1, int stride = 1, int groups = 1);
Value batchNorm(Draft& draft, const Value& x);
/// Along the last axis.
Value linear(Draft& draft, const Value& x, int channels);
/// Over the axes [first, last), without scale and bias.
Value normalize(Draft& draft, const Value& x, int first, int last);
/// A scale and a bias along the axis, of which either may be missing.
Value scaleAndShift(Draft& draft, const Value& x, int axis);
/// Layer or RMS normalisation along one axis, with scale and bias.
Value layerNorm(Draft& draft, const Value& x, int axis);

} // namespace cv::oclnet::test::random_graphs
