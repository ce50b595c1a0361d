#include "reports/made_up_inputs.hpp"

#include "base/error.hpp"
#include "graph/inputs.hpp"
#include "reports/printing.hpp"

namespace cv::oclnet::app {
namespace {

constexpr int defaultSide = 224;

/// The options are for the first input, and for the sizes that the others leave free.
graph::Shape shapeOf(const graph::Input& input, bool channelsLast, bool isFirst, const SizeOptions& options)
{
    graph::Shape shape = input.shape.value_or(graph::Shape{-1, 3, -1, -1});
    bool guessed = false;
    const auto settle = [&](int& size, int wanted, int fallback) {
        if (wanted > 0 && (isFirst || size < 0))
            size = wanted;
        guessed = guessed || size < 0;
        size = size < 0 ? fallback : size;
    };
    if (!shape.empty())
        settle(shape[0], shape[0] < 0 ? std::max(options.batch, 1) : options.batch, 1);
    if (shape.size() == 4)
    {
        settle(shape[channelsLast ? 3 : 1], 0, 3);
        settle(shape[channelsLast ? 1 : 2], options.height, defaultSide);
        settle(shape[channelsLast ? 2 : 3], options.width, defaultSide);
    }
    else if (isFirst && options.width > 0)
        fail("--size is for an input of four axes, and \"", input.name, "\" is ", graph::toString(shape));
    for (int& size : shape)
        settle(size, 0, 1);
    if (guessed)
        say(text("input \"", input.name, "\" has free sizes; taking ", graph::toString(shape)));
    return shape;
}

} // namespace

std::vector<graph::Shape> inputShapes(const net::NetImpl& net, const SizeOptions& options)
{
    const net::Wiring wiring = net.currentWiring();
    std::vector<graph::Shape> shapes;
    shapes.reserve(wiring.open.size());
    for (const size_t index : wiring.open)
    {
        const graph::Input& input = net.graph().inputs[index];
        shapes.push_back(shapeOf(input, graph::hasChannelsLast(net.graph(), input),
                                 index == wiring.frameInput.value_or(wiring.open.front()), options));
    }
    return shapes;
}

Inputs randomInputs(const net::NetImpl& net, const SizeOptions& options)
{
    Inputs inputs{inputShapes(net, options)};
    const std::vector<size_t> open = net.currentWiring().open;
    RNG random(1);
    for (size_t index = 0; index < open.size(); ++index)
    {
        const net::ArrayFormat format(inputs.shapes[index], net.graph().inputs[open[index]].type);
        Mat row(1, graph::elementCount(format.shape), format.type);
        random.fill(row, RNG::UNIFORM, 0, 1);
        inputs.blobs.push_back(row.reshape(1, format.shape));
    }
    return inputs;
}

} // namespace cv::oclnet::app
