#pragma once

#include <optional>
#include <string>

namespace cv::oclnet::app {

/// Whether a video file has a sound track, which OpenCV does not tell. Only AVI, MP4, QuickTime, Matroska and WebM
/// files give an answer.
std::optional<bool> hasAudio(const std::string& path);

} // namespace cv::oclnet::app
