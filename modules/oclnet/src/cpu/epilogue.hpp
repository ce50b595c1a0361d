#pragma once

#include "cpu/strided_reader.hpp"
#include "graph/schedule.hpp"

namespace cv::oclnet::cpu {

struct Operands;

/// A step's epilogue, ready to run on pieces of its result.
class Epilogue
{
public:
    Epilogue(const graph::Schedule& schedule, const graph::Step& step);

    bool empty() const { return expression_.terms.empty(); }
    /// In place, on a span of the output.
    void apply(const Operands& operands, Span span) const;
    /// On at most rowChunk elements, whose values before the epilogue are `results`.
    void apply(const Operands& operands, Span span, const float* results) const;

private:
    graph::Expression expression_;
    size_t firstOperand_;
    std::vector<StridedReader> readers_;
};

/// Reads a tensor of `input` as broadcast to `output`.
StridedReader broadcastReader(const graph::Shape& input, const graph::Shape& output);

} // namespace cv::oclnet::cpu
