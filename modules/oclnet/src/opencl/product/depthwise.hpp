// What the families of depthwise convolution share.
#pragma once

#include "opencl/product/filter.hpp"

namespace cv::oclnet::opencl {

/// The problem, if the fusion is a depthwise convolution on its own.
std::optional<ConvProblem> depthwiseProblem(const Fusion& fusion, const Network& network);

/// Whether the window is a square of 3, 5 or 7 without dilation, for which kernels are unrolled.
bool hasCommonWindow(const ConvProblem& problem);

/// What the launch must at least move.
double depthwiseBytes(const ConvProblem& problem);

/// The first arguments of a depthwise kernel, and its output.
struct DepthwiseJob
{
    DepthwiseJob(Builder& builder, const Fusion& fusion);

    ConvProblem problem;
    View src;
    MemoryArgument weights; ///< as packDepthwise() leaves them
    ProductOutput output;
};

} // namespace cv::oclnet::opencl
