// Each parser as a function of one string of bytes, for the mutation test and for the fuzzers in fuzz/.
#pragma once

#include "graph/graph.hpp"

#include <string_view>

namespace cv::oclnet::test {

struct Parser
{
    std::string name;
    /// Where a model is several files, `bytes` has `fileSeparator` between them. Missing weights are made up.
    graph::Graph (*parse)(std::string_view bytes);
    /// Small valid models that between them use every layer of the format. Those for ONNX are in libonnx-testdata.
    std::vector<std::string> (*samples)();
};

constexpr std::string_view fileSeparator = "\n=====\n";

const std::vector<Parser>& allParsers();
const Parser& findParser(std::string_view name);

/// The sizes that a model declares, with small ones for those that it leaves free.
std::vector<graph::Shape> plausibleInputs(const graph::Graph& graph);

/// Parses and lowers. Returns whether the model was accepted; any exception but a refusal passes through.
bool parseAndLower(const Parser& parser, std::string_view bytes);

/// As cv::Algorithm::save lays it out. The extension, such as ".yml", chooses the format.
std::string savedNet(const graph::Graph& graph, const std::string& extension);

} // namespace cv::oclnet::test
