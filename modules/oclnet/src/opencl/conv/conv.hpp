#pragma once

#include "opencl/builder.hpp"
#include "opencl/conv/fusion.hpp"

namespace cv::oclnet::opencl {

void planConv(Builder& builder, const FusedConv& fused, const ConvChoice& choice);

} // namespace cv::oclnet::opencl
