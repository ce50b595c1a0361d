#include "net/wiring.hpp"

#include "base/error.hpp"
#include "graph/inputs.hpp"
#include "graph/integers/intervals.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace cv::oclnet::net {
namespace {

using graph::Shape;
using graph::Tensor;

bool isLetter(char symbol)
{
    return (symbol >= 'a' && symbol <= 'z') || (symbol >= 'A' && symbol <= 'Z');
}

/// The names that an output has if it pairs up with this input: "r1o" for "r1i", "h_out" for "h_in".
std::vector<std::string> partnersOf(const std::string& input)
{
    constexpr std::pair<std::string_view, std::string_view> words[] = {
        {"i", "o"}, {"in", "out"}, {"input", "output"}, {"In", "Out"}, {"Input", "Output"}, {"IN", "OUT"}};
    std::vector<std::string> partners;
    for (size_t start = 0, end = 0; start < input.size(); start = end)
    {
        const auto continues = [&] {
            return isLetter(input[end - 1]) && isLetter(input[end]) && (input[end] >= 'a' || input[end - 1] < 'a');
        };
        for (++end; end < input.size() && continues();)
            ++end;
        // "input_1" and "output_1" have no name in common.
        const auto letters = static_cast<size_t>(std::count_if(input.begin(), input.end(), isLetter));
        for (const auto& [inward, outward] : words)
            if (input.compare(start, end - start, inward) == 0 && letters > inward.size())
                partners.push_back(std::string(input).replace(start, end - start, outward));
    }
    return partners;
}

std::string partnerAmong(const std::set<std::string>& outputs, const std::string& input)
{
    constexpr size_t longestName = 256;
    if (input.size() <= longestName)
        for (const std::string& partner : partnersOf(input))
            if (outputs.count(partner) != 0)
                return partner;
    return "";
}

Shape shapeOfList(const graph::Input& input, int count)
{
    Shape shape = input.shape.value_or(Shape{-1});
    const auto free = std::find(shape.rbegin(), shape.rend(), -1);
    std::replace(shape.begin(), shape.end(), -1, 1);
    const int fixed = graph::elementCount(shape);
    if (free != shape.rend() && count % fixed == 0)
        *free = count / fixed;
    else if (count != 1 && count != fixed)
        fail("input \"", input.name, "\" is ", graph::toString(*input.shape), ", which ", count,
             " numbers do not fill");
    return shape;
}

Mat arrayOf(const Tensor& tensor)
{
    const ArrayFormat format(tensor.shape(), tensor.type());
    Mat array(format.shape, format.type);
    if (tensor.type() == graph::DataType::Int)
        std::copy(tensor.ints().begin(), tensor.ints().end(), array.ptr<int>());
    else
        std::copy(tensor.floats().begin(), tensor.floats().end(), array.ptr<float>());
    return array;
}

} // namespace

const graph::Input& inputNamed(const graph::Graph& graph, const std::string& name)
{
    std::string known;
    for (const graph::Input& input : graph.inputs)
    {
        if (input.name == name)
            return input;
        known += text(known.empty() ? "; it has \"" : ", \"", input.name, '"');
    }
    fail("the net has no input called \"", name, '"', known);
}

Tensor valueFor(const graph::Input& input, Shape shape, const std::vector<double>& numbers)
{
    const int count = static_cast<int>(numbers.size());
    if (shape.size() == 1 || (input.shape && input.shape->size() < 2))
        shape = shapeOfList(input, count);
    const std::vector<double> all = count == 1 ? std::vector(graph::elementCount(shape), numbers[0]) : numbers;
    if (input.type == graph::DataType::Float)
        return Tensor::ofFloats(shape, {all.begin(), all.end()});
    const graph::Interval range = graph::Interval::ofIntegers(input.bytes);
    for (const double number : numbers)
        if (number != std::trunc(number) || number < range.low || number > range.high)
            fail("input \"", input.name, "\" takes integers from ", int64_t(range.low), " to ", int64_t(range.high),
                 ", not ", number);
    return Tensor::ofInts(shape, {all.begin(), all.end()});
}

Wiring::Wiring(const graph::Graph& graph, const InputSettings& settings) : sources(graph.inputs.size())
{
    std::set<std::string> outputs;
    for (const graph::Output& output : graph.outputs)
        outputs.insert(output.name);

    std::optional<size_t> pairedPicture;
    for (size_t index = 0; index < sources.size(); ++index)
    {
        const graph::Input& input = graph.inputs[index];
        Source& source = sources[index];
        const auto value = settings.values.find(input.name);
        const auto stated = settings.stateSources.find(input.name);
        if (value != settings.values.end())
            source = {value->second, arrayOf(value->second)};
        else if (stated != settings.stateSources.end())
            source.stateOutput = stated->second;
        else if (sources.size() > 1)
            source.stateOutput = partnerAmong(outputs, input.name);

        std::optional<size_t>& first = source.isOpen() ? frameInput : pairedPicture;
        if (!first && !source.value && (source.isOpen() || stated == settings.stateSources.end()) &&
            graph::asPicture(graph, input))
            first = index;
    }
    // Something has to take the frame, even if it is called "image_in" and the result "image_out".
    if (!frameInput && pairedPicture)
        sources[frameInput.emplace(*pairedPicture)].stateOutput.clear();
    if (frameInput)
        picture = graph::asPicture(graph, graph.inputs[*frameInput]).value_or(Shape());

    for (size_t index = 0; index < sources.size(); ++index)
        if (!sources[index].value)
        {
            (sources[index].isOpen() ? open : states).push_back(index);
            outputs.erase(sources[index].stateOutput);
        }
    for (const graph::Output& output : graph.outputs)
        if (outputs.empty() || outputs.count(output.name) != 0)
            plainOutputs.push_back(output.name);
}

} // namespace cv::oclnet::net
