// Attention and rotary embeddings, spelled out as exporters spell them.
#include "base/error.hpp"
#include "graph/lower/rules.hpp"

#include <cmath>
#include <limits>

namespace cv::oclnet::graph {

namespace {

constexpr float unseen = -std::numeric_limits<float>::infinity();

enum Input : size_t
{
    Queries,
    Keys,
    Values,
    Mask,
    EarlierKeys,
    EarlierValues,
    ValidKeys
};

/// (batch, heads, tokens, size)
ValueId byHead(ScheduleBuilder& builder, ValueId x, int heads)
{
    const Shape& shape = builder.shape(x);
    if (builder.size(x) == 0 || (shape.size() != 4 && (shape.size() != 3 || heads < 1 || shape[2] % heads != 0)))
        fail("cannot split a tensor of ", toString(shape), " into ", heads, " heads");
    if (shape.size() == 4)
        return x;
    return builder.transpose(builder.reshape(x, {shape[0], shape[1], heads, shape[2] / heads}), {0, 2, 1, 3});
}

/// Undoes byHead() on the result for `input`.
ValueId withHeadsOf(ScheduleBuilder& builder, ValueId input, ValueId result)
{
    const Shape& shape = builder.shape(result);
    if (builder.rank(input) == 4)
        return result;
    return builder.reshape(builder.transpose(result, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

/// Repeats each head of keys or values for the heads of queries that share it.
ValueId withHeads(ScheduleBuilder& builder, ValueId x, int heads)
{
    const Shape& shape = builder.shape(x);
    if (heads % shape[1] != 0)
        fail(heads, " heads of queries cannot share ", shape[1], " heads of keys or values");
    if (heads == shape[1])
        return x;
    const ValueId repeated = builder.broadcast(builder.reshape(x, {shape[0], shape[1], 1, shape[2], shape[3]}),
                                               {shape[0], shape[1], heads / shape[1], shape[2], shape[3]});
    return builder.reshape(repeated, {shape[0], heads, shape[2], shape[3]});
}

/// All that is added to scores of `shape`, or noValue. `earlier` keys come before the first query's own.
ValueId biasOf(const Attention& op, ScheduleBuilder& builder, const NodeInputs& in, const Shape& shape, int earlier)
{
    const int queries = shape[2], keys = shape[3];
    ValueId bias = noValue;
    const auto add = [&](ValueId term) { bias = bias == noValue ? term : builder.binary(BinaryKind::Add, bias, term); };
    const auto hideUnless = [&](ValueId seen) {
        return builder.binary(BinaryKind::KeepUnless, builder.scalar(unseen), seen);
    };

    if (in.has(Mask))
    {
        const ValueId mask = builder.type(in[Mask]) == DataType::Int ? hideUnless(in[Mask]) : in[Mask];
        const int missing = builder.rank(mask) == 0 ? 0 : keys - builder.shape(mask).back();
        add(missing <= 0 ? mask
                         : lowerAs(Pad{}, builder,
                                   {mask, integerList(builder, {0, missing}), builder.scalar(unseen),
                                    integerList(builder, {-1})}));
    }
    const ValueId key = ramp(builder, 0, 1, {keys});
    ValueId query = ramp(builder, in.has(ValidKeys) ? -queries : earlier, 1, {queries, 1});
    if (in.has(ValidKeys))
    {
        const ValueId valid = builder.reshape(in.indices(ValidKeys), {shape[0], 1, 1, 1});
        add(hideUnless(builder.binary(BinaryKind::Less, key, valid)));
        query = builder.binary(BinaryKind::Add, query, valid);
    }
    const auto hideBeyond = [&](ValueId from, ValueId to, int reach) {
        if (reach >= 0)
            add(hideUnless(builder.binary(BinaryKind::LessOrEqual, to,
                                          builder.binary(BinaryKind::Add, from, integerList(builder, {reach})))));
    };
    hideBeyond(key, query, op.before);
    hideBeyond(query, key, op.after);
    if (bias != noValue && broadcastShape(builder.shape(bias), shape) != shape)
        fail("a mask of ", toString(builder.shape(bias)), " does not suit scores of ", toString(shape));
    return bias;
}

/// The weights with zeros for each query that sees no key. No step, if it is known that there is none.
ValueId withoutBlindQueries(ScheduleBuilder& builder, ValueId weights, ValueId bias)
{
    const ValueId best = builder.reduce(ReduceKind::Max, builder.withRank(bias, 4), 3, 4);
    const ValueId blind = builder.binary(BinaryKind::Equal, best, builder.scalar(unseen));
    if (builder.constant(blind))
        if (const Tensor& any = builder.constant(builder.reduce(ReduceKind::Max, blind, 0, 4));
            any && any.ints()[0] == 0)
            return weights;
    return builder.binary(BinaryKind::KeepUnless, weights, blind);
}

} // namespace

Results lower(const Attention& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3, 4);
    if (in.has(EarlierKeys) != in.has(EarlierValues) || (in.has(EarlierKeys) && in.has(ValidKeys)))
        fail("earlier keys need earlier values, and cannot go with a number of valid keys");
    const ValueId queries = byHead(builder, in.real(Queries), op.queryHeads);
    const ValueId ownKeys = byHead(builder, in.real(Keys), op.keyHeads);
    ValueId keys = ownKeys, values = byHead(builder, in.real(Values), op.keyHeads);
    if (in.has(EarlierKeys))
    {
        keys = lowerAs(Concat{2}, builder, {in.real(EarlierKeys), keys});
        values = lowerAs(Concat{2}, builder, {in.real(EarlierValues), values});
    }

    const int heads = builder.shape(queries)[1];
    const float scale = op.scale != 0 ? op.scale : 1 / std::sqrt(static_cast<float>(builder.shape(queries)[3]));
    const ValueId product =
        lowerAs(MatMul{false, true}, builder,
                {builder.unary(queries, {UnaryKind::Affine, scale}), withHeads(builder, keys, heads)});
    ValueId capped = product;
    if (op.cap > 0)
    {
        const ValueId squashed =
            builder.unary(builder.unary(product, {UnaryKind::Affine, 1 / op.cap}), {UnaryKind::Tanh});
        capped = builder.unary(squashed, {UnaryKind::Affine, op.cap});
    }
    const ValueId bias =
        biasOf(op, builder, in, builder.shape(product), builder.shape(keys)[2] - builder.shape(ownKeys)[2]);
    const ValueId masked = bias == noValue ? capped : builder.binary(BinaryKind::Add, capped, bias);
    ValueId weights = lowerAs(Softmax{-1}, builder, {masked});
    if (bias != noValue)
        weights = withoutBlindQueries(builder, weights, bias);

    const ValueId result = lowerAs(MatMul{}, builder, {weights, withHeads(builder, values, heads)});
    const ValueId stages[] = {product, capped, masked, weights};
    return {withHeadsOf(builder, in[Queries], result), keys, values, stages[static_cast<int>(op.shownScores)]};
}

Results lower(const RotaryEmbedding& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3, 1);
    const ValueId x = byHead(builder, in.real(0), op.heads);
    const Shape& shape = builder.shape(x);
    const int turned = op.turned != 0 ? op.turned : shape[3], pairs = turned / 2;
    if (turned < 2 || turned > shape[3] || turned % 2 != 0)
        fail("cannot turn ", turned, " of a head's ", shape[3], " values in pairs");
    const auto table = [&](size_t index) {
        const ValueId rows = in.has(3) ? lowerAs(Gather{0}, builder, {in.real(index), in[3]}) : in.real(index);
        const Shape& own = builder.shape(rows);
        if (own.size() != 3 || (own[0] != shape[0] && own[0] != 1) || own[1] != shape[2] || own[2] != pairs)
            fail("angles of ", toString(own), " do not suit ", pairs, " pairs in a tensor of ",
                 toString(builder.shape(in[0])));
        return builder.reshape(rows, {own[0], 1, own[1], pairs});
    };
    const ValueId cosines = table(1), sines = table(2);

    const int step = op.interleaved ? 2 : 1;
    const ValueId a = builder.slice(x, 3, 0, pairs, step),
                  b = builder.slice(x, 3, op.interleaved ? 1 : pairs, pairs, step);
    const auto part = [&](BinaryKind join, ValueId ofA, ValueId ofB) {
        const ValueId first = builder.binary(BinaryKind::Mul, a, ofA);
        const ValueId both = builder.binary(join, first, builder.binary(BinaryKind::Mul, b, ofB));
        return builder.reshape(both, {shape[0], shape[1], shape[2], pairs, 1});
    };
    const ValueId joined = builder.concat(
        {part(BinaryKind::Sub, cosines, sines), part(BinaryKind::Add, sines, cosines)}, op.interleaved ? 4 : 3);
    const ValueId result = builder.concat({builder.reshape(joined, {shape[0], shape[1], shape[2], turned}),
                                           builder.slice(x, 3, turned, shape[3] - turned)},
                                          3);
    return {withHeadsOf(builder, in[0], result)};
}

} // namespace cv::oclnet::graph
