#pragma once

#include "cpu/strided_reader.hpp"
#include "graph/schedule.hpp"

#include <limits>

namespace cv::oclnet::cpu {

struct Operands;

/// The bounds that a routine keeps its results within, while they are in registers.
struct Clamp
{
    float low = -std::numeric_limits<float>::infinity(), high = std::numeric_limits<float>::infinity();
};

/// A step's epilogue, ready to run on pieces of its result.
class Epilogue
{
public:
    Epilogue(const graph::Schedule& schedule, const graph::Step& step);

    bool empty() const { return expression_.terms.empty(); }
    /// In place, on a span of the output.
    void apply(const Operands& operands, Span span) const;
    /// In place, on the same columns of several rows of the output, each `pitch` long.
    void apply(const Operands& operands, Span rows, int pitch, Span columns) const;
    /// On at most rowChunk elements, whose values before the epilogue are `results`.
    void apply(const Operands& operands, Span span, const float* results) const;

    /// Leaves to the caller a first function that all the rest sees the result through. Identity if there is none.
    graph::Unary takeActivation();
    /// The same, only if that function clamps.
    std::optional<Clamp> takeClamp();

private:
    const graph::Unary* activation() const;

    graph::Expression expression_;
    size_t firstOperand_;
    std::vector<StridedReader> readers_;
};

/// Reads a tensor of `input` as broadcast to `output`.
StridedReader broadcastReader(const graph::Shape& input, const graph::Shape& output);

} // namespace cv::oclnet::cpu
