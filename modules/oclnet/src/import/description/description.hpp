// What a model's makers wrote down about its use, as Graph::metadata and Graph::labels. None of it changes what the
// net computes, so what cannot be read stops no load: it is noted there, for the tasks to refuse.
#pragma once

#include "graph/graph.hpp"

#include <filesystem>
#include <string_view>

namespace cv::oclnet::importers {

/// An ONNX file's metadata_props.
using Properties = std::map<std::string_view, std::string_view>;

/// Does nothing unless the properties are those that Ultralytics writes.
void describeFromUltralytics(graph::Graph& graph, const Properties& properties);

/// From transformers' and timm's JSON files in the model's folder or, if that is called "onnx", in the one above.
void describeFromFolder(graph::Graph& graph, const std::filesystem::path& folder);

} // namespace cv::oclnet::importers
