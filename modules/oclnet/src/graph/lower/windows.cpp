// Operations that slide a window: convolution, its transpose, pooling and LRN.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "graph/lower/rules.hpp"

#include <algorithm>

namespace cv::oclnet::graph {

namespace {

/// Bounds kernels, strides, dilations and pads, so that no sum or product of them and a size leaves 64 bits.
constexpr int maxWindow = 1 << 20;

/// A window along one axis.
struct Sweep
{
    int64_t kernel, stride, dilation, before, after;

    int64_t span() const { return (kernel - 1) * dilation + 1; }
};

void checkRange(const char* what, int64_t value, int least)
{
    if (value < least || value > maxWindow)
        fail(what, " of ", value, " is not between ", least, " and ", maxWindow);
}

Sweep checked(const Sweep& sweep)
{
    checkRange("a kernel size", sweep.kernel, 1);
    checkRange("a stride", sweep.stride, 1);
    checkRange("a dilation", sweep.dilation, 1);
    checkRange("a pad", sweep.before, 0);
    checkRange("a pad", sweep.after, 0);
    return sweep;
}

Sweep vertical(const Window& window)
{
    return checked({window.kernel.y, window.stride.y, window.dilation.y, window.pads.top, window.pads.bottom});
}

Sweep horizontal(const Window& window)
{
    return checked({window.kernel.x, window.stride.x, window.dilation.x, window.pads.left, window.pads.right});
}

Window windowOf(const Sweep& y, const Sweep& x)
{
    return {{checkedSize(y.kernel), checkedSize(x.kernel)},
            {checkedSize(y.stride), checkedSize(x.stride)},
            {checkedSize(y.dilation), checkedSize(x.dilation)},
            {checkedSize(y.before), checkedSize(x.before), checkedSize(y.after), checkedSize(x.after)}};
}

void sharePadding(Sweep& sweep, int64_t total, bool oddCellLast)
{
    total = std::max<int64_t>(total, 0);
    sweep.before = oddCellLast ? total / 2 : total - total / 2;
    sweep.after = total - sweep.before;
}

/// Works out automatic pads, and returns how many windows lie along an axis of `size`.
int placeWindows(Sweep& sweep, int64_t size, AutoPad autoPad, bool ceil)
{
    if (autoPad != AutoPad::None)
        sharePadding(sweep, (blocksOf(size, sweep.stride) - 1) * sweep.stride + sweep.span() - size,
                     autoPad == AutoPad::SameUpper);
    const int64_t padded = size + sweep.before + sweep.after;
    checkedSize(padded + sweep.stride); // back ends count cells in 32 bits
    const int64_t room = padded - sweep.span() + (ceil ? sweep.stride - 1 : 0);
    if (room < 0)
        fail("a window of ", sweep.span(), " cells does not fit into ", padded, "; the input is too small");
    const int64_t last = room / sweep.stride;
    const bool startsInPadding = ceil && last * sweep.stride >= size + sweep.before;
    return checkedSize(startsInPadding ? last : last + 1);
}

/// The same for both axes of an NCHW tensor. Returns the output's shape.
Shape placeWindows(Window& window, const Shape& input, AutoPad autoPad, bool ceil)
{
    Sweep y = vertical(window), x = horizontal(window);
    Shape result = {input[0], input[1], placeWindows(y, input[2], autoPad, ceil),
                    placeWindows(x, input[3], autoPad, ceil)};
    window = windowOf(y, x);
    return result;
}

/// NCHW, in which a sequence (n, c, length) is one row.
Shape asMap(Shape shape)
{
    if (shape.size() != 3 && shape.size() != 4)
        fail("works on 2-D maps (NCHW) and on sequences (NCL), not on a tensor of ", toString(shape));
    if (shape.size() == 3)
        shape.insert(shape.begin() + 2, 1);
    return shape;
}

/// Undoes asMap() on the result for `input`.
Results withRankOf(Builder& builder, ValueId input, ValueId result)
{
    const Shape& shape = builder.shape(result);
    if (builder.rank(input) == 4)
        return {result};
    if (shape[2] != 1)
        fail("has a 2-D window, but its input is ", toString(builder.shape(input)));
    return {builder.reshape(result, {shape[0], shape[1], shape[3]})};
}

/// What a convolution and its transpose both read.
struct ConvOperands
{
    ValueId x;
    Tensor weights, bias;
    Window window;
};

ConvOperands readConvOperands(Builder& builder, const Operands& in, Window window, int groups)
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

ValueId poolGlobally(Builder& builder, ValueId x, PoolKind kind)
{
    const Shape& shape = builder.shape(x);
    if (shape.size() < 3)
        fail("needs a batch, channels and a map, not a tensor of ", toString(shape));
    if (elementCount(shape, 2) == 1)
        return x;
    if (shape.size() != 4)
        return builder.reduce(kind == PoolKind::Max ? ReduceKind::Max : ReduceKind::Mean, x, 2, builder.rank(x));
    return builder.step(prim::Pool{kind, Window{{shape[2], shape[3]}}}, {x}, {shape[0], shape[1], 1, 1});
}

} // namespace

ValueId convolve(Builder& builder, ValueId x, prim::Conv conv, const Shape& result)
{
    const int channels = result[1];
    const auto zeros = [&] { return Tensor::ofFloats({channels}, std::vector<float>(channels)); };
    conv.bias = conv.bias ? checkedBias(conv.bias, channels)
                          : builder.constants().derive({"zeros " + std::to_string(channels), {}, channels, zeros});
    return builder.step(std::move(conv), {x}, result);
}

Results lower(const Conv& op, Builder& builder, const Operands& in)
{
    auto [x, weights, bias, window] = readConvOperands(builder, in, op.window, op.groups);
    checkChannels(builder.shape(x)[1], int64_t{weights.shape()[1]} * op.groups);
    Shape result = placeWindows(window, builder.shape(x), op.autoPad, false);
    result[1] = weights.shape()[0];
    return withRankOf(builder, in[0], convolve(builder, x, {window, op.groups, weights, bias}, result));
}

Results lower(const ConvTranspose& op, Builder& builder, const Operands& in)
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
    return withRankOf(builder, in[0], builder.strided(result, crop, {input[0], order.channels, y.count, x.count}));
}

Results lower(const Pool& op, Builder& builder, const Operands& in)
{
    in.expect(1);
    if (op.global)
        return {poolGlobally(builder, in.real(0), op.kind)};
    const ValueId x = builder.reshape(in.real(0), asMap(builder.shape(in[0])));
    Window window = op.window;
    const Shape result = placeWindows(window, builder.shape(x), op.autoPad, op.ceil && op.autoPad == AutoPad::None);
    const Pads& pads = window.pads;
    const bool oneCell = window.kernel.y == 1 && window.kernel.x == 1 && window.stride.y == 1 && window.stride.x == 1;
    if (oneCell && pads.top + pads.left + pads.bottom + pads.right == 0)
        return {in[0]};
    return withRankOf(builder, in[0], builder.step(prim::Pool{op.kind, window, op.countPadding}, {x}, result));
}

Results lower(const Lrn& op, Builder& builder, const Operands& in)
{
    in.expect(1);
    checkRange("a size", op.size, 1);
    const Shape& shape = builder.shape(in.real(0));
    Shape map = shape;
    if (shape.size() != 4)
    {
        if (shape.size() < 2 || op.region == LrnRegion::WithinChannel)
            fail("needs a map with channels (NCHW), not a tensor of ", toString(shape));
        map = {shape[0], shape[1], 1, elementCount(shape, 2)};
    }
    return {builder.reshape(builder.step(op, {builder.reshape(in[0], map)}, map), shape)};
}

} // namespace cv::oclnet::graph
