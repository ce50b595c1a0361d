#pragma once

#include "import/common/weights.hpp"

namespace cv::oclnet::importers {

/// A failure names the layer, the line and the cause; the caller adds the prototxt's name.
graph::Graph importCaffe(std::string_view prototxt, Weights& weights);

} // namespace cv::oclnet::importers
