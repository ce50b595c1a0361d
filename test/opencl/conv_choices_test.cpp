// The selection rules take only some kernels on any one device. These tests force each in turn.
#include "opencl/conv/selection.hpp"
#include "opencl/tensor_core_probe.hpp"
#include "support/conv_cases.hpp"
#include "support/device.hpp"

#include <algorithm>

namespace cv::oclnet::test {
namespace {

using namespace graph;
using opencl::ConvChoice;
using opencl::Family;
using opencl::KernelStyle;
using opencl::PlanOptions;
using opencl::Route;
using prim::Residual;

ConvSpec spec(Shape input, int outChannels, Window window, int groups = 1)
{
    return {std::move(input), outChannels, {window, groups}, {UnaryKind::LeakyRelu, 0.1f}};
}

ConvSpec withResidual(ConvSpec conv, Residual residual)
{
    conv.residual = residual;
    return conv;
}

Window square(int side, int stride = 1)
{
    return {{side, side}, {stride, stride}, {}, {side / 2, side / 2, side / 2, side / 2}};
}

/// Leaves the case without an output, so that more layers can follow.
std::pair<ValueId, Array> takeOutput(Case& conv)
{
    std::pair<ValueId, Array> output(conv.graph.outputs[0].value, conv.expected[0]);
    conv.graph.outputs.clear();
    conv.expected.clear();
    return output;
}

Case pooledCase(const ConvSpec& conv, Random& random)
{
    Case pooled = convCase(conv, random);
    const auto [result, map] = takeOutput(pooled);
    pooled.expect(pooled.node(Pool{PoolKind::Max, {{2, 2}, {2, 2}}}, {result}),
                  Array({map.shape[0], map.shape[1], map.shape[2] / 2, map.shape[3] / 2}, [&map = map](const Index& i) {
                      const auto at = [&](int y, int x) { return map.at(i[0], i[1], 2 * i[2] + y, 2 * i[3] + x); };
                      return std::max({at(0, 0), at(0, 1), at(1, 0), at(1, 1)});
                  }));
    return pooled;
}

class KernelChoices : public testing::TestWithParam<PlanOptions>
{
protected:
    /// The candidates for the case's convolution that take this route, the most promising first.
    static std::vector<ConvChoice> choicesFor(const Case& conv, Route route = Route::Direct)
    {
        std::vector<ConvChoice> choices;
        const auto device = runtime::Device::current();
        const auto problems = opencl::Engine(device).convProblems(lower(conv.graph, conv.inputs), GetParam());
        for (const auto& candidate : convCandidates(problems.at(0), targetFor(*device, GetParam())))
            if (candidate.choice.route == route && candidate.choice.splits == 1)
                choices.push_back(candidate.choice);
        return choices;
    }

    static void checkWith(const Case& conv, const ConvChoice& choice)
    {
        SCOPED_TRACE(choice.name());
        PlanOptions options = GetParam();
        options.chooseConv = [=](const opencl::ConvProblem&, const opencl::Target&) { return choice; };
        check(conv, {openclTarget(options)});
    }

    /// With the smallest tile that takes the route, so that the cases share a program.
    static void checkRoute(const Case& conv, Route route, int splits = 1)
    {
        const std::vector<ConvChoice> choices = choicesFor(conv, route);
        ASSERT_FALSE(choices.empty());
        ConvChoice choice = *std::min_element(choices.begin(), choices.end(), [](const auto& a, const auto& b) {
            return std::pair(a.tile.rows * a.tile.columns, a.name()) <
                   std::pair(b.tile.rows * b.tile.columns, b.name());
        });
        choice.splits = splits;
        checkWith(conv, choice);
    }

    static bool onCpuKernels() { return GetParam().style == KernelStyle::Cpu; }

    Random random{7};
};

TEST_P(KernelChoices, EveryTileIsRight)
{
    // Ragged in every direction, and deep enough to go round any ring of stages.
    const Case conv =
        convCase(onSimulator() ? withResidual(spec({1, 13, 3, 5}, 11, {{2, 3}}), Residual::BeforeActivation)
                               : withResidual(spec({2, 229, 13, 11}, 139, square(3)), Residual::BeforeActivation),
                 random);
    const std::vector<ConvChoice> choices = choicesFor(conv);
    ASSERT_GE(choices.size(), onSimulatedPhone() ? 1U : 3U);
    ASSERT_NE(choices.front().family, Family::Reference);
    for (const ConvChoice& choice : choices)
        // Larger ones differ only in numbers, which matter against a phone's limits.
        if (!onSimulator() || onSimulatedPhone() || choice.tile.rows * choice.tile.columns <= 64 * 64)
            checkWith(conv, choice);
}

TEST_P(KernelChoices, TheReferenceKernelIsRight)
{
    checkWith(convCase(withResidual(spec({2, 6, 5, 4}, 9, square(3, 2), 3), Residual::AfterActivation), random), {});
    checkWith(pooledCase(spec({1, 5, 5, 6}, 9, square(3)), random), {});
}

TEST_P(KernelChoices, GroupsOfAnySizeAreRight)
{
    for (const auto& [groups, in, out] : {std::tuple{2, 8, 16}, {3, 5, 7}, {10, 1, 2}, {5, 4, 4}})
        checkRoute(convCase(spec({1, groups * in, 4, 3}, groups * out, square(3), groups), random), Route::Direct);
}

TEST_P(KernelChoices, ASplitDepthIsJoined)
{
    if (onCpuKernels())
        GTEST_SKIP() << "CPU kernels do not split";
    checkRoute(convCase(withResidual(spec({1, 37, 3, 4}, 13, square(3)), Residual::AfterActivation), random),
               Route::Direct, 3);
    checkRoute(pooledCase(spec({1, 37, 5, 4}, 13, square(3)), random), Route::Direct, 2);
}

TEST_P(KernelChoices, PoolingInsideTheConvolutionIsRight)
{
    const int side = onSimulator() ? 5 : 21;
    const Case conv = pooledCase(spec({2, 9, side, side + 1}, 11, square(3)), random);
    checkRoute(conv, Route::Direct);
    for (const ConvChoice& choice : choicesFor(conv))
        if (choice.family == Family::Warpgroups && !onSimulator()) // they order a tile's rows in their own way
            checkWith(conv, choice);
}

TEST_P(KernelChoices, AnUnfoldedPictureIsRight)
{
    if (onCpuKernels())
        GTEST_SKIP() << "CPU kernels read a picture as it is";
    checkRoute(convCase(spec({2, 3, 9, 8}, 10, square(7, 2)), random), Route::Unfold);
    checkRoute(convCase(spec({1, 1, 5, 9}, 5, {{2, 3}, {1, 2}, {2, 2}, {1, 3, 0, 1}}), random), Route::Unfold);
}

TEST_P(KernelChoices, SummedTapsAreRight)
{
    checkRoute(convCase(withResidual(spec({2, 17, 5, 4}, 3, square(3)), Residual::AfterActivation), random),
               Route::SumTaps);
    checkRoute(convCase(spec({1, 16, 5, 7}, 1, {{2, 3}, {}, {2, 1}, {0, 2, 1, 0}}), random), Route::SumTaps);
}

TEST_P(KernelChoices, WinogradIsRight)
{
    if (GetParam().half)
        GTEST_SKIP() << "it is for single precision";
    const int channels = onSimulator() ? 8 : 128;
    checkRoute(convCase(withResidual(spec({2, channels, 5, 7}, 11, square(3)), Residual::BeforeActivation), random),
               Route::Winograd);
    if (onSimulator())
        return;
    checkRoute(pooledCase(spec({2, 16, 13, 11}, 9, {{3, 3}, {}, {}, {0, 2, 1, 1}}), random), Route::Winograd);
    if (onCpuKernels()) // more patches than one band holds
        checkRoute(convCase(spec({3, 8, 101, 97}, 8, square(3)), random), Route::Winograd);
}

TEST_P(KernelChoices, EveryDepthwiseRunIsRight)
{
    const Case conv =
        convCase(withResidual(spec({2, 11, 4, 13}, 11, square(3, 2), 11), Residual::AfterActivation), random);
    for (const ConvChoice& choice : choicesFor(conv))
    {
        EXPECT_EQ(choice.family, Family::Depthwise);
        checkWith(conv, choice);
    }
}

TEST_P(KernelChoices, ADepthwiseLayerInsideThePointwiseOneIsRight)
{
    if (onCpuKernels())
        GTEST_SKIP() << "a CPU device has no launch to save";
    for (const auto& [window, activation] : {std::pair{square(3, 2), Unary{UnaryKind::Clip, -0.5f, 0.25f}},
                                             {square(3), {UnaryKind::Relu}},
                                             {square(5), {UnaryKind::LeakyRelu, 0.1f}}})
    {
        const int channels = onSimulator() ? 11 : 77;
        ConvSpec depthwise = spec({2, channels, 5, 4}, channels, window, channels);
        depthwise.activation = activation;
        Case pair = convCase(depthwise, random);
        const auto [value, map] = takeOutput(pair);
        const Tensor weights = random.weights({13, channels, 1, 1});
        pair.expect(pair.node(Conv(), {value, pair.constant(weights)}),
                    Array({2, 13, map.shape[2], map.shape[3]}, [&, &map = map](const Index& i) {
                        double sum = 0;
                        for (int c = 0; c < channels; ++c)
                            sum += map.at(i[0], c, i[2], i[3]) * weights.floats()[i[1] * channels + c];
                        return sum;
                    }));
        opencl::Engine engine(runtime::Device::current());
        ASSERT_EQ(engine.convProblems(lower(pair.graph, pair.inputs), GetParam()).size(), 1U);
        checkRoute(pair, Route::Direct);
        checkWith(pair, {});
    }
}

TEST_P(KernelChoices, EveryFullyConnectedKernelIsRight)
{
    const Case conv = convCase(spec({2, onSimulator() ? 91 : 731, 2, 3}, 10, {{2, 3}}), random);
    int checked = 0;
    for (ConvChoice choice : choicesFor(conv))
    {
        if (choice.family != Family::FullyConnected)
            continue;
        checkWith(conv, choice);
        choice.splits = 2;
        checkWith(conv, choice);
        ++checked;
    }
    EXPECT_GT(checked, 0);
}

INSTANTIATE_TEST_SUITE_P(, KernelChoices,
                         testing::Values(PlanOptions{false, KernelStyle::Cpu}, PlanOptions{false, KernelStyle::Gpu},
                                         PlanOptions{true, KernelStyle::Gpu},
                                         PlanOptions{true, KernelStyle::TensorCores}),
                         [](const auto& test) {
                             return test.param.style == KernelStyle::TensorCores ? "TensorCores"
                                    : test.param.style == KernelStyle::Cpu       ? "Cpu"
                                    : test.param.half                            ? "GpuHalf"
                                                                                 : "Gpu";
                         });

TEST(KernelProbe, PassesOnTheEmulatedTensorCores)
{
    EXPECT_TRUE(opencl::tensorCoresWork(*runtime::Device::current(), {24 << 10, true}, true));
}

} // namespace
} // namespace cv::oclnet::test
