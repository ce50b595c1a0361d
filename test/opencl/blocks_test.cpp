// The blocks of today's networks: which launches they take, and that those compute what the graph without rewrites
// does.
#include "block_graph.hpp"
#include "support/candidates.hpp"
#include "support/device.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;
using opencl::KernelStyle;

class Blocks : public testing::Test, public BlockGraph
{
protected:
    /// The kernels that a GPU launches for `result`, after those of map(). Checks the result on every target.
    std::string launchesFor(ValueId result)
    {
        expectAsUnfused({result});
        check(*this);

        const Schedule schedule = lower(graph, inputs);
        const opencl::Planner planner =
            opencl::Engine(runtime::Device::current()).plannerFor(schedule, {true, KernelStyle::Gpu});
        const auto unsplit = [](const opencl::Fusion&, const std::vector<opencl::Candidate>& all) {
            return *std::find_if(all.begin(), all.end(),
                                 [](const auto& one) { return one.name.find("split") == std::string::npos; });
        };
        std::string names;
        for (const opencl::Launch& launch : planner.draw(unsplit).launches)
            names += launch.kernel + ' ';
        const std::string start = "copy convolve ";
        EXPECT_EQ(names.substr(0, start.size()), start);
        return names.substr(start.size(), names.size() - start.size() - 1);
    }
};

using KernelBlocks = Blocks;

TEST_F(Blocks, ATransformerBlockTakesSevenLaunches)
{
    ValueId x = transpose(reshape(map(5), {2, 16, 25}), {0, 2, 1});
    x = add(x, attention(layerNorm(x, 16), 2, 25));
    x = add(x, linear(unary(UnaryKind::Gelu, linear(layerNorm(x, 16), 16, 32)), 32, 16));
    EXPECT_EQ(launchesFor(x), "normalizeLines convolve attend convolve normalizeLines convolve convolve");
}

TEST_F(Blocks, ShiftedWindowsTakeNoCopy)
{
    const ValueId x = transpose(map(6), {0, 2, 3, 1});
    ValueId y = roll(roll(layerNorm(x, 16), 1, 1), 2, 1);
    y = reshape(transpose(reshape(y, {2, 2, 3, 2, 3, 16}), {0, 1, 3, 2, 4, 5}), {8, 9, 16});
    y = reshape(transpose(reshape(attention(y, 8, 9), {2, 2, 2, 3, 3, 16}), {0, 1, 3, 2, 4, 5}), {2, 6, 6, 16});
    EXPECT_EQ(launchesFor(add(x, roll(roll(y, 1, 5), 2, 5))), "normalizeLines convolve attend convolve");
}

TEST_F(Blocks, ASplitThatIsJoinedAgainTakesNoCopy)
{
    const std::vector<ValueId> halves = node(Split{1}, {map(4)}, 2);
    const ValueId all = node(Concat{1}, {halves[0], halves[1], add(halves[1], conv(halves[1], 8, 8, 3))});
    EXPECT_EQ(launchesFor(transpose(conv(all, 24, 8), {0, 2, 3, 1})), "convolve convolve");
}

TEST_F(Blocks, AChannelShuffleTakesOneLaunch)
{
    const ValueId x = map(3);
    const auto shuffle = [&](ValueId a, ValueId b, int channels) {
        const ValueId pair = reshape(node(Concat{1}, {a, b}), {2, 2, channels, 3, 3});
        return reshape(transpose(pair, {0, 2, 1, 3, 4}), {2, 2 * channels, 3, 3});
    };
    const std::vector<ValueId> halves = node(Split{1}, {shuffle(conv(x, 16, 10), conv(x, 16, 10), 10)}, 2);
    const ValueId all = shuffle(halves[0], conv(halves[1], 10, 10), 10);
    const ValueId odd = shuffle(conv(all, 20, 7), conv(all, 20, 7), 7);
    EXPECT_EQ(launchesFor(transpose(conv(odd, 14, 8), {0, 2, 3, 1})),
              "convolve convolve elementwise convolve elementwise convolve convolve elementwise convolve");
}

TEST_F(Blocks, BranchesThatAreAddedBecomeOneLayer)
{
    const ValueId x = map(7);
    const auto branch = [&](const Window& window) {
        return node(Conv{window, 2}, {x, constant(random.weights({16, 8, window.kernel.y, window.kernel.x})),
                                      constant(random.floats({16}))});
    };
    const Extent stride = {2, 1}, dilation = {1, 2};
    const ValueId point = branch({{1, 1}, stride}), square = branch({{3, 3}, stride, dilation, {1, 2, 1, 2}});
    const ValueId corner = branch({{2, 2}, stride, dilation, {0, 2, 1, 0}});
    const ValueId between = branch({{1, 3}, stride, {}, {0, 1, 0, 1}}); // its outer taps are not the square's
    const ValueId sum = add(add(add(point, square), corner), between);
    EXPECT_EQ(launchesFor(transpose(sum, {0, 2, 3, 1})), "convolve convolve");
}

TEST_F(Blocks, OnlyThePartOfAStackThatIsReadIsComputed)
{
    const ValueId x = map(4);
    const auto stack = [&] { return node(Concat{1}, {conv(x, 16, 8), conv(x, 16, 8, 3), conv(x, 16, 8, 5)}); };
    const ValueId backwards = node(Slice(), {stack(), list({15}), list({7}), list({1}), list({-1})});
    EXPECT_EQ(launchesFor(add(backwards, slice(stack(), 1, 15, 23))),
              "convolve convolve convolve convolve elementwise");
}

TEST_F(Blocks, ADenseBlockCopiesNoPart)
{
    std::vector<ValueId> parts = {map(4)};
    for (int channels = 16; channels < 40; channels += 8)
    {
        const ValueId scaled = mul(node(Concat{1}, parts), constant(random.floats({channels, 1, 1})));
        parts.push_back(conv(unary(UnaryKind::Relu, scaled), channels, 8));
    }
    EXPECT_EQ(launchesFor(unary(UnaryKind::Relu, node(Concat{1}, parts))),
              "elementwise convolve elementwise convolve elementwise convolve elementwise");
}

TEST_F(Blocks, HeadsOfSeveralSizesAreWrittenIntoOneList)
{
    const ValueId fine = map(4), coarse = node(Pool{PoolKind::Average, {{2, 2}, {2, 2}}}, {fine});
    const auto head = [&](ValueId x) {
        return reshape(node(Concat{1}, {conv(x, 16, 8), conv(x, 16, 16)}), {2, 24, -1});
    };
    EXPECT_EQ(launchesFor(unary(UnaryKind::Sigmoid, node(Concat{2}, {head(fine), head(coarse)}))),
              "pool convolve convolve convolve convolve elementwise");
}

TEST_F(KernelBlocks, SqueezeAndExciteTakesTwoLaunches)
{
    const int channels = onSimulator() ? 11 : 77;
    const ValueId x = conv(map(onSimulator() ? 2 : 19), 16, channels);
    const ValueId hidden = unary(UnaryKind::Swish, conv(node(Pool{PoolKind::Average, {}, {}, true}, {x}), channels, 6));
    const ValueId scaled = mul(x, unary(UnaryKind::Sigmoid, conv(hidden, 6, channels)));
    EXPECT_EQ(launchesFor(unary(UnaryKind::Relu, add(scaled, constant(random.floats({channels, 1, 1}))))),
              "convolve squeeze excite copy");
}

TEST_F(KernelBlocks, OnACpuDeviceTheGatesMayScaleAnotherMap)
{
    const int channels = onSimulator() ? 11 : 53;
    const ValueId x = map(onSimulator() ? 3 : 23), skip = conv(x, 16, channels), y = conv(x, 16, channels, 3);
    const ValueId mean = node(Pool{PoolKind::Average, {}, {}, true}, {add(y, skip)});
    const ValueId gates =
        unary(UnaryKind::Sigmoid, conv(unary(UnaryKind::Relu, conv(mean, channels, 19)), 19, channels));
    expectAsUnfused({add(mul(skip, gates), y)});
    check(*this);
    // The two linear layers are no products of their own.
    EXPECT_EQ(problemsOf(lower(graph, inputs), {false, KernelStyle::Cpu}).size(), 3U);
}

TEST_F(KernelBlocks, ALayerReadsEverySecondChannelOrFromAnyChannelOn)
{
    const ValueId x = conv(map(5), 16, 22);
    const ValueId odd = node(Slice(), {x, list({1}), list({22}), list({1}), list({2})});
    expectAsUnfused({conv(odd, 11, 9), conv(slice(x, 1, 3, 16), 13, 9, 3)});
    check(*this);
}

TEST_F(Blocks, ADiamondAndItsOperandsGoIntoTheProduct)
{
    const ValueId x = map(4), y = conv(x, 16, 16);
    const ValueId gated = mul(y, unary(UnaryKind::Sigmoid, mul(y, constant(random.floats({4, 4})))));
    EXPECT_EQ(launchesFor(transpose(add(gated, x), {0, 2, 3, 1})), "convolve");
}

TEST_F(Blocks, AResizeTakesTheSumAfterIt)
{
    const ValueId larger = node(Resize{ResizeMode::Linear}, {map(4), constant(Tensor::ofFloats({4}, {1, 1, 2, 2}))});
    EXPECT_EQ(launchesFor(add(larger, constant(random.floats({16, 8, 8})))), "resample");
}

TEST_F(Blocks, ALocalVarianceSurvivesHalfPrecision)
{
    const auto box = [&](ValueId x) {
        return node(Conv{{{3, 3}}, 8}, {x, constant(Tensor::ofFloats({8, 1, 3, 3}, std::vector(72, 1 / 9.f)))});
    };
    // Multiples of 1/256, which half holds exactly, around a mean that is far above their spread.
    std::vector<float> values = random.floats({1, 8, 6, 6}).floats();
    for (float& value : values)
        value = 2 + std::round(8 * value) / 256;
    const ValueId x = input(Tensor::ofFloats({1, 8, 6, 6}, values)), mean = box(x);
    const ValueId variance = node(Binary{BinaryKind::Sub}, {box(mul(x, x)), mul(mean, mean)});
    // The other spelling: sums, each divided by the cells that its window has.
    const auto divided = [&](ValueId of) {
        const ValueId sum = node(Conv{{{3, 3}, {}, {}, {1, 1, 1, 1}}, 8},
                                 {of, constant(Tensor::ofFloats({8, 1, 3, 3}, std::vector(72, 1.f)))});
        std::vector<float> cells(36);
        for (int at = 0; at < 36; ++at)
            cells[at] = (at / 6 % 5 == 0 ? 2.f : 3.f) * (at % 6 % 5 == 0 ? 2.f : 3.f);
        return node(Binary{BinaryKind::Div}, {sum, constant(Tensor::ofFloats({6, 6}, cells))});
    };
    const ValueId other = divided(x), second = node(Binary{BinaryKind::Sub}, {divided(mul(x, x)), mul(other, other)});
    expectAsUnfused({node(Unary{UnaryKind::Affine, 1e3f}, {variance}), node(Unary{UnaryKind::Affine, 1e3f}, {second})});
    tolerances = {1e-2, 1e-2};
    check(*this);
}

TEST_F(Blocks, ALongGroupNormIsReducedInParts)
{
    const ValueId normalised = node(Normalize{1, 4}, {map(onSimulator() ? 3 : 70)});
    const std::string launches =
        launchesFor(unary(UnaryKind::Swish, mul(normalised, constant(random.floats({16, 1, 1})))));
    EXPECT_EQ(launches, "reduce reduce reduce reduce rescale");
}

} // namespace
} // namespace cv::oclnet::test
