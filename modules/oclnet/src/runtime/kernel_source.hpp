#pragma once

#include <map>
#include <string>
#include <string_view>

namespace cv::oclnet::runtime {

/// The files of kernels/, by their path inside it. The build generates the definition.
const std::map<std::string_view, std::string_view>& embeddedKernelFiles();

/// A kernel file with each `#include "path"` replaced by that file, once. Paths start at kernels/.
std::string kernelSource(const std::string& file);

} // namespace cv::oclnet::runtime
