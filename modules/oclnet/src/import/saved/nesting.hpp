#pragma once

#include <string_view>

namespace cv::oclnet::importers::saved {

/// FileStorage's parsers recurse without a limit. This refuses any YAML, XML or JSON that could take them deep.
void checkNesting(std::string_view content);

} // namespace cv::oclnet::importers::saved
