// The selection rules take only some kernels on any one device. These tests force each in turn.
#include "opencl/tensor_core_probe.hpp"
#include "support/candidates.hpp"
#include "support/conv_cases.hpp"
#include "support/device.hpp"

#include <algorithm>
#include <set>

namespace cv::oclnet::test {
namespace {

using namespace graph;
using opencl::ConvChoice;
using opencl::KernelStyle;
using opencl::PlanOptions;
using opencl::Route;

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

class KernelChoices : public testing::TestWithParam<PlanOptions>
{
protected:
    void SetUp() override
    {
        if (GetParam().style == KernelStyle::TensorCores &&
            runtime::Device::current()->facts().localMemoryBytes < 48 << 10)
            GTEST_SKIP() << "the device has less local memory than any with tensor cores, and cannot emulate them";
    }

    /// The candidates for the case's convolution that take this route, without a split.
    static std::vector<ConvChoice> choicesFor(const Case& conv, Route route = Route::Direct)
    {
        const Schedule schedule = lower(conv.graph, conv.inputs);
        const opencl::Planner planner = opencl::Engine(runtime::Device::current()).plannerFor(schedule, GetParam());
        const opencl::ConvProblem problem = problemOf(opencl::stepsOf(firstChoice(planner)), planner.network());
        std::vector<ConvChoice> choices;
        for (const ConvChoice& choice : productChoices(problem, planner.network().target))
            if (choice.route == route && choice.splits == 1)
                choices.push_back(choice);
        return choices;
    }

    static void checkWith(const Case& conv, const ConvChoice& choice)
    {
        const auto launch = [=](opencl::Builder& builder, const opencl::Fusion& fusion) {
            launchProduct(builder, opencl::stepsOf(fusion), choice);
        };
        checkCandidate(conv, GetParam(), {choice.name(), 0, launch});
    }

    static void checkReference(const Case& conv)
    {
        const opencl::Candidate last = candidatesFor(conv, GetParam()).back();
        EXPECT_EQ(last.name, "reference 1x1x1 1x1");
        checkCandidate(conv, GetParam(), last);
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

    /// A depthwise layer, and a pointwise one after it.
    Case separableCase(const Shape& input, const Window& window, const Unary& activation, int outChannels)
    {
        const int channels = input[1];
        ConvSpec depthwise = spec(input, channels, window, channels);
        depthwise.activation = activation;
        Case pair = convCase(depthwise, random);
        const auto [value, map] = takeOutput(pair);
        const Tensor weights = random.weights({outChannels, channels, 1, 1});
        pair.expect(pair.node(Conv(), {value, pair.constant(weights)}),
                    Array({input[0], outChannels, map.shape[2], map.shape[3]}, [&, &map = map](const Index& i) {
                        double sum = 0;
                        for (int c = 0; c < channels; ++c)
                            sum += map.at(i[0], c, i[2], i[3]) * weights.floats()[i[1] * channels + c];
                        return sum;
                    }));
        return pair;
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
    for (const ConvChoice& choice : choices)
        // Larger ones differ only in numbers, which matter against a phone's limits.
        if (!onSimulator() || onSimulatedPhone() || choice.tile.rows * choice.tile.columns <= 64 * 64)
            checkWith(conv, choice);
}

TEST_P(KernelChoices, TheReferenceKernelIsRight)
{
    checkReference(convCase(withResidual(spec({2, 6, 5, 4}, 9, square(3, 2), 3), Residual::AfterActivation), random));
    checkReference(pooledCase(spec({1, 5, 5, 6}, 9, square(3)), random));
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
        if (std::string(choice.family->name()) == "warpgroups" &&
            !onSimulator()) // they order a tile's rows in their own way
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
    if (GetParam().style == KernelStyle::TensorCores)
        GTEST_SKIP() << "matrix instructions are faster without it";
    const int channels = onSimulator() ? 8 : 128;
    checkRoute(convCase(withResidual(spec({2, channels, 5, 7}, 11, square(3)), Residual::BeforeActivation), random),
               Route::Winograd);
    if (onSimulator())
        return;
    checkRoute(pooledCase(spec({2, 16, 13, 11}, 9, {{3, 3}, {}, {}, {0, 2, 1, 1}}), random), Route::Winograd);
    if (!onCpuKernels())
        return;
    // More patches than one band holds; and channels that fill the widest registers.
    checkRoute(convCase(spec({3, 8, 101, 97}, 8, square(3)), random), Route::Winograd);
    checkRoute(convCase(withResidual(spec({2, 32, 9, 7}, 43, square(3)), Residual::BeforeActivation), random),
               Route::Winograd);
}

TEST_P(KernelChoices, EveryDepthwiseRunIsRight)
{
    const Case conv =
        convCase(withResidual(spec({2, 11, 4, 13}, 11, square(3, 2), 11), Residual::AfterActivation), random);
    EXPECT_GT(checkEveryCandidate(conv, GetParam(), "depthwise "), 0);
}

TEST_P(KernelChoices, DepthwiseInRegistersIsRight)
{
    if (!onCpuKernels())
        GTEST_SKIP() << "it is for CPU devices";
    for (const auto& [channels, window] : {std::pair{21, square(3)}, {5, square(3, 2)}, {35, square(5, 2)}})
    {
        const ConvSpec conv =
            withResidual(spec({2, channels, 4, 21}, channels, window, channels), Residual::AfterActivation);
        EXPECT_EQ(checkEveryCandidate(convCase(conv, random), GetParam(), "depthwise-vector"), 1);
    }
}

TEST_P(KernelChoices, RunsOfWindowsWithoutPaddingAreRight)
{
    for (const int channels : {3, 9})
        checkRoute(convCase(spec({2, channels, 6, 53}, 5, {{2, 3}, {1, 2}, {2, 2}, {1, 2, 1, 2}}), random),
                   onCpuKernels() || channels > 4 ? Route::Direct : Route::Unfold);
}

TEST_P(KernelChoices, EveryDepthwiseTileIsRight)
{
    if (onCpuKernels())
        GTEST_SKIP() << "CPU kernels have no local memory";
    const Shape input = onSimulator() ? Shape{1, 5, 9, 5} : Shape{2, 43, 19, 21};
    const Case conv =
        convCase(withResidual(spec(input, input[1], square(7), input[1]), Residual::BeforeActivation), random);
    EXPECT_GE(checkEveryCandidate(conv, GetParam(), "depthwise-tiles"), onSimulatedPhone() ? 0 : 1);
    if (!onSimulator())
        checkEveryCandidate(convCase(spec(input, input[1], square(5, 2), input[1]), random), GetParam(),
                            "depthwise-tiles 8x4");
}

TEST_P(KernelChoices, ANaNStaysInItsGroup)
{
    for (const float poison : {NAN, INFINITY})
    {
        const ConvSpec grouped = spec({1, 15, 4, 3}, 10, square(3), 5);
        Case conv = convCase(grouped, random);
        const Array clean = conv.expected[0];
        std::vector<float> values = conv.inputs[0].floats();
        values[4 * 12 + 5] = poison; // in the second group
        conv.inputs[0] = Tensor::ofFloats(grouped.input, values);
        const Array result = run(lower(conv.graph, conv.inputs), conv.inputs, openclTarget(GetParam()))[0];
        for (size_t at = 0; at < result.values.size(); ++at)
            ASSERT_TRUE(at / 24 == 1 || std::abs(result.values[at] - clean.values[at]) < 1e-2) << at;
        EXPECT_FALSE(std::isfinite(result.at(0, 2, 1, 2)));
    }
}

TEST_P(KernelChoices, ProductsOfComputedMatricesAreRight)
{
    const int matrices = 3, rows = onSimulator() ? 5 : 70, depth = onSimulator() ? 11 : 141,
              columns = onSimulator() ? 6 : 37;
    const Tensor a = random.floats({matrices, rows, depth}), b = random.floats({matrices, columns, depth}, -0.1f, 0.1f);
    const Tensor shift = random.floats({matrices, rows, 1});
    Case product;
    const ValueId result = product.node(MatMul{false, true}, {product.input(a), product.input(b)});
    product.graph.nodes.back().precision = PrecisionHint::Half;
    product.expect(product.node(Binary{BinaryKind::Sub}, {result, product.input(shift)}),
                   Array({matrices, rows, columns}, [&](const Index& i) {
                       double sum = -shift.floats()[i[0] * rows + i[1]];
                       for (int k = 0; k < depth; ++k)
                           sum += a.floats()[(i[0] * rows + i[1]) * depth + k] *
                                  b.floats()[(i[0] * columns + i[2]) * depth + k];
                       return sum;
                   }));
    std::set<std::string> families;
    for (const ConvChoice& choice : choicesFor(product))
        if (choice.tile.rows * choice.tile.columns <= 64 * 64 && families.insert(choice.family->name()).second)
            checkWith(product, choice);
    EXPECT_FALSE(families.empty());
    EXPECT_EQ(checkEveryCandidate(product, GetParam(), "small-matrices"), 1);
}

TEST_P(KernelChoices, ADepthwiseLayerInsideThePointwiseOneIsRight)
{
    if (onCpuKernels())
        GTEST_SKIP() << "CPU kernels take only the usual window, which the next test has";
    for (const auto& [window, activation] : {std::pair{square(3, 2), Unary{UnaryKind::Clip, -0.5f, 0.25f}},
                                             {square(3), {UnaryKind::Relu}},
                                             {square(5), {UnaryKind::LeakyRelu, 0.1f}}})
    {
        const Case pair = separableCase({2, onSimulator() ? 11 : 77, 5, 4}, window, activation, 13);
        ASSERT_EQ(problemsOf(lower(pair.graph, pair.inputs), GetParam()).size(), 1U);
        checkRoute(pair, Route::Direct);
        checkReference(pair);
    }
}

TEST_P(KernelChoices, EveryTileOfASeparableLayerIsRight)
{
    if (!onCpuKernels())
        GTEST_SKIP() << "it is for CPU devices";
    // Lines that are no whole runs, tiles that span lines and pictures, and a last register that overlaps.
    const Case ragged = separableCase(onSimulator() ? Shape{2, 11, 3, 11} : Shape{2, 21, 37, 27}, square(3),
                                      {UnaryKind::LeakyRelu, 0.1f}, onSimulator() ? 13 : 70);
    ASSERT_EQ(problemsOf(lower(ragged.graph, ragged.inputs), GetParam()).size(), 1U);
    EXPECT_GE(checkEveryCandidate(ragged, GetParam(), "vector "), 3);
    checkReference(ragged);

    const Case widest = separableCase({1, opencl::mostSeparableChannels, 6, 3}, {{3, 3}, {}, {}, {0, 2, 1, 0}},
                                      {UnaryKind::Clip, -0.5f, 0.25f}, 5);
    ASSERT_EQ(problemsOf(lower(widest.graph, widest.inputs), GetParam()).size(), 1U);
    checkRoute(widest, Route::Direct);
}

TEST_P(KernelChoices, ALargePictureIsRight)
{
    if (!onCpuKernels())
        GTEST_SKIP() << "it is for CPU devices";
    const auto checkPicture = [](const Case& conv) {
        const auto programs =
            opencl::Engine(runtime::Device::current()).programsFor(lower(conv.graph, conv.inputs), GetParam());
        ASSERT_TRUE(std::any_of(programs.begin(), programs.end(), [](const runtime::ProgramSpec& program) {
            return program.file() == "conv/vector_picture.cl";
        }));
        if (onSimulator())
            return checkRoute(conv, Route::Direct);
        for (const ConvChoice& choice : choicesFor(conv))
            checkWith(conv, choice);
    };
    checkPicture(convCase(spec({2, 1, 62, 67}, 3, {{2, 3}, {1, 2}, {2, 1}, {1, 2, 1, 0}}), random));
    if (onSimulator())
        return;
    // Lines of several strips, and padding that is wider than a vector.
    const ConvSpec wide = spec({1, 3, 21, 801}, 37, {{7, 5}, {2, 2}, {}, {3, 19, 2, 22}});
    checkPicture(convCase(withResidual(wide, Residual::BeforeActivation), random));
    checkPicture(pooledCase(spec({2, 3, 7, 1003}, 21, square(3)), random));
}

TEST_P(KernelChoices, EveryFullyConnectedKernelIsRight)
{
    const Case conv = convCase(spec({2, onSimulator() ? 91 : 731, 2, 3}, 10, {{2, 3}}), random);
    int checked = 0;
    for (ConvChoice choice : choicesFor(conv))
    {
        if (std::string(choice.family->name()) != "fully-connected")
            continue;
        checkWith(conv, choice);
        choice.splits = 2;
        checkWith(conv, choice);
        ++checked;
    }
    EXPECT_GT(checked, 0);
}

INSTANTIATE_TEST_SUITE_P(, KernelChoices, testing::ValuesIn(kernelStyles()), nameOfStyle);

TEST(KernelProbe, PassesOnTheEmulatedTensorCores)
{
    EXPECT_TRUE(opencl::tensorCoresWork(*runtime::Device::current(), {24 << 10, true}, true));
}

} // namespace
} // namespace cv::oclnet::test
