#pragma once

#include "graph/graph.hpp"

#include <string_view>

namespace cv::oclnet::importers {

struct ImportOptions
{
    /// A description whose weights file is not there gets seeded random weights instead of being refused.
    bool inventMissingWeights = false;
};

struct Imported
{
    graph::Graph graph;
    bool inventedWeights = false;
};

/// Reads a model of any supported format. Without `weights`, looks beside the model for a file of the same stem.
Imported importFile(const std::string& model, const std::string& weights, const ImportOptions& options = {});

/// The same from memory.
graph::Graph importBytes(std::string_view model, std::string_view weights);

} // namespace cv::oclnet::importers
