#pragma once

#include "import/common/weights.hpp"

#include <functional>

namespace cv::oclnet::importers {

/// The content of a file of the model's folder, or nothing if there is none of that name.
using FolderReader = std::function<std::optional<std::string>(const std::string& name)>;

/// `model` is the content of the file of that name. `missing` stands in for the weights if the folder has none at all.
/// A failure names the file within the folder, the line and the cause; the caller adds the folder.
graph::Graph importDeepSense(std::string_view model, const FolderReader& folder, Weights& missing);

} // namespace cv::oclnet::importers
