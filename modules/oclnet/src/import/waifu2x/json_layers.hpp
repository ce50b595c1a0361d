#pragma once

#include "graph/tensor.hpp"
#include "import/common/fields.hpp"

namespace cv::oclnet::importers::waifu2x {

struct Layer
{
    Fields fields;
    Fields config; ///< the plain values under model_config
    graph::Tensor weight, bias;
};

/// Reads the JSON array of layers. The weights go straight into tensors, with no tree of values in between.
std::vector<Layer> parseLayers(std::string_view json);

} // namespace cv::oclnet::importers::waifu2x
