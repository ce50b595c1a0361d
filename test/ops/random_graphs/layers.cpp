#include "ops/random_graphs/layers.hpp"

namespace cv::oclnet::test::random_graphs {

using namespace graph;

namespace {

bool deviates(Draft& draft)
{
    return draft.random.oneIn(16);
}

Value commuting(Draft& draft, BinaryKind kind, const Value& a, const Value& b)
{
    return draft.apply(Binary{kind}, draft.random.oneIn(3) ? std::vector{b, a} : std::vector{a, b});
}

Value square(Draft& draft, const Value& x)
{
    return draft.random.oneIn(2) ? multiply(draft, x, nearly(draft, x))
                                 : draft.apply(Binary{BinaryKind::Pow}, {x, scalar(draft, deviates(draft) ? 4 : 2)});
}

/// x / 2 * (1 + curve), in each order of its products.
Value gelu(Draft& draft, const Value& x, const Value& curve)
{
    const Value gate = add(draft, curve, nearly(draft, 1)), half = nearly(draft, 0.5f), input = nearly(draft, x);
    switch (draft.random.between(0, 2))
    {
    case 0: return multiply(draft, multiply(draft, input, gate), half);
    case 1: return multiply(draft, multiply(draft, input, half), gate);
    default: return multiply(draft, input, multiply(draft, gate, half));
    }
}

Value spelledActivation(Draft& draft, const Value& x)
{
    const auto gated = [&](const Value& gate) { return multiply(draft, nearly(draft, x), gate); };
    switch (draft.random.between(0, 7))
    {
    case 0: return gated(unary(draft, UnaryKind::Sigmoid, x));
    case 1: return gated(unary(draft, UnaryKind::Sigmoid, scaled(draft, x, 1.702f)));
    case 2: return gated(unary(draft, UnaryKind::Tanh, unary(draft, UnaryKind::Softplus, x)));
    case 3: return gated(draft.apply(Unary{UnaryKind::HardSigmoid, deviates(draft) ? 0.2f : 1.f / 6, 0.5f}, {x}));
    case 4:
    {
        const Value clipped = draft.apply(Unary{UnaryKind::Clip, 0, 6}, {add(draft, x, nearly(draft, 3))});
        return scaled(draft, gated(clipped), 1.f / 6);
    }
    case 5:
    {
        const Value cube = draft.apply(Binary{BinaryKind::Pow}, {x, scalar(draft, 3)});
        const Value inner = add(draft, x, multiply(draft, cube, nearly(draft, 0.044715f)));
        return gelu(draft, x, unary(draft, UnaryKind::Tanh, scaled(draft, inner, 0.7978846f)));
    }
    default: return gelu(draft, x, unary(draft, UnaryKind::Erf, scaled(draft, x, 0.70710678f)));
    }
}

/// x / sqrt(meanSquare + epsilon)
Value overRoot(Draft& draft, const Value& x, const Value& meanSquare)
{
    const Value epsilon = scalar(draft, draft.random.pick<float>({1e-6f, 1e-5f, 0.1f}));
    if (deviates(draft))
        return divide(draft, x, add(draft, unary(draft, UnaryKind::Sqrt, meanSquare), scalar(draft, 0.1f)));
    const Value sum = add(draft, meanSquare, epsilon);
    if (draft.random.oneIn(6))
        return multiply(draft, x, draft.apply(Binary{BinaryKind::Pow}, {sum, nearly(draft, -0.5f)}));
    const Value root = unary(draft, UnaryKind::Sqrt, sum);
    if (draft.random.oneIn(2))
        return divide(draft, x, root);
    return multiply(draft, x,
                    draft.random.oneIn(2) ? unary(draft, UnaryKind::Reciprocal, root)
                                          : divide(draft, nearly(draft, 1), root));
}

Value meanOver(Draft& draft, const Value& x, int first, int last)
{
    std::vector<int> axes;
    for (int axis = first; axis < last; ++axis)
        axes.push_back(axis);
    if (deviates(draft))
        axes = {draft.random.between(0, x.rank() - 1)};
    return reduce(draft, deviates(draft) ? ReduceKind::Max : ReduceKind::Mean, x, axes);
}

} // namespace

int someChannels(Draft& draft)
{
    return draft.random.oneIn(2) ? randomChannels(draft.random) : 8 * draft.random.between(1, onSimulator() ? 1 : 6);
}

int someDivisorOf(Draft& draft, int number)
{
    std::vector<int> divisors;
    for (int divisor = 2; divisor < number; ++divisor)
        if (number % divisor == 0)
            divisors.push_back(divisor);
    return divisors.empty() ? 1 : draft.random.pick(divisors);
}

int someAxisOf(Draft& draft, const Value& x)
{
    return x.rank() == 4 && draft.random.oneIn(2) ? 1 : draft.random.between(0, x.rank() - 1);
}

Value nearly(Draft& draft, float value)
{
    return scalar(draft, deviates(draft) ? value * draft.random.pick<float>({1.004f, 0.75f}) : value);
}

Value nearly(Draft& draft, const Value& x)
{
    if (!deviates(draft))
        return x;
    const Value other = draft.relativeOf(x);
    return other.id != x.id ? other : draft.apply(Unary{UnaryKind::LeakyRelu, 0.5f}, {x});
}

Value scalar(Draft& draft, float value)
{
    return draft.constant(Tensor::ofFloats(draft.random.oneIn(4) ? Shape{1} : Shape{}, {value}));
}

Value valuesAlong(Draft& draft, const Value& x, int axis, float low, float high)
{
    Shape shape = with(Shape(x.rank(), 1), axis, x.size(axis));
    if (!draft.random.oneIn(3))
        shape.erase(shape.begin(), shape.begin() + axis);
    return draft.weights(draft.random.floats(shape, low, high));
}

Value unary(Draft& draft, UnaryKind kind, const Value& x)
{
    return draft.apply(Unary{kind}, {x});
}

Value add(Draft& draft, const Value& a, const Value& b)
{
    return commuting(draft, BinaryKind::Add, a, b);
}

Value multiply(Draft& draft, const Value& a, const Value& b)
{
    return commuting(draft, BinaryKind::Mul, a, b);
}

Value subtract(Draft& draft, const Value& a, const Value& b)
{
    return draft.apply(Binary{BinaryKind::Sub}, {a, b});
}

Value divide(Draft& draft, const Value& a, const Value& b)
{
    return draft.apply(Binary{BinaryKind::Div}, {a, b});
}

Value scaled(Draft& draft, const Value& x, float factor)
{
    if (draft.random.oneIn(6))
        return draft.apply(Unary{UnaryKind::Affine, factor, deviates(draft) ? 0.25f : 0}, {x});
    return draft.random.oneIn(2) ? multiply(draft, x, nearly(draft, factor))
                                 : divide(draft, x, nearly(draft, 1 / factor));
}

Value reduce(Draft& draft, ReduceKind kind, const Value& x, const std::vector<int>& axes, bool keepDims)
{
    std::vector<int> written = axes;
    for (int& axis : written)
        axis = spelled(draft.random, axis, x.shape);
    return draft.apply(Reduce{kind, keepDims}, {x, draft.list(written)});
}

Value activate(Draft& draft, const Value& x)
{
    if (draft.random.oneIn(3))
        return spelledActivation(draft, x);
    if (draft.random.oneIn(8))
        return draft.apply(Binary{BinaryKind::PRelu}, {x, valuesAlong(draft, x, someAxisOf(draft, x))});
    const std::vector<Unary> functions = {{UnaryKind::Relu},        {UnaryKind::Relu},  {UnaryKind::LeakyRelu, 0.1f},
                                          {UnaryKind::Clip, -1, 1}, {UnaryKind::Swish}, {UnaryKind::Gelu}};
    return draft.apply(draft.random.pick(functions), {x});
}

Value softmax(Draft& draft, const Value& x, int axis)
{
    if (deviates(draft))
        axis = draft.random.between(0, x.rank() - 1);
    if (!draft.random.oneIn(8))
        return draft.apply(Softmax{spelled(draft.random, axis, x.shape), false, deviates(draft)}, {x});
    const Value powers = unary(draft, UnaryKind::Exp, subtract(draft, x, reduce(draft, ReduceKind::Max, x, {axis})));
    return divide(draft, powers, reduce(draft, ReduceKind::Sum, powers, {axis}));
}

Value reshape(Draft& draft, const Value& x, Shape shape)
{
    int known = 1;
    for (const int size : shape)
        known *= std::abs(size);
    std::replace(shape.begin(), shape.end(), -1, elementCount(x.shape) / known);
    Draft::require(elementCount(shape) == elementCount(x.shape));
    return draft.apply(Reshape{}, {x, draft.list(shape)});
}

Value transpose(Draft& draft, const Value& x, const std::vector<int>& order)
{
    return draft.apply(Transpose{order}, {x});
}

Value slice(Draft& draft, const Value& x, int axis, int start, int end, int step)
{
    Draft::require(start < end);
    return draft.apply(Slice{}, {x, draft.list({start}), draft.list({end}),
                                 draft.list({spelled(draft.random, axis, x.shape)}), draft.list({step})});
}

std::vector<Value> split(Draft& draft, const Value& x, int axis, const std::vector<int>& sizes)
{
    Draft::require(*std::min_element(sizes.begin(), sizes.end()) > 0);
    if (draft.random.oneIn(2))
        return draft.applyForAll(Split{spelled(draft.random, axis, x.shape)}, {x, draft.list(sizes)});
    std::vector<Value> parts;
    int start = 0;
    for (const int size : sizes)
    {
        parts.push_back(slice(draft, x, axis, start, start + size));
        start += size;
    }
    return parts;
}

Value concat(Draft& draft, const std::vector<Value>& parts, int axis)
{
    return draft.apply(Concat{spelled(draft.random, axis, parts[0].shape)}, parts);
}

Value roll(Draft& draft, const Value& x, int axis, int shift)
{
    const int size = x.size(axis), cut = (size - shift) % size;
    return concat(draft, {slice(draft, x, axis, cut, size), slice(draft, x, axis, 0, cut)}, axis);
}

Value asMap(Draft& draft, const Value& x)
{
    if (x.rank() == 4)
        return x;
    const Value tokens = asTokens(draft, x);
    const int batch = tokens.size(0), channels = tokens.size(2), height = someDivisorOf(draft, tokens.size(1));
    if (draft.random.oneIn(2))
        return reshape(draft, transpose(draft, tokens, {0, 2, 1}), {batch, channels, height, -1});
    return transpose(draft, reshape(draft, tokens, {batch, height, -1, channels}), {0, 3, 1, 2});
}

Value asTokens(Draft& draft, const Value& x)
{
    if (x.rank() == 3)
        return x;
    if (x.rank() != 4)
        return reshape(draft, x, {x.rank() > 4 ? x.size(0) : 1, -1, x.size(-1)});
    if (draft.random.oneIn(2))
        return transpose(draft, reshape(draft, x, {x.size(0), x.size(1), -1}), {0, 2, 1});
    return reshape(draft, transpose(draft, x, {0, 2, 3, 1}), {x.size(0), -1, x.size(1)});
}

Value convolve(Draft& draft, const Value& x, int channels, int kernel, int stride, int groups)
{
    const int pad = kernel / 2, depth = x.size(1) / groups;
    Draft::require(channels > 0 && 1. * elementCount(x.shape) / groups * channels * kernel * kernel < 1e7);
    std::vector<Value> operands = {x, draft.weights(draft.random.weights({channels, depth, kernel, kernel}))};
    if (!draft.random.oneIn(4))
        operands.push_back(draft.weights(draft.random.floats({channels}, -0.5f, 0.5f)));
    const Value y = draft.apply(Conv{{{kernel, kernel}, {stride, stride}, {}, {pad, pad, pad, pad}}, groups}, operands);
    return draft.random.oneIn(4) ? batchNorm(draft, y) : y;
}

Value batchNorm(Draft& draft, const Value& x)
{
    Draft::require(x.rank() > 1);
    const auto perChannel = [&](float low) { return draft.weights(draft.random.floats({x.size(1)}, low, 1)); };
    return draft.apply(BatchNorm{}, {x, perChannel(-1), perChannel(-1), perChannel(-1), perChannel(0.7f)});
}

Value linear(Draft& draft, const Value& x, int channels)
{
    Draft::require(x.rank() > 1 && x.size(-1) * channels < 100000 && 1. * elementCount(x.shape) * channels < 1e7);
    const Tensor weights = draft.random.weights({channels, x.size(-1)});
    const auto bias = [&] { return draft.weights(draft.random.floats({channels}, -0.5f, 0.5f)); };
    const int spelling = draft.random.between(0, 5);
    if (spelling == 0)
        return draft.apply(FullyConnected{x.rank() - 1}, {x, draft.weights(weights), bias()});
    if (spelling == 1)
    {
        const Value rows = reshape(draft, x, {-1, x.size(-1)});
        return reshape(draft, draft.apply(FullyConnected{}, {rows, draft.weights(weights), bias()}),
                       with(x.shape, x.rank() - 1, channels));
    }
    const Value matrix = spelling == 2   ? draft.weights(weights)
                         : spelling == 3 ? transpose(draft, draft.weights(weights), {1, 0})
                                         : draft.weights(weights.reshaped({x.size(-1), channels}));
    const Value y = draft.apply(MatMul{false, spelling == 2}, {x, matrix});
    return draft.random.oneIn(4) ? y : add(draft, y, bias());
}

Value normalize(Draft& draft, const Value& x, int first, int last)
{
    if (last == x.rank() && draft.random.oneIn(2))
        return draft.apply(Normalize{spelled(draft.random, first, x.shape), 1, draft.random.oneIn(3) ? 0.1f : 1e-5f},
                           {x});
    const Value mean = meanOver(draft, x, first, last), centred = subtract(draft, nearly(draft, x), mean);
    const Value variance = meanOver(draft, square(draft, centred), first, last);
    if (deviates(draft))
        return overRoot(draft, draft.random.oneIn(2) ? x : subtract(draft, mean, x), variance);
    return overRoot(draft, draft.random.oneIn(3) ? subtract(draft, x, mean) : centred, variance);
}

Value scaleAndShift(Draft& draft, const Value& x, int axis)
{
    const auto nearlyAxis = [&] { return deviates(draft) ? draft.random.between(0, x.rank() - 1) : axis; };
    const Value y = draft.random.oneIn(6) ? x : multiply(draft, x, valuesAlong(draft, x, nearlyAxis()));
    return draft.random.oneIn(4) ? y : add(draft, y, valuesAlong(draft, x, nearlyAxis()));
}

Value layerNorm(Draft& draft, const Value& x, int axis)
{
    if (!draft.random.oneIn(4))
        return scaleAndShift(draft, normalize(draft, x, axis, axis + 1), axis);
    const Value meanSquare = meanOver(draft, square(draft, x), axis, axis + 1);
    return scaleAndShift(draft, overRoot(draft, nearly(draft, x), meanSquare), axis);
}

} // namespace cv::oclnet::test::random_graphs
