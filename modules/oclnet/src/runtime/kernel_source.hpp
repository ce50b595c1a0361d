#pragma once

#include <string>

namespace cv::oclnet::runtime {

/// A kernel file with each `#include "path"` replaced by that file, once. Paths start at kernels/; the path
/// "generated" stands for that text.
std::string kernelSource(const std::string& file, const std::string& generated = {});

} // namespace cv::oclnet::runtime
