// Weights on their way to the device. They are only rearranged when no plan has the result yet, so each stage here is a
// recipe with a name, not the numbers.
#pragma once

#include "opencl/builder.hpp"
#include "opencl/conv/problem.hpp"

namespace cv::oclnet::opencl {

struct Filter
{
    std::string key;                       ///< equal for equal weights
    std::function<graph::Tensor()> values; ///< (output channel, input channel of its group, height, width)
};

Filter filterOf(const graph::Tensor& weights);

/// The weights of `inner`, which is innerProblem(problem, route).
Filter innerFilter(const Filter& filter, const ConvProblem& problem, Route route, const ConvProblem& inner);

/// A group's output channels, padded as the family's weights are.
int packedOutOf(const ConvProblem& inner, const ConvChoice& choice);

/// The weights in the layout and type that the family's kernel reads.
MemoryArgument packFilter(Builder& builder, const Filter& filter, const ConvProblem& inner, const ConvChoice& choice);

/// The weights and biases of a depthwise layer, as include/depthwise_first.cl reads them.
MemoryArgument packDepthwiseFirst(Builder& builder, const graph::prim::Conv& depthwise);

} // namespace cv::oclnet::opencl
