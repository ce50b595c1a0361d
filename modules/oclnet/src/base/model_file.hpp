#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace cv::oclnet {

/// The whole of a file that a model cannot do without. A failure gives the cause; the caller adds the name.
std::string readModelFile(const std::filesystem::path& path);

/// Fails on what people end up with in place of a model or its weights: a Git LFS pointer or a web page.
void refuseStandIn(std::string_view bytes);

/// Fails on text in UTF-16, saying so.
void refuseWideText(std::string_view bytes);

} // namespace cv::oclnet
