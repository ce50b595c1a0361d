// Which neighbours a convolution's launch takes over, beyond what the schedule has fused into it.
#pragma once

#include "opencl/conv/problem.hpp"
#include "opencl/layout_choices.hpp"
#include "opencl/target.hpp"

namespace cv::oclnet::opencl {

struct FusedConv
{
    const graph::Step* depthwise = nullptr; ///< before it, if any
    const graph::Step* conv = nullptr;
    const graph::Step* pool = nullptr; ///< after it, if any
    ConvProblem problem;
};

/// All the convolutions of a schedule, in order.
std::vector<FusedConv> fuseConvs(const graph::Schedule& schedule, const std::vector<ValuePlan>& values,
                                 const Target& target);

/// The problem of a step on its own.
ConvProblem problemOf(const graph::Schedule& schedule, const graph::Step& step, ElementType type);

} // namespace cv::oclnet::opencl
