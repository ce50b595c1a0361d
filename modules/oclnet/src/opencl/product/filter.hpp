// Weights on their way to the device. They are only rearranged when no plan has the result yet, so each stage here is a
// recipe with a name, not the numbers.
#pragma once

#include "opencl/product/family.hpp"

namespace cv::oclnet::opencl {

struct Filter
{
    std::string key;                       ///< equal for equal weights
    std::function<graph::Tensor()> values; ///< (output channel, input channel of its group, height, width)
};

Filter filterOf(const graph::Tensor& weights);

/// The weights of `inner`, which is innerProblem(problem, route).
Filter innerFilter(const Filter& filter, const ConvProblem& problem, Route route, const ConvProblem& inner);

/// The weights in the layout and type that the family's kernel reads.
View packFilter(Builder& builder, const Filter& filter, const ConvProblem& inner, const PackedLayout& layout);

/// The same for computed matrices, as a map whose channels are their columns. This takes a launch.
View packMatrices(Builder& builder, const View& matrices, const ConvProblem& problem, const ConvChoice& choice);

/// A depthwise layer's weights as floats, [tap][channel], with its channels padded, and then its biases.
MemoryArgument packDepthwise(Builder& builder, const prim::Conv& depthwise);

/// What include/product.cl calls `front`, for ProductSteps::before.
MemoryArgument packFront(Builder& builder, const Step* before);

} // namespace cv::oclnet::opencl
