#pragma once

#include "graph/graph.hpp"

#include <filesystem>
#include <string_view>

namespace cv::oclnet::importers {

/// `folder` is where external data is looked for; without one, a model that has any is refused.
/// A failure names the node and the cause; the caller adds the file.
graph::Graph importOnnx(std::string_view bytes, const std::optional<std::filesystem::path>& folder);

} // namespace cv::oclnet::importers
