// The operations that go by indices, and running sums and products.
#include "ops/seeds.hpp"

#include <numeric>

namespace cv::oclnet::test {
namespace {

using namespace graph;

/// As an input or, for one seed in three, as a constant.
ValueId operand(Case& result, Random& random, const Tensor& tensor)
{
    return random.oneIn(3) ? result.constant(tensor) : result.input(tensor);
}

int wrapped(double index, int size)
{
    return (static_cast<int>(index) + size) % size;
}

size_t offsetOf(const Shape& shape, const Index& index)
{
    const std::vector<int> strides = denseStrides(shape);
    return std::inner_product(index.begin(), index.end(), strides.begin(), size_t{0});
}

double joined(ScatterKind kind, double old, double update)
{
    const double results[] = {update, old + update, old * update, std::min(old, update), std::max(old, update)};
    return results[static_cast<int>(kind)];
}

Shape noLargerThan(Random& random, Shape shape)
{
    for (int& size : shape)
        size = random.oneIn(3) ? random.between(1, size) : size;
    return shape;
}

/// Rows of positions on the axes [first, last) of `shape`, some of them counted from the end.
Tensor randomRows(Random& random, Shape rows, const Shape& shape, int first, int last)
{
    std::vector<int64_t> values;
    for (int row = 0; row < elementCount(rows); ++row)
        for (int axis = first; axis < last; ++axis)
            values.push_back(random.between(-shape[axis], shape[axis] - 1));
    rows.push_back(last - first);
    return Tensor::ofInts(rows, values);
}

TEST(KernelGatherElements, ReadsEachElementAtItsOwnIndex)
{
    checkSeeds(16, [](Random& random) {
        const Tensor x = random.quarters(randomShape(random));
        const int axis = random.between(0, rankOf(x.shape()) - 1), size = x.shape()[axis];
        const Tensor indices =
            random.ints(with(noLargerThan(random, x.shape()), axis, random.between(1, 5)), -size, size - 1);
        const Array values = x, at = indices;
        Case result;
        result.expect(result.node(GatherElements{spelled(random, axis, x.shape())},
                                  {operand(result, random, x), operand(result, random, indices)}),
                      Array(at.shape, [&](const Index& i) { return values[with(i, axis, wrapped(at[i], size))]; }));
        result.tolerances = exact;
        return result;
    });
}

TEST(GatherNd, ReadsASliceForEachRowOfIndices)
{
    checkSeeds(16, [](Random& random) {
        const Tensor x = random.quarters(randomShape(random));
        const Shape& shape = x.shape();
        const int first = random.between(0, rankOf(shape) - 1), last = random.between(first + 1, rankOf(shape));
        Shape picked(shape.begin(), shape.begin() + first);
        picked.push_back(random.between(1, 4));
        const Tensor indices = randomRows(random, picked, shape, first, last);
        picked.insert(picked.end(), shape.begin() + last, shape.end());
        const Array values = x, at = indices, answer(picked, [&](const Index&i) {
            Index source(i.begin(), i.begin() + first), row(i.begin(), i.begin() + first + 1);
            row.push_back(0);
            for (int axis = first; axis < last; ++axis, ++row.back())
                source.push_back(wrapped(at[row], shape[axis]));
            source.insert(source.end(), i.begin() + first + 1, i.end());
            return values[source];
        });
        Case result;
        result.expect(result.node(GatherNd{first}, {operand(result, random, x), operand(result, random, indices)}),
                      answer);
        result.tolerances = exact;
        return result;
    });
}

TEST(GatherNd, NeverTakesAnIndexOutOfRangeForAnotherPlace)
{
    const Tensor x = Tensor::ofFloats({2, 2}, {1, 2, 3, 4}), indices = Tensor::ofInts({3, 2}, {0, 2, 1, -3, 1, 0});
    Case computed;
    computed.expect(computed.node(GatherNd{}, {computed.input(x), computed.input(indices)}),
                    Tensor::ofFloats({3}, {NAN, NAN, 3}));
    check(computed);

    Case known;
    known.expect(known.node(GatherNd{}, {known.input(x), known.constant(indices)}), {});
    EXPECT_TRUE(refusedWith([&] { lower(known.graph, known.inputs); }, {"index 2", "out of range"}));
}

TEST(KernelScatterElements, JoinsEachUpdateWithItsElement)
{
    checkSeeds(
        20,
        [](Random& random) {
            const Tensor x = random.quarters(randomShape(random));
            const int axis = random.between(0, rankOf(x.shape()) - 1), size = x.shape()[axis];
            const auto kind = static_cast<ScatterKind>(random.between(0, 4));
            // Which of two updates replaces an element is not defined.
            const Shape shape = with(noLargerThan(random, x.shape()), axis, kind == ScatterKind::Replace ? 1 : 3);
            const Tensor indices = random.ints(shape, -size, size - 1), updates = random.quarters(shape);
            Array answer = x;
            const Array at = indices, news = updates;
            forEachIndex(shape, [&](const Index& i) {
                double& target = answer.values[offsetOf(x.shape(), with(i, axis, wrapped(at[i], size)))];
                target = joined(kind, target, news[i]);
            });
            Case result;
            result.expect(
                result.node(ScatterElements{axis, kind}, {operand(result, random, x), operand(result, random, indices),
                                                          operand(result, random, updates)}),
                answer);
            return result;
        },
        3);
}

TEST(ScatterNd, WritesASliceForEachRowOfIndices)
{
    checkSeeds(16, [](Random& random) {
        const Tensor x = random.quarters(randomShape(random));
        const int last = random.between(1, rankOf(x.shape()));
        const auto kind = static_cast<ScatterKind>(random.between(0, 4));
        Shape shape = {kind == ScatterKind::Replace ? 1 : 4};
        const Tensor indices = randomRows(random, shape, x.shape(), 0, last);
        shape.insert(shape.end(), x.shape().begin() + last, x.shape().end());
        const Tensor updates = random.quarters(shape);
        Array answer = x;
        const Array at = indices, news = updates;
        forEachIndex(shape, [&](const Index& i) {
            Index place(last);
            for (int axis = 0; axis < last; ++axis)
                place[axis] = wrapped(at[{i[0], axis}], x.shape()[axis]);
            place.insert(place.end(), i.begin() + 1, i.end());
            double& target = answer.values[offsetOf(x.shape(), place)];
            target = joined(kind, target, news[i]);
        });
        Case result;
        result.expect(result.node(ScatterNd{kind}, {operand(result, random, x), operand(result, random, indices),
                                                    operand(result, random, updates)}),
                      answer);
        return result;
    });
}

TEST(ScatterNd, TakesNoStepOnConstants)
{
    Case mask;
    mask.expect(mask.node(ScatterNd{},
                          {mask.constant(Tensor::ofFloats({2, 2}, {0, 0, 0, 0})),
                           mask.constant(Tensor::ofInts({1, 2}, {1, -2})), mask.constant(Tensor::ofFloats({1}, {5}))}),
                Tensor::ofFloats({2, 2}, {0, 0, 5, 0}));
    EXPECT_TRUE(lower(mask.graph, {}).steps.empty());
    check(mask, cpuTargets());
}

TEST(FoldWindows, AddsEachTapIntoItsCell)
{
    checkSeeds(8, [](Random& random) {
        const FoldWindows op{{random.between(1, 2), 2}, {1, random.between(1, 2)}, {1, 0, random.between(0, 2), 1}};
        const Shape map = {2, 3, random.between(4, 7), random.between(5, 8)}, window = {2, 3};
        Shape taps = {2, 3, window[0], window[1]};
        for (int axis = 0; axis < 2; ++axis)
            taps.push_back(
                (map[2 + axis] + op.pads[axis] + op.pads[2 + axis] - (window[axis] - 1) * op.dilations[axis] - 1) /
                    op.strides[axis] +
                1);
        const Tensor x = random.quarters(taps);
        const Array values = x;
        Array answer(map, [](const Index&) { return 0; });
        forEachIndex(taps, [&](const Index& i) {
            const int row = i[4] * op.strides[0] + i[2] * op.dilations[0] - op.pads[0];
            const int column = i[5] * op.strides[1] + i[3] * op.dilations[1] - op.pads[1];
            if (row >= 0 && row < map[2] && column >= 0 && column < map[3])
                answer.values[offsetOf(map, {i[0], i[1], row, column})] += values[i];
        });
        return singleNode(op, x.reshaped({2, 18, taps[4] * taps[5]}), answer, {}, {{map[2], map[3]}, window});
    });
}

TEST(KernelCumSum, RunsEitherWayAlongShortAndLongAxes)
{
    checkSeeds(16, [](Random& random) {
        const bool isLong = onSimulator() || random.oneIn(3);
        const Tensor x = random.quarters(isLong ? Shape{random.between(256, 300), 2} : randomShape(random));
        const int axis = isLong ? 0 : random.between(0, rankOf(x.shape()) - 1);
        const CumSum op{random.oneIn(2), random.oneIn(2)};
        const Array values = x, answer(x.shape(), [&](const Index&i) {
            double sum = 0;
            for (int k = 0; k < x.shape()[axis]; ++k)
                if (k == i[axis] ? !op.exclusive : (k > i[axis]) == op.reverse)
                    sum += values[with(i, axis, k)];
            return sum;
        });
        Case result;
        result.expect(result.node(op, {isLong ? result.input(x) : operand(result, random, x), result.list({axis})}),
                      answer);
        return result;
    });
}

TEST(Product, MultipliesAlongAnAxisOfAnyLength)
{
    checkSeeds(8, [](Random& random) {
        const Tensor x = random.floats({3, random.between(1, 13), 2}, 0.5f, 1.5f);
        const Array values = x, answer({3, 2}, [&](const Index&i) {
            double product = 1;
            for (int k = 0; k < x.shape()[1]; ++k)
                product *= values[{i[0], k, i[1]}];
            return product;
        });
        return singleNode(Product{false}, x, answer, {}, {{1}});
    });
}

} // namespace
} // namespace cv::oclnet::test
