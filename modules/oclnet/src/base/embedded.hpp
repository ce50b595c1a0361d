// Files that the build puts into the library. It generates these functions; see cmake/embed_files.cmake.
#pragma once

#include <map>
#include <string_view>

namespace cv::oclnet {

/// The contents, by each file's path inside its folder.
using EmbeddedFiles = std::map<std::string_view, std::string_view>;

/// Those of kernels/.
const EmbeddedFiles& embeddedKernelFiles();
/// Those of models/.
const EmbeddedFiles& embeddedModelFiles();

} // namespace cv::oclnet
