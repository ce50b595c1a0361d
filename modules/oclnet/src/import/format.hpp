#pragma once

#include <string_view>

namespace cv::oclnet::importers {

enum class Format
{
    Unknown,
    Onnx,
    Darknet,
    Caffe,
    Waifu2x,
    DeepSense, ///< the file named "model" in such a folder
    SavedNet,
    Gzip
};

/// Tells a model's format by its first bytes. Files that hold only weights are Unknown.
Format formatOf(std::string_view bytes);

/// Fails, saying what the bytes seem to be instead of a model.
[[noreturn]] void refuseUnknownFormat(std::string_view bytes);

} // namespace cv::oclnet::importers
