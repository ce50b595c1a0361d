#pragma once

#include "import/common/weights.hpp"

namespace cv::oclnet::importers {

/// A failure names the section, the line and the cause; the caller adds the cfg's name.
graph::Graph importDarknet(std::string_view cfg, Weights& weights);

} // namespace cv::oclnet::importers
