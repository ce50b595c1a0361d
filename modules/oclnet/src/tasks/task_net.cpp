#include "tasks/task_net.hpp"

#include "base/error.hpp"

#include <utility>

namespace cv::oclnet::tasks {
namespace {

using namespace graph;

/// How many of the node's first inputs pass into its result as they are.
size_t movedInputs(const Node& node)
{
    if (isAnyOf<Concat>(node.op))
        return node.inputs.size();
    const auto* unary = std::get_if<Unary>(&node.op);
    return isAnyOf<Reshape, Flatten, Squeeze, Unsqueeze, Transpose, Slice, Split, Cast>(node.op) ||
           (unary && unary->kind == UnaryKind::Identity);
}

} // namespace

std::shared_ptr<net::NetImpl> implementationOf(const Ptr<Net>& net)
{
    auto implementation = std::dynamic_pointer_cast<net::NetImpl>(net);
    if (!implementation || implementation->empty())
        fail("net: expected one from readNet(), or one with layers");
    return implementation;
}

std::shared_ptr<runtime::Device> deviceFor(const Net& net)
{
    return net.getActiveBackend() == BACKEND_OPENCL ? runtime::Device::current() : nullptr;
}

void requireOneFrame(InputArray frame)
{
    if (isVectorOfArrays(frame))
        fail("frame: expected one picture, not a vector of them");
}

std::vector<const Node*> originsOf(const Graph& graph, ValueId value)
{
    std::vector<const Node*> producers(graph.values.size()), origins;
    for (const Node& node : graph.nodes)
        for (const ValueId output : node.outputs)
            if (output != noValue)
                producers[output] = &node;

    for (std::vector<ValueId> pending = {value}; !pending.empty();)
    {
        const Node* node = pending.back() == noValue ? nullptr : std::exchange(producers[pending.back()], nullptr);
        pending.pop_back();
        if (!node)
            continue;
        const size_t moved = std::min(movedInputs(*node), node->inputs.size());
        if (moved == 0)
            origins.push_back(node);
        pending.insert(pending.end(), node->inputs.rend() - static_cast<ptrdiff_t>(moved), node->inputs.rend());
    }
    return origins;
}

bool isSigmoid(const Node* node)
{
    const auto* unary = std::get_if<Unary>(&node->op);
    return unary && unary->kind == UnaryKind::Sigmoid;
}

} // namespace cv::oclnet::tasks
