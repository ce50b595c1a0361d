// A graph in a cv::FileStorage. docs/formats.md has the schema.
#pragma once

#include "graph/graph.hpp"

#include <opencv2/core/persistence.hpp>
#include <string_view>

namespace cv::oclnet::importers {

/// Writes the keys format_version and graph into the map that is open.
void writeGraph(FileStorage& storage, const graph::Graph& graph);

/// Reads those two keys of `map`, and leaves any others to the caller.
graph::Graph readGraph(const FileNode& map);

/// Parses YAML, XML or JSON, unless it is nested too deeply for that.
FileStorage openStorage(std::string_view content);

} // namespace cv::oclnet::importers
