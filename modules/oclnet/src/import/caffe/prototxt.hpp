#pragma once

#include "import/common/fields.hpp"

namespace cv::oclnet::importers::caffe {

/// Reads the text format of protocol buffers, with no schema: strings, numbers and enums all become words.
Fields parsePrototxt(std::string_view prototxt);

} // namespace cv::oclnet::importers::caffe
