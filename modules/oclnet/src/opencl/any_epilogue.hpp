// The host's side of kernels/include/any_epilogue.cl.
#pragma once

#include "opencl/builder.hpp"

namespace cv::oclnet::opencl {

/// Where a result goes, and what is done to it on the way.
struct AnyEpilogue
{
    std::vector<View> views; ///< the destination, and then the operands, broadcast to its shape
    graph::Expression expression;

    /// For a walk: these, and then the kernel's own inputs.
    std::vector<View> with(const std::vector<View>& inputs) const;
    /// With every view under another shape, if strides can say that.
    std::optional<AnyEpilogue> reshaped(const Shape& shape) const;
};

/// Creates the step's result.
AnyEpilogue anyEpilogueOf(Builder& builder, const Step& step);

/// Ends the arguments of a launch whose `src` is that view. The walk began with the epilogue's views.
void appendEpilogue(Builder& builder, Launch& launch, const View& src, const AnyEpilogue& epilogue, const Walk& walk,
                    Tier least = Tier::Trivial);

} // namespace cv::oclnet::opencl
