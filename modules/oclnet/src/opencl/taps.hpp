// The host's side of kernels/include/taps.cl.
#pragma once

#include "opencl/builder.hpp"

namespace cv::oclnet::opencl {

MemoryArgument packTaps(Builder& builder, const prim::Resample& op, const View& src);

} // namespace cv::oclnet::opencl
