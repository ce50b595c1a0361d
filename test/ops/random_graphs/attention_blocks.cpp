// Attention, as PyTorch's exporters, transformers, timm and Ultralytics write it.
#include "ops/random_graphs/blocks.hpp"

#include <cfloat>

namespace cv::oclnet::test::random_graphs {
namespace {

using namespace graph;

struct Heads
{
    int count, size;
};

Heads someHeads(Draft& draft)
{
    if (onSimulator())
        return {2, 4};
    const int size = draft.random.pick<int>({1, 4, 8, 13, 16, 24, 32, 32, 40, 64, 64, 80, 128, 136});
    return {draft.random.between(1, size > 40 ? 2 : size > 16 ? 4 : 9), size};
}

/// For (queries, keys): 1 where a query sees a key. Each sees some, but perhaps none of the first or last hundred.
Tensor someMask(Draft& draft, const Shape& shape)
{
    const int queries = shape.end()[-2], keys = shape.back(), kind = draft.random.between(0, 3);
    std::vector<float> seen;
    forEachIndex(shape, [&](const Index& i) {
        const int own = queries > 1 ? i.end()[-2] * (keys - 1) / (queries - 1) : keys - 1, key = i.back();
        const bool sees = kind == 0   ? key < own
                          : kind == 1 ? key > own
                          : kind == 2 ? std::abs(key - own) < 3
                                      : draft.random.oneIn(2);
        seen.push_back(sees || key == own ? 1 : 0);
    });
    return Tensor::ofFloats(shape, seen);
}

/// A shape that broadcasts against the scores, and has all the keys.
Shape someBiasShape(Draft& draft, const Value& scores)
{
    Shape shape(scores.shape.begin() + draft.random.between(0, scores.rank() - 2), scores.shape.end());
    for (size_t axis = 0; axis + 1 < shape.size(); ++axis)
        shape[axis] = draft.random.oneIn(axis + 2 < shape.size() ? 2 : 5) ? 1 : shape[axis];
    return shape;
}

Value masked(Draft& draft, const Value& scores)
{
    const Tensor mask = someMask(draft, someBiasShape(draft, scores));
    const float hidden = draft.random.pick<float>({-INFINITY, -INFINITY, -FLT_MAX, -10000, -100});
    if (draft.random.oneIn(5))
        return draft.apply(Select{}, {draft.constant(mask.converted(DataType::Int)), scores, scalar(draft, hidden)});
    std::vector<float> terms = mask.floats();
    for (float& term : terms)
        term = term != 0 ? 0 : hidden;
    const Tensor bias = Tensor::ofFloats(mask.shape(), terms);
    return add(draft, scores, draft.random.oneIn(3) ? draft.input(bias) : draft.constant(bias));
}

Value biased(Draft& draft, const Value& scores)
{
    Shape shape = someBiasShape(draft, scores);
    shape.back() = draft.random.oneIn(10) ? 1 : shape.back();
    const Tensor values = draft.random.floats(shape, -2, 2);
    const Value bias = draft.random.oneIn(3) ? activate(draft, draft.input(values)) : draft.weights(values);
    return draft.random.oneIn(8) ? subtract(draft, scores, bias) : add(draft, scores, bias);
}

/// Swin's mask differs from window to window, for which the scores get another axis.
Value maskedByWindow(Draft& draft, const Value& scores)
{
    Shape shape = with(scores.shape, 0, someDivisorOf(draft, scores.size(0)));
    shape.insert(shape.begin(), -1);
    return reshape(draft, masked(draft, reshape(draft, scores, shape)), scores.shape);
}

/// Queries (..., queries, size), keys (..., size, keys) and values (..., keys, any size).
Value attend(Draft& draft, Value queries, Value keys, const Value& values)
{
    Draft::require(1. * elementCount(queries.shape) * keys.size(-1) < 1e7);
    // Sharper than a real layer's, so that every score matters.
    const float scale = draft.random.pick<float>({1, 2, 2, -1}) / std::sqrt(static_cast<float>(queries.size(-1)));
    const int scaledAt = draft.random.between(0, 5);
    if (scaledAt == 0)
        queries = scaled(draft, queries, scale);
    else if (scaledAt == 1)
    {
        queries = scaled(draft, queries, std::sqrt(std::abs(scale)));
        keys = scaled(draft, keys, std::sqrt(std::abs(scale)));
    }
    Value scores = draft.apply(MatMul{}, {queries, keys});
    if (scaledAt == 2 || scaledAt == 3)
        scores = scaled(draft, scores, scale);
    else if (scaledAt == 4) // as a temperature for each head, or something that only looks like one
        scores =
            multiply(draft, scores, valuesAlong(draft, scores, draft.random.between(0, scores.rank() - 1), 0, scale));

    if (draft.random.oneIn(3))
        scores = biased(draft, scores);
    if (scaledAt == 5)
        scores = scaled(draft, scores, scale);
    if (draft.random.oneIn(12))
        scores = unary(draft, UnaryKind::Tanh, scores);
    if (draft.random.oneIn(3))
        scores = draft.random.oneIn(4) ? maskedByWindow(draft, scores) : masked(draft, scores);

    Value shares = softmax(draft, scores, scores.rank() - 1);
    if (draft.random.oneIn(8))
        shares = draft.random.oneIn(2) ? unary(draft, UnaryKind::Identity, shares)
                                       : scaleAndShift(draft, shares, shares.rank() - 2);
    return draft.apply(MatMul{}, {shares, values});
}

/// Of (batch, heads, length, size).
Value transposedKeys(Draft& draft, const Value& keys)
{
    if (!draft.random.oneIn(3))
        return transpose(draft, keys, {0, 1, 3, 2});
    const Value flat = transpose(draft, reshape(draft, keys, {-1, keys.size(2), keys.size(3)}), {0, 2, 1});
    return reshape(draft, flat, {keys.size(0), keys.size(1), keys.size(3), keys.size(2)});
}

Value splitHeads(Draft& draft, const Value& tokens, int count, const std::vector<int>& order = {0, 2, 1, 3})
{
    return transpose(draft, reshape(draft, tokens, {tokens.size(0), tokens.size(1), count, -1}), order);
}

Value joinHeads(Draft& draft, const Value& heads)
{
    const Value tokens = draft.random.oneIn(12) ? heads : transpose(draft, heads, {0, 2, 1, 3});
    return reshape(draft, tokens, {heads.size(0), heads.size(2), -1});
}

/// The last layer, and the residual.
Value projected(Draft& draft, const Value& tokens, const Value& x)
{
    if (draft.random.oneIn(4))
        return tokens;
    const Value y = linear(draft, tokens, x.size(2));
    return draft.random.oneIn(3) ? y : add(draft, x, y);
}

/// timm's: one layer makes queries, keys and values.
Value selfAttention(Draft& draft, const Value& x)
{
    const Heads heads = someHeads(draft);
    const Value all =
        reshape(draft, linear(draft, x, 3 * heads.count * heads.size), {x.size(0), x.size(1), 3, heads.count, -1});
    const Value stacked = transpose(draft, all, {2, 0, 3, 1, 4});
    std::vector<Value> parts(3);
    if (draft.random.oneIn(2))
        for (int part = 0; part < 3; ++part)
            parts[part] = draft.apply(Gather{0}, {stacked, draft.constant(Tensor::ofInts({}, {part}))});
    else
    {
        parts = split(draft, stacked, 0, {1, 1, 1});
        for (Value& part : parts)
            part = reshape(draft, part, Shape(part.shape.begin() + 1, part.shape.end()));
    }
    if (draft.random.oneIn(6))
        for (int part = 0; part < 2; ++part)
            parts[part] = layerNorm(draft, parts[part], 3);
    return projected(draft, joinHeads(draft, attend(draft, parts[0], transposedKeys(draft, parts[1]), parts[2])), x);
}

Value stackedAttention(Draft& draft, const Value& x)
{
    return selfAttention(draft, asTokens(draft, x));
}

/// What a query attends to: its own sequence, or another of any length.
Value someMemory(Draft& draft, const Value& x)
{
    if (draft.random.oneIn(2))
        return draft.relativeOf(x, 1);
    const int length = onSimulator() ? 5 : draft.random.pick<int>({1, 7, 16, 33, 64, 65, 129, 200, 300});
    return draft.input(draft.random.floats({draft.random.oneIn(5) ? 1 : x.size(0), length, someChannels(draft)}));
}

/// transformers': a layer for each of the three. Keys and values may be shared by the heads, or by the batch.
Value separateAttention(Draft& draft, const Value& input)
{
    const Value x = asTokens(draft, input), memory = someMemory(draft, x);
    const Heads heads = someHeads(draft);
    const int keyHeads = draft.random.oneIn(6) ? 1 : heads.count;
    const int valueSize = draft.random.oneIn(4) ? someHeads(draft).size : heads.size;
    const Value queries = splitHeads(draft, linear(draft, x, heads.count * heads.size), heads.count);
    Value keys = linear(draft, memory, keyHeads * heads.size);
    keys = draft.random.oneIn(2) ? splitHeads(draft, keys, keyHeads, {0, 2, 3, 1})
                                 : transposedKeys(draft, splitHeads(draft, keys, keyHeads));
    const Value values = splitHeads(draft, linear(draft, memory, keyHeads * valueSize), keyHeads);
    return projected(draft, joinHeads(draft, attend(draft, queries, keys, values)), x);
}

/// nn.MultiheadAttention's: the length comes first, and the heads are part of the batch.
Value lengthFirstAttention(Draft& draft, const Value& input)
{
    const Value x = asTokens(draft, input), lengthFirst = transpose(draft, x, {1, 0, 2});
    const Heads heads = someHeads(draft);
    const int channels = heads.count * heads.size, length = x.size(1);
    std::vector<Value> parts =
        split(draft, linear(draft, lengthFirst, 3 * channels), 2, {channels, channels, channels});
    for (Value& part : parts)
        part = reshape(draft, part, {length, -1, heads.size});
    const Value queries = transpose(draft, parts[0], {1, 0, 2}), keys = transpose(draft, parts[1], {1, 2, 0});
    const Value attended = attend(draft, queries, keys, transpose(draft, parts[2], {1, 0, 2}));
    const Value rows = linear(draft, reshape(draft, transpose(draft, attended, {1, 0, 2}), {-1, channels}), x.size(2));
    return add(draft, x, transpose(draft, reshape(draft, rows, lengthFirst.shape), {1, 0, 2}));
}

/// One head, with no layers: a tensor may be several of the operands, and the queries may be constants.
Value bareAttention(Draft& draft, const Value& input)
{
    Value x = asTokens(draft, input);
    if (draft.random.oneIn(4))
        x = reshape(draft, x, {-1, x.size(2)});
    const Value queries = draft.random.oneIn(3)
                              ? draft.weights(draft.random.floats({draft.random.between(1, 9), x.size(-1)}))
                              : draft.relativeOf(x, x.rank() - 2);
    const Value keys = transpose(draft, x, x.rank() == 2 ? std::vector{1, 0} : std::vector{0, 2, 1});
    return attend(draft, queries, keys, draft.relativeOf(x, x.rank() - 1));
}

/// Ultralytics': on a map, with the pixels last, keys smaller than values, and the last product transposed.
Value mapAttention(Draft& draft, const Value& input)
{
    const Value x = asMap(draft, input);
    const Heads heads = someHeads(draft);
    const int keySize = (heads.size + 1) / 2, channels = heads.count * heads.size;
    const Value all = reshape(draft, convolve(draft, x, channels + 2 * heads.count * keySize),
                              {x.size(0), heads.count, 2 * keySize + heads.size, -1});
    const std::vector<Value> parts = split(draft, all, 2, {keySize, keySize, heads.size});
    Draft::require(all.size(3) < 200);
    const Value scores = draft.random.oneIn(4)
                             ? draft.apply(MatMul{true}, {parts[0], parts[1]})
                             : draft.apply(MatMul{}, {transpose(draft, parts[0], {0, 1, 3, 2}), parts[1]});
    const Value shares = softmax(draft, scaled(draft, scores, 2 / std::sqrt(static_cast<float>(keySize))),
                                 draft.random.oneIn(6) ? 2 : 3);
    const Value turned = draft.random.oneIn(6) ? shares : transpose(draft, shares, {0, 1, 3, 2});
    const Shape shape = with(x.shape, 1, channels);
    const Value attended = reshape(draft, draft.apply(MatMul{}, {parts[2], turned}), shape);
    const Value positions = convolve(draft, reshape(draft, parts[2], shape), channels, 3, 1, channels);
    return add(draft, x, convolve(draft, add(draft, attended, positions), x.size(1)));
}

/// Swin's: the map is padded to whole windows and rolled, and each window attends to itself.
Value windowAttention(Draft& draft, const Value& input)
{
    const Value x = transpose(draft, asMap(draft, input), {0, 2, 3, 1});
    const int side = draft.random.pick<int>({2, 3, 4, 7}), shift = draft.random.oneIn(2) ? side / 2 : 0;
    const int batch = x.size(0), down = (x.size(1) + side - 1) / side, across = (x.size(2) + side - 1) / side;
    Value y = draft.random.oneIn(2) ? layerNorm(draft, x, 3) : x;
    y = draft.apply(Pad{}, {y, draft.list({0, 0, 0, 0, 0, down * side - x.size(1), across * side - x.size(2), 0})});
    if (shift > 0)
        y = roll(draft, roll(draft, y, 1, -shift), 2, -shift);
    y = transpose(draft, reshape(draft, y, {batch, down, side, across, side, -1}), {0, 1, 3, 2, 4, 5});
    y = selfAttention(draft, reshape(draft, y, {batch * down * across, side * side, -1}));
    y = transpose(draft, reshape(draft, y, {batch, down, across, side, side, -1}), {0, 1, 3, 2, 4, 5});
    y = reshape(draft, y, {batch, down * side, across * side, -1});
    if (shift > 0)
        y = roll(draft, roll(draft, y, 1, shift), 2, shift);
    y = slice(draft, slice(draft, y, 1, 0, x.size(1)), 2, 0, x.size(2));
    return transpose(draft, y.shape == x.shape ? add(draft, x, y) : y, {0, 3, 1, 2});
}

} // namespace

std::vector<Block> attentionBlocks()
{
    return {{"stackedAttention", stackedAttention},   {"separateAttention", separateAttention},
            {"separateAttention", separateAttention}, {"lengthFirstAttention", lengthFirstAttention},
            {"bareAttention", bareAttention},         {"mapAttention", mapAttention},
            {"windowAttention", windowAttention}};
}

} // namespace cv::oclnet::test::random_graphs
