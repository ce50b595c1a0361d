#pragma once

#include "opencl/builder.hpp"
#include "opencl/conv/problem.hpp"

namespace cv::oclnet::opencl {

/// `pool` is a step from findFusablePools, which is then done as well; or null.
void planConv(Builder& builder, const graph::Step& step, const graph::Step* pool, const ConvChooser& choose);

} // namespace cv::oclnet::opencl
