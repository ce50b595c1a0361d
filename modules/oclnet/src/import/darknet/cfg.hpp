#pragma once

#include "import/common/fields.hpp"

namespace cv::oclnet::importers::darknet {

struct Section
{
    std::string type; ///< the word between the brackets
    int line = 0;
    Fields fields;
};

std::vector<Section> parseCfg(std::string_view cfg);

} // namespace cv::oclnet::importers::darknet
