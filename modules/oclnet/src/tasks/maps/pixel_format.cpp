#include "tasks/maps/pixel_format.hpp"

#include "base/error.hpp"

#include <unordered_set>

namespace cv::oclnet::tasks {
namespace {

/// Whether the node divides by about the range of bytes, or by their usual deviation.
bool shrinksBytes(const graph::Graph& graph, const graph::Node& node)
{
    constexpr float leastDivisor = 50;
    const auto* binary = std::get_if<graph::Binary>(&node.op);
    if (!binary || node.inputs.size() != 2 || node.inputs[1] == graph::noValue)
        return false;
    const graph::Tensor& operand = graph.values[node.inputs[1]].constant;
    return operand && operand.type() == graph::DataType::Float &&
           std::all_of(operand.floats().begin(), operand.floats().end(), [&](float value) {
               return binary->kind == graph::BinaryKind::Div
                          ? value >= leastDivisor
                          : binary->kind == graph::BinaryKind::Mul && value > 0 && value <= 1 / leastDivisor;
           });
}

/// Whether the model starts by scaling an input from 0 to 255.
bool scalesItsInput(const graph::Graph& graph)
{
    std::unordered_set<graph::ValueId> unscaled;
    for (const graph::Input& input : graph.inputs)
        unscaled.insert(input.value);
    for (const graph::Node& node : graph.nodes)
    {
        if (node.inputs.empty() || unscaled.count(node.inputs[0]) == 0)
            continue;
        if (shrinksBytes(graph, node))
            return true;
        const auto* binary = std::get_if<graph::Binary>(&node.op);
        if (std::holds_alternative<graph::Cast>(node.op) || std::holds_alternative<graph::Transpose>(node.op) ||
            (binary && binary->kind == graph::BinaryKind::Sub))
            unscaled.insert(node.outputs.begin(), node.outputs.end());
    }
    return false;
}

} // namespace

void requirePixelFormat(const TaskNet& net, const SettledInput& input)
{
    // Whoever builds a net in code knows what it takes.
    if (net.graph().format.empty())
        return;
    const FrameFormat format = net.access().frameFormat();
    const bool hasOrder = input.swapRB != byDefault || format.channels == 1;
    const bool hasRange =
        input.mean != byDefault || input.scale != byDefault || format.isBytes || scalesItsInput(net.graph());
    if (hasOrder && hasRange)
        return;
    if (hasRange)
        fail(net.name(), ": nothing says in which order it takes the colours. It probably needs --order rgb (in code, "
                         "setInputParams); if it does take BGR, give --order bgr");
    fail(net.name(), ": nothing says what pixels it takes. It probably needs ", hasOrder ? "" : "--order rgb with ",
         "--std 255 or, if it was trained with ImageNet's values, --mean 123.675,116.28,103.53 --std "
         "58.395,57.12,57.375 (in code, setInputParams). If it does take 0 to 255, give --std 1");
}

} // namespace cv::oclnet::tasks
