#pragma once

#include <string>

namespace cv::oclnet::runtime {

/// A kernel file with each `#include "path"` replaced by that file, once. Paths start at kernels/.
std::string kernelSource(const std::string& file);

} // namespace cv::oclnet::runtime
