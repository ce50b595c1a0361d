// The operations that move values without computing any.
#include "ops/seeds.hpp"

#include <numeric>

namespace cv::oclnet::test {
namespace {

using namespace graph;

Tensor valuesToMove(Random& random, const Shape& shape)
{
    return random.sprinkled(random.floats(shape), {NAN, INFINITY});
}

/// The array of `shape` whose element i is x[source(i)].
Array moved(const Array& x, const Shape& shape, const std::function<Index(Index)>& source)
{
    return Array(shape, [&](const Index& i) { return x[source(i)]; });
}

Array transposed(const Array& x, const std::vector<int>& order)
{
    Shape shape;
    for (const int axis : order)
        shape.push_back(x.shape[axis]);
    return moved(x, shape, [&](const Index& i) {
        Index source(i.size());
        for (size_t axis = 0; axis < i.size(); ++axis)
            source[order[axis]] = i[axis];
        return source;
    });
}

TEST(KernelConcat, JoinsAnyNumberOfInputsAlongAnyAxis)
{
    checkSeeds(
        30,
        [](Random& random) {
            const Shape shape = randomShape(random);
            const int axis = random.oneIn(2) ? std::min(1, rankOf(shape) - 1) : random.between(0, rankOf(shape) - 1);
            Case result;
            std::vector<ValueId> operands;
            std::vector<Array> parts;
            std::vector<std::pair<size_t, int>> sources; // for each position along the axis
            for (int left = random.between(1, 5); left > 0; --left)
            {
                const Tensor part = valuesToMove(random, with(shape, axis, random.between(1, 9)));
                operands.push_back(!operands.empty() && random.oneIn(4) ? result.constant(part) : result.input(part));
                for (int i = 0; i < part.shape()[axis]; ++i)
                    sources.emplace_back(parts.size(), i);
                parts.emplace_back(part);
            }
            const Array answer(with(shape, axis, static_cast<int>(sources.size())), [&](const Index& i) {
                return parts[sources[i[axis]].first][with(i, axis, sources[i[axis]].second)];
            });
            result.expect(result.node(Concat{spelled(random, axis, shape)}, operands), answer);
            result.tolerances = exact;
            return result;
        },
        2);
}

TEST(KernelSplit, CutsIntoGivenOrEqualParts)
{
    checkSeeds(20, [](Random& random) {
        const Shape shape = randomShape(random);
        const int axis = random.between(0, rankOf(shape) - 1);
        const bool equal = random.oneIn(2);
        std::vector<int> sizes(random.between(1, 4), random.between(2, 8));
        for (int& size : sizes)
            size = equal ? size : random.between(1, 9);
        if (equal && sizes.size() > 1)
            sizes.back() -= random.between(0, 1);
        const Tensor x = valuesToMove(random, with(shape, axis, std::accumulate(sizes.begin(), sizes.end(), 0)));

        Case result;
        std::vector<ValueId> operands = {result.input(x)};
        if (!equal)
            operands.push_back(result.list(sizes));
        int first = 0;
        for (const ValueId output : result.node(Split{spelled(random, axis, shape)}, operands, rankOf(sizes)))
        {
            const int size = sizes[result.expected.size()];
            result.expect(output, moved(x, with(shape, axis, size),
                                        [&](const Index& i) { return with(i, axis, first + i[axis]); }));
            first += size;
        }
        result.tolerances = exact;
        return result;
    });
}

TEST(KernelSlice, StepsForwardAndBackwardOnAnyAxes)
{
    checkSeeds(
        30,
        [](Random& random) {
            const Tensor x = valuesToMove(random, randomShape(random));
            Array answer = x;
            std::vector<int> starts, ends, axes, steps;
            for (int axis = rankOf(x.shape()) - 1; axis >= 0; --axis)
            {
                if (random.oneIn(2) && (axis > 0 || !axes.empty()))
                    continue;
                const int size = x.shape()[axis], first = random.between(0, size - 1),
                          step = random.pick<int>({1, 1, 2, 3, -1, -2});
                const int count = random.between(1, (step > 0 ? size - 1 - first : first) / std::abs(step) + 1);
                const int end = first + count * step;
                starts.push_back(random.oneIn(2) ? first : first - size);
                ends.push_back(end < 0 ? INT_MIN : end >= size ? INT_MAX : random.pick<int>({end, end - size}));
                axes.push_back(spelled(random, axis, x.shape()));
                steps.push_back(step);
                answer = moved(answer, with(answer.shape, axis, count),
                               [&](const Index& i) { return with(i, axis, first + i[axis] * step); });
            }
            return singleNode(Slice{}, x, answer, exact, {starts, ends, axes, steps});
        },
        2);
}

TEST(KernelSlice, TakesEverySecondElementUpToTheLast)
{
    Random random(1);
    const Tensor x = valuesToMove(random, {3, 47});
    const Array answer = moved(x, {3, 24}, [](const Index& i) { return with(i, 1, 2 * i[1]); });
    check(singleNode(Slice{}, x, answer, exact, {{0}, {47}, {1}, {2}}));
}

TEST(KernelTranspose, TakesAnyOrderOfAxes)
{
    checkSeeds(
        30,
        [](Random& random) {
            const Tensor x = valuesToMove(random, randomShape(random));
            std::vector<int> order(x.shape().size());
            std::iota(order.rbegin(), order.rend(), 0);
            if (random.oneIn(6))
                return singleNode(Transpose{}, x, transposed(x, order), exact);
            for (int axis = 1; axis < rankOf(order); ++axis)
                std::swap(order[axis], order[random.between(0, axis)]);
            return singleNode(Transpose{order}, x, transposed(x, order), exact);
        },
        2);
}

/// The position that a padded one reads, or -1.
int padSource(PadMode mode, int position, int size)
{
    while (position < 0 || position >= size)
    {
        if (mode == PadMode::Constant)
            return -1;
        if (mode == PadMode::Edge || size == 1)
            return std::clamp(position, 0, size - 1);
        if (mode == PadMode::Wrap)
            position += position < 0 ? size : -size;
        else
            position = position < 0 ? -position : 2 * (size - 1) - position;
    }
    return position;
}

TEST(KernelPad, FillsReflectsRepeatsOrWrapsOnAnyAxes)
{
    checkSeeds(
        40,
        [](Random& random) {
            const Tensor x = valuesToMove(random, randomShape(random));
            const Pad op{random.pick<PadMode>({PadMode::Constant, PadMode::Reflect, PadMode::Edge, PadMode::Wrap})};
            const float fill = 2.5f;
            const int rank = rankOf(x.shape());
            std::vector<int> pads(2 * rank);
            Array answer = x;
            for (int axis = 0; axis < rank; ++axis)
            {
                const int size = x.shape()[axis], least = op.mode == PadMode::Constant && size > 2 ? -1 : 0;
                if (random.oneIn(2))
                    continue;
                const int before = pads[axis] = random.between(least, 3),
                          after = pads[rank + axis] = random.between(least, 3);
                answer = Array(with(answer.shape, axis, before + size + after), [&](const Index& i) {
                    const int source = padSource(op.mode, i[axis] - before, size);
                    return source < 0 ? fill : answer[with(i, axis, source)];
                });
            }
            Case result;
            result.expect(
                result.node(op, {result.input(x), result.list(pads), result.constant(Tensor::ofFloats({}, {fill}))}),
                answer);
            result.tolerances = exact;
            return result;
        },
        2);
}

TEST(KernelReshape, KeepsTheRowMajorOrderThroughEachChangeOfShape)
{
    checkSeeds(12, [](Random& random) {
        const Tensor x = valuesToMove(random, randomMap(random));
        const int n = x.shape()[0], c = x.shape()[1], h = x.shape()[2], w = x.shape()[3];
        Case result;
        // With a step on both sides, so that the tensors are in the back end's own layout.
        const Unary negate{UnaryKind::Affine, -1, 0};
        const ValueId negated = result.node(negate, {result.input(x)});
        const auto expect = [&](ValueId value, const Shape& shape) {
            result.expect(result.node(negate, {value}), reshaped(x, shape));
        };
        expect(result.node(Reshape{}, {negated, result.list({0, w, -1, h})}), {n, w, c, h});
        expect(result.node(Flatten{}, {negated}), {n, c * h * w});
        expect(result.node(Flatten{0, 1}, {negated}), {n * c, h, w});
        const ValueId widened = result.node(Unsqueeze{}, {negated, result.list({1, -1})});
        expect(widened, {n, 1, c, h, w, 1});
        expect(result.node(Squeeze{}, {widened, result.list({1})}), {n, c, h, w, 1});
        result.tolerances = exact;
        return result;
    });
}

TEST(Expand, RepeatsAxesOfSizeOne)
{
    checkSeeds(12, [](Random& random) {
        const Shape shape = randomShape(random);
        Shape own(shape.begin() + random.between(0, rankOf(shape) - 1), shape.end());
        for (int& size : own)
            size = random.oneIn(2) ? 1 : size;
        const Tensor x = random.floats(own);
        return singleNode(Expand{}, x, moved(x, shape, [](Index i) { return i; }), exact, {shape});
    });
}

TEST(Tile, RepeatsWholeAxes)
{
    checkSeeds(12, [](Random& random) {
        const Tensor x = valuesToMove(random, randomShape(random));
        Array answer = x;
        std::vector<int> repeats;
        for (int axis = 0; axis < rankOf(x.shape()); ++axis)
        {
            const int size = x.shape()[axis];
            repeats.push_back(random.pick<int>({1, 1, 2, 3}));
            answer = moved(answer, with(answer.shape, axis, size * repeats.back()),
                           [&](const Index& i) { return with(i, axis, i[axis] % size); });
        }
        return singleNode(Tile{}, x, answer, exact, {repeats});
    });
}

TEST(KernelGather, TakesIndicesOfAnyShapeFromEitherEnd)
{
    checkSeeds(20, [](Random& random) {
        const Tensor x = valuesToMove(random, randomShape(random));
        const int axis = random.between(0, rankOf(x.shape()) - 1), size = x.shape()[axis];
        const Tensor indices = random.ints(random.pick<Shape>({{1}, {5}, {2, 3}}), -size, size - 1);
        const Array answer = moved(x, with(x.shape(), axis, indices.size()), [&](const Index& i) {
            return with(i, axis, static_cast<int>(indices.ints()[i[axis]] + size) % size);
        });
        Shape shape = x.shape();
        shape.insert(shape.erase(shape.begin() + axis), indices.shape().begin(), indices.shape().end());

        Case result;
        const Gather op{spelled(random, axis, x.shape())};
        result.expect(
            result.node(op, {result.input(x), random.oneIn(3) ? result.constant(indices) : result.input(indices)}),
            reshaped(answer, shape));
        result.tolerances = exact;
        return result;
    });
}

TEST(KernelGather, GivesNanForAnIndexOutOfRange)
{
    Case outside;
    const ValueId x = outside.input(Tensor::ofFloats({3}, {1, 2, 3}));
    outside.expect(outside.node(Gather{}, {x, outside.input(Tensor::ofInts({3, -4, 2, INT_MAX, INT_MIN}))}),
                   Tensor::ofFloats({5}, {NAN, NAN, 3, NAN, NAN}));
    check(outside);
}

TEST(KernelDepthToSpace, MovesChannelsIntoBlocksAndBack)
{
    checkSeeds(12, [](Random& random) {
        const DepthToSpace op{random.between(1, onSimulator() ? 2 : 3), random.oneIn(2)};
        const int n = random.between(1, 2), c = random.between(1, 9), h = random.between(1, 5),
                  w = random.between(1, 5), b = op.block;
        const Tensor x = valuesToMove(random, {n, c * b * b, h, w});
        const Array blocks = op.channelsOutermost ? transposed(x.reshaped({n, c, b, b, h, w}), {0, 1, 4, 2, 5, 3})
                                                  : transposed(x.reshaped({n, b, b, c, h, w}), {0, 3, 4, 1, 5, 2});
        Case result = singleNode(op, x, reshaped(blocks, {n, c, h * b, w * b}), exact);
        result.expect(result.node(SpaceToDepth{b}, {result.graph.outputs[0].value}),
                      reshaped(transposed(blocks, {0, 3, 5, 1, 2, 4}), x.shape()));
        return result;
    });
}

TEST(ShapeArithmetic, GivesSizesAndRangesAsIntegers)
{
    Random random(1);
    Case sizes;
    const ValueId x = sizes.input(random.floats({2, 7, 3, 5}));
    sizes.expect(sizes.node(ShapeOf{1, -1}, {x}), Tensor::ofInts({7, 3}));
    const ValueId channels = sizes.node(Squeeze{}, {sizes.node(ShapeOf{1, 2}, {x})});
    const auto scalar = [&](int value) { return sizes.constant(Tensor::ofInts({}, {value})); };
    sizes.expect(sizes.node(graph::Range{}, {channels, scalar(-1), scalar(-3)}), Tensor::ofInts({7, 4, 1}));
    check(sizes);
}

TEST(KernelOutputs, MayBeInputsConstantsOrTheSameValueTwice)
{
    Random random(1);
    const Tensor x = random.floats({1, 3, 2, 5}), known = random.floats({2, 3});
    const Unary abs{UnaryKind::Abs};
    Case outputs;
    const ValueId input = outputs.input(x), computed = outputs.node(abs, {input});
    outputs.expect(input, x);
    outputs.expect(outputs.constant(known), known);
    outputs.expect(computed, reference::unary(abs, x));
    outputs.expect(computed, reference::unary(abs, x));
    outputs.tolerances = exact;
    check(outputs);
}

} // namespace
} // namespace cv::oclnet::test
