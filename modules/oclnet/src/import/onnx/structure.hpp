// How the nodes of a model hang together: their order, the branches of an If, and calls of the model's own functions.
#pragma once

#include "import/onnx/proto.hpp"

#include <map>
#include <string>
#include <tuple>

namespace cv::oclnet::importers::onnx {

/// Nodes need not have a name; their first output always has one.
std::string nameOf(const NodeProto& node);

bool isIf(const NodeProto& node);

/// Fails if branches and calls lie deeper in each other than the limit, as they do when a function calls itself.
void checkDepth(int depth);

/// Each node after those that it or its branches read, and otherwise as in the file. ONNX demands this order, but graph
/// editors do not keep to it.
std::vector<const NodeProto*> inRunningOrder(const std::vector<NodeProto>& nodes);

class Functions
{
public:
    explicit Functions(const std::vector<FunctionProto>& functions);

    /// Null unless the node calls one.
    const FunctionProto* calledBy(const NodeProto& node) const;

private:
    std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const FunctionProto*> byName_;
};

/// Lists them all in one message, with those of the graph's branches and of the functions that it calls.
void refuseUnsupportedOperators(const GraphProto& graph, const Functions& functions);

} // namespace cv::oclnet::importers::onnx
