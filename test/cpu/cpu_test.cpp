// What is particular to the CPU path: how it cuts large work into blocks, its own maths, and its memory.
#include "cpu/engine.hpp"
#include "cpu/placement.hpp"
#include "cpu/rows.hpp"
#include "cpu/weight_cache.hpp"
#include "support/conv_cases.hpp"
#include "support/reference.hpp"

#include <thread>

namespace cv::oclnet::test {
namespace {

using namespace graph;

Conv square(int kernel, int stride = 1, int groups = 1, int dilation = 1)
{
    const int pad = kernel / 2 * dilation;
    return {{{kernel, kernel}, {stride, stride}, {dilation, dilation}, {pad, pad, pad, pad}}, groups};
}

/// Checks on several numbers of threads, since the blocks depend on it.
void checkOnThreads(const Case& testCase)
{
    const int threads = getNumThreads();
    for (const int count : {1, 2, 3, 16})
    {
        SCOPED_TRACE(std::to_string(count) + " threads");
        setNumThreads(count);
        check(testCase, cpuTargets());
    }
    setNumThreads(threads);
}

TEST(CpuConv, JoinsTheBlocksOfLargeLayers)
{
    const Unary leaky{UnaryKind::LeakyRelu, 0.1f};
    const std::vector<ConvSpec> specs = {
        {{1, 1100, 7, 7}, 61, square(1), leaky, Residual::BeforeActivation},
        {{2, 130, 9, 11}, 37, square(3), leaky, Residual::AfterActivation},
        {{1, 17, 14, 14}, 101, square(3), leaky, Residual::BeforeActivation},
        {{3, 32, 23, 29}, 16, {{{3, 3}, {}, {}, {0, 2, 1, 0}}}, {}, Residual::None, true},
        {{1, 300, 13, 15}, 49, square(3)},
        {{1, 13, 47, 53}, 19, square(1), leaky},
        {{1, 5, 45, 83}, 11, square(3), leaky},
        {{1, 3, 61, 99}, 9, square(7, 2), leaky},
        {{1, 2, 30, 40}, 7, square(25), leaky},
        {{2, 3, 131, 157}, 3, square(3, 1, 3), leaky, Residual::AfterActivation},
        {{1, 2, 140, 150}, 4, square(5, 2, 2), {}, Residual::None, true},
        {{1, 4, 9, 9}, 4, square(3, 1, 4, 100000), leaky},
        {{8, 40, 3, 3}, 21, {{{3, 3}}}, {}, Residual::BeforeActivation, true},
    };
    Random random(1);
    for (const ConvSpec& spec : specs)
        checkOnThreads(convCase(spec, random));
}

TEST(CpuConv, ClampsOnlyWholeSums)
{
    const Unary relu{UnaryKind::Relu}, clip{UnaryKind::Clip, -0.25f, 0.5f};
    const std::vector<ConvSpec> specs = {
        {{1, 601, 7, 7}, 31, square(1), clip, Residual::AfterActivation},
        {{2, 530, 8, 10}, 29, square(1), relu},
        {{1, 9, 9, 9}, 8, square(1), relu, Residual::BeforeActivation},
        {{1, 70, 13, 13}, 10, square(3, 2), clip},
        {{1, 8, 30, 70}, 1, square(3), clip, Residual::AfterActivation},
        {{2, 5, 20, 35}, 5, square(3, 1, 5), clip, Residual::AfterActivation},
    };
    Random random(1);
    for (const ConvSpec& spec : specs)
        checkOnThreads(convCase(spec, random));
}

/// Its windows end within a vector, and the cells that their masked lanes read are not all finite.
Tensor mapForWindows(Random& random, int channels)
{
    const Shape shape = {random.between(1, 2), channels, random.between(7, 12), random.between(7, 70)};
    return random.sprinkled(random.floats(shape, -2, -1), {NAN, INFINITY});
}

TEST(CpuWindows, KeepNanInTheWindowsThatHoldIt)
{
    Random random(1);
    for (const int kernel : {2, 3, 4, 5, 7})
        for (const int stride : {1, 2, 3})
            for (const int channels : {1, 3, 40})
            {
                Conv conv = square(kernel, stride, channels);
                const auto pad = [&] { return random.between(0, kernel - 1); };
                conv.window.pads = {pad(), pad(), pad(), pad()};
                const Pool pool{PoolKind::Max, conv.window};
                const Tensor x = mapForWindows(random, channels),
                             weights = random.weights({channels, 1, kernel, kernel});
                Case both{describe(conv.window)};
                const ValueId input = both.input(x);
                both.expect(both.node(conv, {input, both.constant(weights)}), reference::conv(conv, x, weights, {}));
                both.expect(both.node(pool, {input}), reference::pool(pool, x));
                check(both, cpuTargets());
            }
}

TEST(CpuMovement, JoinsThePartsOfLargeTensors)
{
    Random random(1);
    for (const Shape& shape : {Shape{3, 37, 301}, Shape{70, 2, 203}, Shape{2, 4001, 3}, Shape{2, 3, 4001}})
    {
        const Tensor input = random.floats(shape);
        const Array x(input);
        Case moved;
        const ValueId value = moved.input(input);
        moved.expect(moved.node(Transpose{{0, 2, 1}}, {value}),
                     Array({shape[0], shape[2], shape[1]}, [&](const Index& i) {
                         return x[{i[0], i[2], i[1]}];
                     }));
        moved.expect(moved.node(Concat{2}, {value, value}),
                     Array({shape[0], shape[1], 2 * shape[2]}, [&](const Index& i) {
                         return x[{i[0], i[1], i[2] % shape[2]}];
                     }));
        checkOnThreads(moved);
    }
}

TEST(CpuPool, JoinsTheBandsOfLargeMaps)
{
    Random random(1);
    const Tensor x = random.floats({1, 3, 133, 150}, -2, -1);
    for (const Pool& op : {Pool{PoolKind::Max, square(3, 2).window}, Pool{PoolKind::Average, square(3).window}})
    {
        Case pooled;
        pooled.expect(pooled.node(op, {pooled.input(x)}), reference::pool(op, x));
        checkOnThreads(pooled);
    }
}

TEST(CpuMath, IsAccurateOverTheWholeRangeOfFloats)
{
    std::vector<float> values;
    for (double x = 1e-44; x<3e38; x *= x> 0.01 && x < 110 ? 1.001 : 1.1)
        values.insert(values.end(), {float(x), -float(x)});
    const Shape shape = {static_cast<int>(values.size())};
    for (const UnaryKind kind : {UnaryKind::Exp, UnaryKind::Log, UnaryKind::Sigmoid, UnaryKind::Tanh, UnaryKind::Mish,
                                 UnaryKind::Swish, UnaryKind::Elu, UnaryKind::Softplus})
    {
        const Unary op{kind, 1, 1};
        std::vector<float> results(values.size());
        cpu::mapRow(op, values.data(), results.data(), shape[0]);
        Array answer = reference::unary(op, Tensor::ofFloats(shape, values));
        for (double& value : answer.values)
            value = value > FLT_MAX ? INFINITY : value;
        EXPECT_TRUE(matches(Tensor::ofFloats(shape, results), answer, {4 * FLT_EPSILON, 1e-29})) << int(kind);
    }
}

Mat rowOf(const Tensor& tensor)
{
    return Mat(tensor.floats(), true).reshape(1, 1);
}

Tensor tensorOf(const Mat& row, const Shape& shape)
{
    return Tensor::ofFloats(shape, {row.begin<float>(), row.end<float>()});
}

testing::AssertionResult runsRight(cpu::Plan& plan, const Case& testCase)
{
    const Array& answer = testCase.expected[0];
    const Mat output(1, elementCount(answer.shape), CV_32F, Scalar(NAN));
    plan.run({rowOf(testCase.inputs[0])}, {output});
    return matches(tensorOf(output, answer.shape), answer, {1e-5});
}

/// A convolution whose result passes through the arena.
Case twoSteps(int side)
{
    Random random(1);
    Case result = convCase({{1, 5, side, side}, 7, square(3)}, random);
    const Pool op{PoolKind::Max, square(3).window};
    result.graph.outputs[0].value = result.node(op, {result.graph.outputs[0].value});
    result.expected[0] = reference::pool(op, result.expected[0]);
    return result;
}

TEST(CpuEngine, WritesAnOutputOverItsInput)
{
    Random random(1);
    const Case conv = convCase({{1, 6, 40, 40}, 6, square(3)}, random);
    const Mat array = rowOf(conv.inputs[0]);
    cpu::Engine().compile(lower(conv.graph, conv.inputs))->run({array}, {array});
    EXPECT_TRUE(matches(tensorOf(array, conv.expected[0].shape), conv.expected[0], {1e-5}));
}

TEST(CpuEngine, RunsAnOlderPlanAfterTheArenaHasGrown)
{
    const Case small = twoSteps(4), large = twoSteps(60);
    cpu::Engine engine;
    const auto older = engine.compile(lower(small.graph, small.inputs));
    EXPECT_TRUE(runsRight(*older, small));
    EXPECT_TRUE(runsRight(*engine.compile(lower(large.graph, large.inputs)), large));
    EXPECT_TRUE(runsRight(*older, small));
}

TEST(CpuEngine, ForksRunSideBySide)
{
    const Case net = twoSteps(30);
    const Schedule schedule = lower(net.graph, net.inputs);
    const cpu::Engine engine;
    std::vector<std::thread> threads(4);
    for (std::thread& thread : threads)
        thread = std::thread([&] {
            const auto plan = engine.fork().compile(schedule);
            for (int i = 0; i < 20; ++i)
                EXPECT_TRUE(runsRight(*plan, net));
        });
    for (std::thread& thread : threads)
        thread.join();
}

TEST(CpuEngine, ProfilesEachStep)
{
    const Case net = twoSteps(10);
    std::vector<StepProfile> profile;
    cpu::Engine().compile(lower(net.graph, net.inputs))->run({rowOf(net.inputs[0])}, {Mat(1, 700, CV_32F)}, &profile);
    ASSERT_EQ(profile.size(), 2u);
    EXPECT_EQ(profile[0].layer, "node0");
    EXPECT_EQ(profile[0].kernel, "conv_gemm");
    EXPECT_EQ(profile[0].flops, 2 * 700 * 5 * 9);
    EXPECT_EQ(profile[1].bytes, 2 * 700 * sizeof(float));
}

TEST(CpuPlacement, ReusesTheMemoryOfDeadValues)
{
    Random random(1);
    Case chain;
    ValueId value = chain.input(random.floats({1, 4, 16, 16}));
    for (int i = 0; i < 10; ++i)
        value = chain.node(Pool{PoolKind::Max, square(3).window}, {value});
    chain.expect(value, {});
    const Schedule schedule = lower(chain.graph, chain.inputs);
    EXPECT_EQ(cpu::placeValues(schedule, std::vector<size_t>(schedule.steps.size())).arenaSize, 2u * 4 * 16 * 16);
}

TEST(CpuPlacement, PutsRunsInsideTheirWhole)
{
    Random random(1);
    const Tensor input = random.floats({1, 4, 3, 5});
    Case net;
    const ValueId x = net.input(input), a = net.node(Unary{UnaryKind::Abs}, {x}),
                  b = net.node(Unary{UnaryKind::Relu}, {x});
    const ValueId inner = net.node(Concat{1}, {a, b, a}),
                  middle = net.node(Slice{}, {inner, net.list({3}), net.list({9}), net.list({1})});
    const auto innerAt = [values = Array(input)](int channel, const Index& i) {
        const double value = values[{0, channel % 4, i[2], i[3]}];
        return channel / 4 == 1 ? std::max(value, 0.) : std::abs(value);
    };
    net.expect(middle, Array({1, 6, 3, 5}, [&](const Index& i) { return innerAt(i[1] + 3, i); }));
    net.expect(net.node(Concat{1}, {inner, middle}),
               Array({1, 18, 3, 5}, [&](const Index& i) { return innerAt(i[1] < 12 ? i[1] : i[1] - 9, i); }));
    check(net, cpuTargets());

    net.graph.outputs.erase(net.graph.outputs.begin());
    const Schedule schedule = lower(net.graph, net.inputs, false);
    EXPECT_EQ(cpu::placeValues(schedule, std::vector<size_t>(schedule.steps.size())).arenaSize, 0U)
        << "all is computed in the caller's array";
}

TEST(CpuWeightCache, PacksOnceForAsLongAsAPlanHoldsTheWeights)
{
    const Tensor weights = Random(1).floats({4, 2, 1, 1});
    cpu::WeightCache cache;
    int packings = 0;
    const auto get = [&](const Tensor& tensor) {
        return cache.get(tensor, cpu::WeightCache::Packing::Panels, 1,
                         [&] { return ++packings, cpu::AlignedFloats(); });
    };
    auto held = get(weights);
    EXPECT_EQ(get(weights), held);
    EXPECT_EQ(packings, 1);
    EXPECT_NE(get(weights.reshaped({2, 4, 1, 1})), held);
    held.reset();
    get(weights);
    EXPECT_EQ(packings, 3);
}

} // namespace
} // namespace cv::oclnet::test
