#include "graph/inputs.hpp"

#include <algorithm>
#include <unordered_set>

namespace cv::oclnet::graph {

namespace {

bool isPictureChannels(int size)
{
    return size == 1 || size == 3 || size == 4;
}

/// Follows the input through element-wise nodes, to the first node that shows its layout.
std::optional<bool> isReadAsChannelsLast(const Graph& graph, const Input& input)
{
    std::unordered_set<ValueId> pixels = {input.value};
    for (const Node& node : graph.nodes)
    {
        if (std::none_of(node.inputs.begin(), node.inputs.end(), [&](ValueId x) { return pixels.count(x) != 0; }))
            continue;
        if (isAnyOf<Conv, ConvTranspose, DeformConv, Pool, BatchNorm, Lrn>(node.op))
            return false;
        if (const auto* transpose = std::get_if<Transpose>(&node.op);
            transpose && transpose->order == Shape{0, 3, 1, 2})
            return true;
        if (isAnyOf<Unary, Binary, Cast, Quantize, Dequantize>(node.op))
            pixels.insert(node.outputs.begin(), node.outputs.end());
    }
    return std::nullopt;
}

bool suits(Need need, const Input& input)
{
    if (need == Need::Weights)
        return true;
    if (!input.shape || input.shape->size() > 2)
        return false;
    const int most = need == Need::Condition ? 1 : 4 * maxRank;
    int64_t count = 1;
    for (const int size : *input.shape)
        count *= size > 0 ? size : need == Need::Condition || input.shape->size() > 1 ? most + 1 : 1;
    return count <= most;
}

} // namespace

bool hasChannelsLast(const Graph& graph, const Input& input)
{
    if (!input.shape || (input.shape->size() != 3 && input.shape->size() != 4))
        return false;
    const int first = input.shape->end()[-3], middle = input.shape->end()[-2], last = input.shape->back();
    if (!isPictureChannels(last) || first == 1 || first == 3)
        return false;
    const bool looksSo = last == 3 || (first != 4 && (middle < 0 || middle > 4));
    return isReadAsChannelsLast(graph, input).value_or(looksSo);
}

std::optional<Shape> asPicture(const Graph& graph, const Input& input)
{
    Shape shape = input.shape.value_or(Shape(4, -1));
    const bool batched = shape.size() == 4;
    if (shape.size() == 3)
        shape.insert(shape.begin(), 1);
    if (shape.size() != 4)
        return std::nullopt;
    if (hasChannelsLast(graph, input))
        shape = {shape[0], shape[3], shape[1], shape[2]};
    return isPictureChannels(shape[1]) || (batched && shape[1] < 0) ? std::optional(shape) : std::nullopt;
}

Need needOf(const Op& op, size_t input)
{
    if (isAnyOf<Choose>(op))
        return input == 0 ? Need::Condition : Need::Sizes;
    if (isAnyOf<Conv, ConvTranspose, FullyConnected>(op))
        return input > 0 ? Need::Weights : Need::Sizes;
    if (isAnyOf<DeformConv>(op))
        return input == 1 || input == 3 ? Need::Weights : Need::Sizes;
    if (isAnyOf<Lstm, Gru>(op))
        return input >= 1 && input <= 3 ? Need::Weights : Need::Sizes;
    const bool allButFirst = isAnyOf<Reduce, Product, CumSum, TopK, Split, Slice, Reshape, Squeeze, Unsqueeze, Expand,
                                     Tile, FoldWindows, Resize, AffineGrid>(op);
    const bool isSetting = isAnyOf<Range>(op) || (allButFirst && input > 0) || (isAnyOf<Pad>(op) && input % 2 == 1) ||
                           (isAnyOf<NonMaxSuppression>(op) && input > 1);
    return isSetting ? Need::Setting : Need::Sizes;
}

std::vector<bool> inputsToRead(const Graph& graph)
{
    std::vector<bool> read(graph.inputs.size());
    for (const Need need : {Need::Setting, Need::Weights, Need::Condition})
    {
        std::unordered_set<ValueId> needed;
        for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
        {
            const bool passesOn = !isAnyOf<ShapeOf>(node->op) &&
                                  std::any_of(node->outputs.begin(), node->outputs.end(),
                                              [&](ValueId x) { return x != noValue && needed.count(x) != 0; });
            for (size_t index = 0; index < node->inputs.size(); ++index)
                if (passesOn || needOf(node->op, index) == need)
                    needed.insert(node->inputs[index]);
        }
        // A picture that a shape depends on would make a new plan of each frame. Lowering refuses that by name.
        for (size_t index = 0; index < read.size(); ++index)
            if (needed.count(graph.inputs[index].value) != 0 && suits(need, graph.inputs[index]))
                read[index] = true;
    }
    return read;
}

} // namespace cv::oclnet::graph
