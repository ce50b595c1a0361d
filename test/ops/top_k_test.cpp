#include "ops/seeds.hpp"
#include "support/device.hpp"

#include <numeric>

namespace cv::oclnet::test {
namespace {

using namespace graph;

std::vector<int> bestFirst(const TopK& op, const std::vector<double>& line)
{
    std::vector<int> order(line.size());
    std::iota(order.begin(), order.end(), 0);
    if (op.preferLast)
        std::reverse(order.begin(), order.end());
    const auto rank = [&](int i) { return std::make_pair(std::isnan(line[i]), std::isnan(line[i]) ? 0 : line[i]); };
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return op.largest ? rank(a) > rank(b) : rank(a) < rank(b); });
    return order;
}

/// Adds a TopK of `x`, whose values are `content`, and expects both of its outputs exactly.
void expectTopK(Case& made, const TopK& op, ValueId x, const Array& content, int k)
{
    const int axis = op.axis < 0 ? op.axis + rankOf(content.shape) : op.axis;
    std::map<Index, std::vector<int>> orders;
    forEachIndex(with(content.shape, axis, 1), [&](const Index& start) {
        std::vector<double> line(content.shape[axis]);
        Index index = start;
        for (; index[axis] < content.shape[axis]; ++index[axis])
            line[index[axis]] = content[index];
        orders[start] = bestFirst(op, line);
    });
    const Array positions(with(content.shape, axis, k),
                          [&](const Index& i) { return orders[with(i, axis, 0)][i[axis]]; });

    const std::vector<ValueId> outputs = made.node(op, {x, made.list({k})}, 2);
    made.expect(outputs[0],
                Array(positions.shape, [&](const Index& i) { return content[with(i, axis, int(positions[i]))]; }));
    made.expect(outputs[1], positions);
    made.tolerances = {0, 0};
    made.description += text(" k = ", k);
}

Case topKCase(const TopK& op, const Tensor& x, int k)
{
    Case made;
    expectTopK(made, op, made.input(x), x, k);
    return made;
}

Tensor lineOf(int length, const std::function<int(int)>& valueAt)
{
    std::vector<float> values(length);
    for (int i = 0; i < length; ++i)
        values[i] = static_cast<float>(valueAt(i));
    return Tensor::ofFloats({length}, values);
}

TEST(KernelTopK, OrdersTiesByPositionAndNanAsTheLargest)
{
    checkSeeds(24, [](Random& random) {
        const Tensor x = random.sprinkled(random.quarters(randomShape(random)), {NAN, NAN, INFINITY, -INFINITY, -0.f});
        const int axis = random.between(0, rankOf(x.shape()) - 1), k = random.between(1, x.shape()[axis]);
        return topKCase({spelled(random, axis, x.shape()), random.oneIn(2), random.oneIn(2)}, x, k);
    });
}

TEST(KernelTopK, SelectsFromALineThatTakesAWorkGroup)
{
    check(topKCase({}, Random(1).floats({700}), 5));
}

TEST(KernelTopK, MergesTheRunsOfALongLine)
{
    const std::vector<TestTarget> targets = allTargets();
    check(topKCase({}, Random(1).floats({2100}), 1030), onSimulator() ? std::vector{targets.back()} : targets);
}

TEST(TopK, IsRightOnBothSidesOfEachLimitOfItsKernels)
{
    Random random(2);
    for (const int length : {32, 33, 256, 257, 1025, 2048, 2049, 8400, 32768, 32769, 100000})
        for (const int k : {1, 32, 33, 300, 1024, 1025, 5000, length})
        {
            if (k > length || HasFailure())
                continue;
            const Shape shape = length > 10000 ? Shape{1, length, random.between(1, 2)} : Shape{2, length, 2};
            const Tensor x = random.oneIn(2) ? random.quarters(shape, 50) : random.floats(shape);
            check(topKCase({1, random.oneIn(2), random.oneIn(2)}, random.sprinkled(x, {NAN, -NAN, -INFINITY}), k));
        }
}

TEST(TopK, IsRightForValuesInAnyOrder)
{
    const std::vector<std::function<int(int)>> orders = {
        [](int i) { return i; }, [](int i) { return -i; }, [](int) { return 7; },
        // The best are all in a few of the piles that a work-group deals them to, so its first bound is far too low.
        [](int i) { return i % 256 < 60 ? 50000 + i : i % 7; }, [](int i) { return i % 256; }};
    for (const auto& order : orders)
        for (const int k : {5, 300, 1024})
            check(topKCase({}, lineOf(40000, order), k));
}

TEST(TopK, KeepsANanAtTheStartAmongTheSmallest)
{
    check(topKCase({0, false, true}, Tensor::ofFloats({2}, {NAN, 1}), 2));
}

TEST(TopK, TakesManyShortLinesAndMapsThatAreHalf)
{
    const Tensor x = Random(3).quarters({1, 40, 20, 21});
    for (const auto& [axis, k] : {std::pair{1, 1}, {1, 7}, {1, 36}, {3, 2}})
    {
        Case made;
        const Tensor ones = Tensor::ofFloats({40, 1, 1, 1}, std::vector<float>(40, 1));
        expectTopK(made, {axis}, made.node(Conv{{}, 40}, {made.input(x), made.constant(ones)}), x, k);
        check(made);
    }
}

TEST(TopK, OfADetectorIsOneLaunchAndASortAFew)
{
    SKIP_WITHOUT_OPENCL();
    const auto launchesFor = [](int length, int k, opencl::KernelStyle style) {
        const Case made = topKCase({}, Random(1).floats({1, length}), k);
        const auto plan =
            opencl::Engine(runtime::Device::current()).compile(lower(made.graph, made.inputs), {false, style});
        const std::vector<StepProfile>& launches = plan->summary().launches;
        return std::count_if(launches.begin(), launches.end(), [](const auto& one) { return one.layer == "node0"; });
    };
    for (const auto style : {opencl::KernelStyle::Cpu, opencl::KernelStyle::Gpu})
    {
        EXPECT_EQ(launchesFor(24000, 300, style), 1);
        EXPECT_EQ(launchesFor(21843, 5, style), 1);
        EXPECT_LE(launchesFor(100000, 100000, style), 8);
    }
}

} // namespace
} // namespace cv::oclnet::test
