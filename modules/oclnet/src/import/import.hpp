// Bytes in, graph out. The format is told by the content, and every failure names the file.
#pragma once

#include "graph/graph.hpp"

#include <opencv2/core/persistence.hpp>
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
    FileStorage saved; ///< open if the model is a saved net, whose first node also holds the net's settings
};

/// Reads a model of any supported format. Without `weights`, looks beside the model for a file of the same stem.
Imported importFile(const std::string& model, const std::string& weights, const ImportOptions& options = {});

/// The same from memory.
Imported importBytes(std::string_view model, std::string_view weights, const ImportOptions& options = {});

} // namespace cv::oclnet::importers
