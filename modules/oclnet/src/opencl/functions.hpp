#pragma once

#include <string>

namespace cv::oclnet::opencl {

/// Functions that cost more are slow to build, and rare.
constexpr int commonCost = 12;

/// The function table as OpenCL C, for include/functions.cl.
std::string functionSource(bool onlyCommon);

} // namespace cv::oclnet::opencl
