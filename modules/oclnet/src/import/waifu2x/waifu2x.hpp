#pragma once

#include "graph/graph.hpp"

#include <string_view>

namespace cv::oclnet::importers {

/// `fileName` may be empty. It is all that tells a scale2.0x model of the older kind from a noise model.
/// A failure names the layer and the cause; the caller adds the file.
graph::Graph importWaifu2x(std::string_view json, std::string_view fileName);

} // namespace cv::oclnet::importers
