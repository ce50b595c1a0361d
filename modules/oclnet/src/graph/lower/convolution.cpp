// Convolution, and its transpose as a plain convolution whose channels are then spread over space.
#include "base/error.hpp"
#include "graph/lower/windows.hpp"

#include <algorithm>

namespace cv::oclnet::graph {

namespace {

/// What a convolution and its transpose both read.
struct ConvOperands
{
    ValueId x;
    Tensor weights, bias;
    Window window;
};

ConvOperands readConvOperands(ScheduleBuilder& builder, const NodeInputs& in, Window window, int groups)
{
    in.expect(2, 1);
    const ValueId x = builder.reshape(in.real(0), asMap(builder.shape(in[0])));
    const Tensor& weights = in.weights(1, "weights");
    if (weights.shape().size() != builder.shape(in[0]).size())
        fail("weights of ", toString(weights.shape()), " do not suit an input of ", toString(builder.shape(in[0])));
    const Shape shape = asMap(weights.shape());
    if (groups < 1 || shape[0] % groups != 0)
        fail("cannot split weights of ", toString(weights.shape()), " into ", groups, " groups");
    window.kernel = {shape[2], shape[3]};
    return {x, weights.reshaped(shape), in.has(2) ? in.weights(2, "bias") : Tensor(), window};
}

void checkChannels(int64_t given, int64_t expected)
{
    if (given != expected)
        fail("the input has ", given, " channels, but the weights are for ", expected);
}

Tensor checkedBias(const Tensor& bias, int channels)
{
    if (bias.size() != channels)
        fail("the bias has ", bias.size(), " values for ", channels, " output channels");
    return bias.reshaped({channels});
}

/// One axis of a transposed convolution as a plain one. Cell q * stride + r of the uncut result is phase r of cell q
/// of the plain result.
struct Phases
{
    Sweep given, plain;
    int cells;       ///< of the plain result
    int skip, count; ///< which cells of the interleaved phases are kept

    int phaseOf(int64_t tap) const { return static_cast<int>(tap * given.dilation % given.stride); }
    int64_t plainTap(int64_t tap) const
    {
        return plain.kernel - 1 - tap * given.dilation / given.stride / plain.dilation;
    }
};

Phases splitIntoPhases(Sweep sweep, int64_t size, AutoPad autoPad, int outputPadding, int64_t outputSize)
{
    checkRange("an output padding", outputPadding, 0);
    const int64_t uncut = (size - 1) * sweep.stride + sweep.span() + outputPadding;
    if (outputSize == 0 && autoPad != AutoPad::None)
        outputSize = size * sweep.stride;
    if (outputSize != 0)
        sharePadding(sweep, uncut - outputSize, autoPad == AutoPad::SameUpper);
    else
        outputSize = uncut - sweep.before - sweep.after;
    if (outputSize < 1)
        fail("the output would have a size of ", outputSize);

    const int64_t reach = (sweep.span() - 1) / sweep.stride, dilation = sweep.stride == 1 ? sweep.dilation : 1;
    // The plain convolution covers at least the cells that need no padding, as its pads cannot be negative.
    const int64_t first = std::min(sweep.before / sweep.stride, reach);
    const int64_t last = std::max((sweep.before + outputSize - 1) / sweep.stride, size - 1);
    checkedSize(last + 1 + reach - first);
    return {sweep, Sweep{reach / dilation + 1, 1, dilation, reach - first, last - (size - 1)},
            checkedSize(last - first + 1), checkedSize(sweep.before - first * sweep.stride), checkedSize(outputSize)};
}

/// Where the phases of each output channel lie among the plain convolution's channels.
struct PhaseOrder
{
    int channels, phases;
    bool channelsOutermost;

    size_t operator()(int channel, int phase) const
    {
        return channelsOutermost ? channel * phases + phase : phase * channels + channel;
    }
};

Tensor weightsByPhase(const Tensor& weights, const Shape& shape, const Phases& y, const Phases& x, PhaseOrder order)
{
    const Shape& given = weights.shape();
    const int inputsInGroup = shape[1];
    std::vector<float> values(elementCount(shape));
    const float* from = weights.floats().data();
    for (int input = 0; input < given[0]; ++input)
        for (int output = 0; output < given[1]; ++output)
            for (int row = 0; row < given[2]; ++row)
                for (int column = 0; column < given[3]; ++column)
                {
                    const int phase = y.phaseOf(row) * static_cast<int>(x.given.stride) + x.phaseOf(column);
                    const size_t filter = order(input / inputsInGroup * given[1] + output, phase);
                    const size_t plane = filter * inputsInGroup + input % inputsInGroup;
                    values[(plane * shape[2] + y.plainTap(row)) * shape[3] + x.plainTap(column)] = *from++;
                }
    return Tensor::ofFloats(shape, std::move(values));
}

Tensor biasByPhase(const Tensor& bias, PhaseOrder order)
{
    const int count = order.channels * order.phases;
    std::vector<float> values(count);
    for (int channel = 0; channel < order.channels; ++channel)
        for (int phase = 0; phase < order.phases; ++phase)
            values[order(channel, phase)] = bias.floats()[channel];
    return Tensor::ofFloats({count}, std::move(values));
}

} // namespace

ValueId convolve(ScheduleBuilder& builder, ValueId x, prim::Conv conv, const Shape& result)
{
    const int channels = result[1];
    const auto zeros = [&] { return Tensor::ofFloats({channels}, std::vector<float>(channels)); };
    conv.bias = conv.bias ? checkedBias(conv.bias, channels)
                          : builder.constants().derive({"zeros " + std::to_string(channels), {}, channels, zeros});
    return builder.step(std::move(conv), {x}, result);
}

Results lower(const Conv& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    auto [x, weights, bias, window] = readConvOperands(builder, in, op.window, op.groups);
    checkChannels(builder.shape(x)[1], int64_t{weights.shape()[1]} * op.groups);
    Shape result = placeWindows(window, builder.shape(x), op.autoPad, false);
    result[1] = weights.shape()[0];
    return {withRankOf(builder, in[0], convolve(builder, x, {window, op.groups, weights, bias}, result))};
}

Results lower(const ConvTranspose& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    const ConvOperands given = readConvOperands(builder, in, op.window, op.groups);
    const Shape& input = builder.shape(given.x);
    checkChannels(input[1], given.weights.shape()[0]);
    const Phases y = splitIntoPhases(vertical(given.window), input[2], op.autoPad, op.outputPadding.y, op.outputSize.y);
    const Phases x =
        splitIntoPhases(horizontal(given.window), input[3], op.autoPad, op.outputPadding.x, op.outputSize.x);

    // The channels of a group must stay together. Without groups, those of a cell do, which suits channels last.
    const Extent stride = given.window.stride;
    const PhaseOrder order{given.weights.shape()[1] * op.groups, elementCount({stride.y, stride.x}), op.groups > 1};
    const int filters = elementCount({order.channels, order.phases});

    prim::Conv conv{windowOf(y.plain, x.plain), op.groups};
    const Shape shape = {filters, input[1] / op.groups, conv.window.kernel.y, conv.window.kernel.x};
    const std::string recipe =
        text("phases ", stride.y, " ", stride.x, " ", y.given.dilation, " ", x.given.dilation, " ", op.groups);
    conv.weights = builder.constants().derive({recipe, {given.weights}, elementCount(shape), [&] {
                                                   return weightsByPhase(given.weights, shape, y, x, order);
                                               }});
    if (given.bias)
    {
        const Tensor bias = checkedBias(given.bias, order.channels);
        conv.bias = builder.constants().derive({recipe, {bias}, filters, [&] { return biasByPhase(bias, order); }});
    }

    ValueId result = convolve(builder, given.x, std::move(conv), {input[0], filters, y.cells, x.cells});
    result = spreadChannels(builder, result, stride, order.channelsOutermost);
    const prim::Strided crop{{0, 0, y.skip, x.skip}, {{0}, {1}, {2}, {3}}};
    return {withRankOf(builder, in[0], builder.strided(result, crop, {input[0], order.channels, y.count, x.count}))};
}

} // namespace cv::oclnet::graph
