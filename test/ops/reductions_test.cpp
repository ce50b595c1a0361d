// The operations that look at a window or along an axis.
#include "ops/seeds.hpp"
#include "support/conv_cases.hpp"

#include <numeric>

namespace cv::oclnet::test {
namespace {

using namespace graph;

Case poolCase(Random& random, PoolKind kind, const std::vector<float>& specialValues = {}, int channels = 0)
{
    const Shape map = randomMap(random);
    // All values are negative, so that padding would win a maximum if it could.
    const Tensor x = random.sprinkled(random.floats(channels ? with(map, 1, channels) : map, -2, -0.1f), specialValues);
    Pool op{kind, randomWindow(random, x.shape()[2], x.shape()[3], 5)};
    if (std::min(x.shape()[2], x.shape()[3]) < 3) // a window must not step over the whole map
        op.window.dilation = {};
    op.countPadding = random.oneIn(2);
    if (random.oneIn(4))
    {
        op.autoPad = random.oneIn(2) ? AutoPad::SameUpper : AutoPad::SameLower;
        op.window.pads = {};
    }
    else
        op.ceil = random.oneIn(2);
    Case result = singleNode(op, x, reference::pool(op, x), kind == PoolKind::Max ? exact : Tolerances{});
    result.description +=
        text(" ", describe(op.window), op.ceil ? " ceil" : "", op.countPadding ? " counting padding" : "");
    return result;
}

TEST(KernelPool, TakesTheLargestCellOfAnyWindow)
{
    checkSeeds(40, [](Random& random) { return poolCase(random, PoolKind::Max); });
}

TEST(KernelPool, AveragesAnyWindowWithOrWithoutItsPadding)
{
    checkSeeds(40, [](Random& random) { return poolCase(random, PoolKind::Average); });
}

TEST(Pool, KeepsNanAndInfinity)
{
    checkSeeds(12, [](Random& random) {
        return poolCase(random, random.oneIn(2) ? PoolKind::Max : PoolKind::Average, {NAN, INFINITY, -INFINITY});
    });
}

TEST(Pool, TakesChannelsThatFillTheWidestVectors)
{
    checkSeeds(8, [](Random& random) {
        return poolCase(random, random.oneIn(3) ? PoolKind::Average : PoolKind::Max, {NAN, -INFINITY}, 32);
    });
}

TEST(KernelPool, CoversAWholeMapWhoseSumOverflowsHalfPrecision)
{
    checkSeeds(
        12,
        [](Random& random) {
            const Tensor x = random.floats(randomMap(random), 5000, 9000);
            const Pool op{random.oneIn(3) ? PoolKind::Max : PoolKind::Average, {}, AutoPad::None, true};
            return singleNode(op, x, reference::pool(op, x));
        },
        2);
}

Array lrn(const Lrn& op, const Array& x)
{
    const bool across = op.region == LrnRegion::AcrossChannels;
    const Shape region = across ? Shape{1, op.size, 1, 1} : Shape{1, 1, op.size, op.size};
    return Array(x.shape, [&](const Index& centre) {
        double sum = 0;
        forEachIndex(region, [&](Index cell) {
            for (int axis = 0; axis < 4; ++axis)
            {
                cell[axis] += centre[axis] - (region[axis] - 1) / 2;
                if (cell[axis] < 0 || cell[axis] >= x.shape[axis])
                    return;
            }
            sum += x[cell] * x[cell];
        });
        return x[centre] * std::pow(op.bias + sum * op.alpha / elementCount(region), -double(op.beta));
    });
}

Case lrnCase(Random& random, LrnRegion region)
{
    // The squares of the large values overflow half precision.
    const float limit = random.oneIn(2) ? 2 : 900;
    const Tensor x = random.floats(randomMap(random), -limit, limit);
    const Lrn op{random.between(1, 6), random.uniform(0.01f, 2), random.pick<float>({0.75f, 0.5f, 0.9f}),
                 random.uniform(0.5f, 2), region};
    return singleNode(op, x, lrn(op, x), {1e-5, 3e-3, 0.01});
}

TEST(KernelLrn, NormalizesAcrossChannels)
{
    checkSeeds(12, [](Random& random) { return lrnCase(random, LrnRegion::AcrossChannels); });
}

TEST(KernelLrn, NormalizesWithinAChannel)
{
    checkSeeds(12, [](Random& random) { return lrnCase(random, LrnRegion::WithinChannel); });
}

/// The values along one axis that share the rest of an index.
std::vector<double> lineThrough(const Array& x, const Index& index, int axis)
{
    std::vector<double> line(x.shape[axis]);
    for (int i = 0; i < x.shape[axis]; ++i)
        line[i] = x[with(index, axis, i)];
    return line;
}

/// Maps each line along the middle axis of x, seen as `view`.
Array mapLines(const Array& x, const Shape& view, const std::function<void(std::vector<double>&)>& map)
{
    Array y = reshaped(x, view);
    forEachIndex(with(view, 1, 1), [&](const Index& i) {
        std::vector<double> line = lineThrough(y, i, 1);
        map(line);
        for (int k = 0; k < view[1]; ++k)
            y.values[(i[0] * view[1] + k) * view[2] + i[2]] = line[k];
    });
    return reshaped(y, x.shape);
}

double sumOf(const std::vector<double>& values)
{
    return std::accumulate(values.begin(), values.end(), 0.);
}

Case softmaxCase(const Softmax& op, const Tensor& x)
{
    const Shape& shape = x.shape();
    const int first = (op.axis + rankOf(shape)) % rankOf(shape), last = op.flatten ? rankOf(shape) : first + 1;
    const Shape view = {elementCount(shape, 0, first), elementCount(shape, first, last), elementCount(shape, last)};
    const Array answer = mapLines(x, view, [&](std::vector<double>& line) {
        double sum = 0;
        for (const double value : line)
            sum += std::exp(value);
        for (double& value : line)
            value = op.log ? value - std::log(sum) : std::exp(value) / sum;
    });
    return singleNode(op, x, answer, {1e-5, 3e-3, op.log ? 1 : 1e-4});
}

TEST(KernelSoftmax, RunsAlongAnyAxis)
{
    checkSeeds(
        30,
        [](Random& random) {
            const Shape shape = randomShape(random);
            const Softmax op{random.between(-rankOf(shape), rankOf(shape) - 1), random.oneIn(3), random.oneIn(3)};
            return softmaxCase(op, random.quarters(shape, 5));
        },
        2);
}

TEST(Softmax, TakesLongRowsOfValuesWhoseExponentialsOverflow)
{
    Random random(1);
    const Tensor x = random.sprinkled(random.quarters({3, 5003}, 400), {-INFINITY, -INFINITY});
    check(softmaxCase({1}, x));
    check(softmaxCase({1}, x.reshaped({5003, 3})));
    check(softmaxCase({0}, x));
    check(softmaxCase({1, false, true}, x));
}

Case normalizeCase(const Normalize& op, const Tensor& x)
{
    const int rows = elementCount(x.shape(), 0, op.axis) * op.groups;
    const Array answer = mapLines(x, {rows, x.size() / rows, 1}, [&](std::vector<double>& line) {
        const double mean = sumOf(line) / line.size();
        double variance = 0;
        for (const double value : line)
            variance += (value - mean) * (value - mean) / line.size();
        for (double& value : line)
            value = (value - mean) / std::sqrt(variance + op.epsilon);
    });
    return singleNode(op, x, answer);
}

TEST(KernelNormalize, CoversInstancesLayersAndGroups)
{
    checkSeeds(
        24,
        [](Random& random) {
            Shape shape = randomShape(random, 2);
            const Normalize op{random.between(1, rankOf(shape) - 1), random.pick<int>({1, 1, 2, 3}),
                               random.pick<float>({1e-3f, 0.1f})};
            shape[op.axis] *= op.groups;
            return normalizeCase(op, random.quarters(shape));
        },
        2);
}

TEST(Normalize, KeepsItsPrecisionWhenTheMeanIsLargeAgainstTheSpread)
{
    Random random(1);
    std::vector<float> values = random.quarters({2, 3, 61, 67}).floats();
    for (float& value : values)
        value += 100;
    check(normalizeCase({}, Tensor::ofFloats({2, 3, 61, 67}, values)));
}

double reduced(ReduceKind kind, const std::vector<double>& values)
{
    if (std::any_of(values.begin(), values.end(), [](double value) { return std::isnan(value); }))
        return NAN;
    switch (kind)
    {
    case ReduceKind::Sum: return sumOf(values);
    case ReduceKind::Mean: return sumOf(values) / values.size();
    case ReduceKind::Max: return *std::max_element(values.begin(), values.end());
    case ReduceKind::Min: return *std::min_element(values.begin(), values.end());
    case ReduceKind::L2: return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.));
    }
    return NAN;
}

Case reduceCase(Random& random, ReduceKind kind, const std::vector<float>& specialValues)
{
    const Tensor x = random.sprinkled(random.floats(randomShape(random)), specialValues);
    const Reduce op{kind, random.oneIn(2)};
    const bool all = random.oneIn(6);
    std::vector<int> axes;
    Shape kept = x.shape(), gone(kept.size(), 1), shape;
    for (int axis = 0, last = rankOf(kept) - 1; axis <= last; ++axis)
    {
        const bool reduces = all || random.oneIn(2) || (axis == last && axes.empty());
        if (reduces)
        {
            axes.push_back(spelled(random, axis, kept));
            std::swap(kept[axis], gone[axis]);
        }
        if (!reduces || op.keepDims)
            shape.push_back(kept[axis]);
    }
    const Array values = x, answer(kept, [&](const Index&outer) {
        std::vector<double> group;
        forEachIndex(gone, [&](Index i) {
            std::transform(i.begin(), i.end(), outer.begin(), i.begin(), std::plus<>());
            group.push_back(values[i]);
        });
        return reduced(kind, group);
    });
    const Tolerances tolerances = {1e-5, 3e-3, kind == ReduceKind::Sum ? std::sqrt(elementCount(gone)) : 1};
    return all ? singleNode(op, x, reshaped(answer, shape), tolerances)
               : singleNode(op, x, reshaped(answer, shape), tolerances, {axes});
}

const std::vector<ReduceKind> reduceKinds = {ReduceKind::Sum, ReduceKind::Mean, ReduceKind::Max, ReduceKind::Min,
                                             ReduceKind::L2};

TEST(KernelReduce, RunsOverAnySetOfAxes)
{
    checkSeeds(
        50, [](Random& random) { return reduceCase(random, random.pick(reduceKinds), {}); }, 2);
}

TEST(Reduce, KeepsNanAndInfinity)
{
    for (const ReduceKind kind : reduceKinds)
        checkSeeds(4, [&](Random& random) { return reduceCase(random, kind, {NAN, INFINITY, -INFINITY}); });
}

TEST(KernelLines, TakeWholeVectorsAlongALineAndAcrossLines)
{
    Random random(1);
    const int length = onSimulator() ? 32 : 304;
    const Tensor x = random.quarters({3, length}, 5), across = random.quarters({length - 5, 32}, 5);
    check(softmaxCase({1}, x));
    check(softmaxCase({0}, across));
    check(normalizeCase({1}, x));
    const Array values = across;
    for (const ReduceKind kind : {ReduceKind::Mean, ReduceKind::Max})
    {
        const Array answer({1, 32}, [&](const Index& i) { return reduced(kind, lineThrough(values, i, 0)); });
        check(singleNode(Reduce{kind, true}, across, answer, {}, {{0}}));
    }
}

} // namespace
} // namespace cv::oclnet::test
