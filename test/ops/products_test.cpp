// The operations that are sums of products.
#include "ops/seeds.hpp"
#include "support/conv_cases.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;

ConvSpec randomConv(Random& random, int maxKernel = 5)
{
    ConvSpec spec{randomMap(random), randomChannels(random)};
    spec.conv.window =
        randomWindow(random, spec.input[2], spec.input[3], onSimulator() ? std::min(maxKernel, 3) : maxKernel);
    return spec;
}

ConvSpec sameSizeConv(Random& random, int kernel)
{
    ConvSpec spec{randomMap(random), randomChannels(random)};
    spec.conv.window = {{kernel, kernel}, {}, {}, {kernel / 2, kernel / 2, kernel / 2, kernel / 2}};
    return spec;
}

void setGroups(ConvSpec& spec, int groups, int groupInputs, int groupOutputs)
{
    spec.conv.groups = groups;
    spec.input[1] = groups * groupInputs;
    spec.outChannels = groups * groupOutputs;
}

TEST(KernelConv, TakesAnyKernelStrideDilationAndPads)
{
    checkSeeds(30, [](Random& random) { return convCase(randomConv(random), random); });
}

TEST(KernelConv, KeepsTheSizeWithOneByOneAndThreeByThree)
{
    checkSeeds(20, [](Random& random) { return convCase(sameSizeConv(random, random.pick<int>({1, 3})), random); });
}

TEST(KernelConv, KeepsGroupsApart)
{
    checkSeeds(20, [](Random& random) {
        ConvSpec spec = randomConv(random, 3);
        setGroups(spec, random.between(2, 4), random.between(1, onSimulator() ? 3 : 17), random.between(1, 9));
        return convCase(spec, random);
    });
}

TEST(KernelConv, FiltersEachChannelOnItsOwn)
{
    checkSeeds(20, [](Random& random) {
        ConvSpec spec = random.oneIn(2) ? randomConv(random) : sameSizeConv(random, 3);
        setGroups(spec, spec.input[1], 1, random.pick<int>({1, 1, 1, 2, 3}));
        return convCase(spec, random);
    });
}

TEST(KernelConv, AddsAResidualOnEitherSideOfItsActivation)
{
    checkSeeds(20, [](Random& random) {
        ConvSpec spec = sameSizeConv(random, 3);
        if (random.oneIn(3))
            setGroups(spec, spec.input[1], 1, 1);
        spec.activation = {UnaryKind::LeakyRelu, random.uniform(-1, 1)};
        spec.slopes = random.oneIn(2);
        spec.residual = random.oneIn(2) ? Residual::BeforeActivation : Residual::AfterActivation;
        return convCase(spec, random);
    });
}

TEST(Conv, FusesActivationsThatAreNotPiecewiseLinear)
{
    for (const UnaryKind kind : {UnaryKind::Mish, UnaryKind::Swish})
    {
        Random random(1);
        check(convCase({{2, 11, 5, 7}, 13, {}, {kind}, Residual::AfterActivation}, random));
    }
    // A small net's are interpreted, and a large one's built in.
    Random random(2);
    check(convCase({{2, 11, 25, 17}, 13, {}, {UnaryKind::Gelu}, Residual::AfterActivation}, random));
}

// A CPU device has another kernel for these.
TEST(Conv, TakesALargePicture)
{
    Random random(1);
    check(convCase({{1, 3, 131, 129}, 19, {{{3, 3}, {2, 2}, {}, {1, 1, 1, 1}}}, {UnaryKind::Swish}}, random));
}

TEST(Conv, PadsByItselfOnTheSideThatIsAskedFor)
{
    checkSeeds(12, [](Random& random) {
        ConvSpec spec = randomConv(random, 4);
        spec.conv.window.pads = {};
        spec.conv.autoPad = random.oneIn(2) ? AutoPad::SameUpper : AutoPad::SameLower;
        return convCase(spec, random);
    });
}

TEST(Conv, GivesTheBiasWhereAWindowIsAllPadding)
{
    checkSeeds(8, [](Random& random) {
        ConvSpec spec = sameSizeConv(random, random.pick<int>({1, 3}));
        spec.conv.window.pads = {random.between(0, 5), random.between(3, 5), random.between(3, 5),
                                 random.between(0, 5)};
        if (random.oneIn(2))
            setGroups(spec, spec.input[1], 1, 1);
        return convCase(spec, random);
    });
}

Case convOfNanAndInfinity(const ConvSpec& spec, Random& random)
{
    const Extent kernel = spec.conv.window.kernel;
    const Tensor x = random.sprinkled(random.floats(spec.input), {NAN, INFINITY});
    const Tensor weights = random.weights({spec.outChannels, spec.input[1] / spec.conv.groups, kernel.y, kernel.x});
    Case result{text(describe(spec.conv.window), ", ", spec.conv.groups, " groups")};
    result.expect(result.node(spec.conv, {result.input(x), result.constant(weights)}),
                  reference::conv(spec.conv, x, weights, {}));
    return result;
}

TEST(Conv, SpreadsNanAndInfinityOnlyToTheWindowsThatHoldThem)
{
    checkSeeds(10, [](Random& random) {
        ConvSpec spec = randomConv(random, 2);
        if (random.oneIn(2))
            setGroups(spec, spec.input[1], 1, 1);
        return convOfNanAndInfinity(spec, random);
    });
}

// Where small groups are merged, or Winograd's method is used, they may reach neighbours as well.
TEST(Conv, NeverLosesNanOrInfinity)
{
    Random random(1);
    const Window window = {{3, 3}, {}, {}, {1, 1, 1, 1}};
    for (const ConvSpec& spec : {ConvSpec{{2, 9, 7, 5}, 6, {window, 3}}, ConvSpec{{1, 64, 16, 15}, 64, {window}}})
    {
        const Case conv = convOfNanAndInfinity(spec, random);
        for (const TestTarget& target : allTargets())
        {
            const Array result = run(lower(conv.graph, conv.inputs), conv.inputs, target)[0];
            int lost = 0;
            for (size_t i = 0; i < result.values.size(); ++i)
                lost += std::isfinite(result.values[i]) && !std::isfinite(conv.expected[0].values[i]);
            EXPECT_EQ(lost, 0) << target.name << ": " << conv.description;
        }
    }
}

/// Each cell of x adds its weighted kernel to the result, from which `top` rows and `left` columns are cut.
Array transposedConv(const ConvTranspose& op, const Array& x, const Array& weights, const Array& bias, int top,
                     int left, Extent size)
{
    const int groupInputs = x.shape[1] / op.groups, groupOutputs = weights.shape[1];
    Array y({x.shape[0], groupOutputs * op.groups, size.y, size.x}, [&](const Index& i) { return bias.values[i[1]]; });
    forEachIndex(x.shape, [&](const Index& i) {
        forEachIndex({groupOutputs, weights.shape[2], weights.shape[3]}, [&](const Index& tap) {
            const int channel = i[1] / groupInputs * groupOutputs + tap[0];
            const int row = i[2] * op.window.stride.y + tap[1] * op.window.dilation.y - top;
            const int column = i[3] * op.window.stride.x + tap[2] * op.window.dilation.x - left;
            if (row >= 0 && row < size.y && column >= 0 && column < size.x)
                y.values[((i[0] * y.shape[1] + channel) * size.y + row) * size.x + column] +=
                    x[i] * weights.at(i[1], tap[0], tap[1], tap[2]);
        });
    });
    return y;
}

/// Sets how the size of the result is asked for, and gives that size and what is cut from the top and left.
std::pair<Extent, Extent> chooseOutputSize(Random& random, ConvTranspose& op, const Shape& input)
{
    Window& window = op.window;
    const Extent whole = {(input[2] - 1) * window.stride.y + (window.kernel.y - 1) * window.dilation.y + 1,
                          (input[3] - 1) * window.stride.x + (window.kernel.x - 1) * window.dilation.x + 1};
    const Extent same = {input[2] * window.stride.y, input[3] * window.stride.x};
    if (random.oneIn(2) || same.y > whole.y || same.x > whole.x)
    {
        op.outputPadding = {random.between(0, window.stride.y - 1), random.between(0, window.stride.x - 1)};
        const Pads& pads = window.pads;
        return {{whole.y - pads.top - pads.bottom + op.outputPadding.y,
                 whole.x - pads.left - pads.right + op.outputPadding.x},
                {pads.top, pads.left}};
    }
    window.pads = {};
    op.autoPad = random.pick<AutoPad>({AutoPad::None, AutoPad::SameUpper, AutoPad::SameLower});
    if (op.autoPad == AutoPad::None)
        op.outputSize = same;
    const int oddCellFirst = op.autoPad != AutoPad::SameUpper;
    return {same, {(whole.y - same.y + oddCellFirst) / 2, (whole.x - same.x + oddCellFirst) / 2}};
}

TEST(KernelConvTranspose, SpreadsEachCellOverItsKernel)
{
    checkSeeds(24, [](Random& random) {
        const int kernel = onSimulator() ? 2 : 4, side = onSimulator() ? 3 : 9;
        ConvTranspose op{randomWindow(random, side, side, kernel), random.pick<int>({1, 1, 2, 3})};
        const int groupInputs = random.between(1, 9), groupOutputs = random.between(1, 9);
        const Shape shape = {random.between(1, 2), op.groups * groupInputs, random.between(kernel, side),
                             random.between(kernel, side)};
        const auto [size, cut] = chooseOutputSize(random, op, shape);
        const Tensor x = random.floats(shape), bias = random.floats({op.groups * groupOutputs});
        const Tensor weights =
            random.floats({shape[1], groupOutputs, op.window.kernel.y, op.window.kernel.x}, -0.3f, 0.3f);

        Case result{text(describe(op.window), ", ", op.groups, " groups")};
        result.expect(result.node(op, {result.input(x), result.constant(weights), result.constant(bias)}),
                      transposedConv(op, x, weights, bias, cut.y, cut.x, size));
        return result;
    });
}

Case fullyConnectedCase(Random& random, const Shape& shape, int axis, int outputs)
{
    const int rows = elementCount(shape, 0, axis), depth = elementCount(shape, axis);
    const Tensor x = random.floats(shape), weights = random.weights({outputs, depth}), bias = random.floats({outputs});
    const Array answer =
        reference::conv({}, x.reshaped({rows, depth, 1, 1}), weights.reshaped({outputs, depth, 1, 1}), bias);
    Shape answerShape(shape.begin(), shape.begin() + axis);
    answerShape.push_back(outputs);

    Case result;
    result.expect(result.node(FullyConnected{axis}, {result.input(x), result.constant(weights), result.constant(bias)}),
                  reshaped(answer, answerShape));
    return result;
}

TEST(KernelFullyConnected, FlattensFromAnyAxis)
{
    checkSeeds(20, [](Random& random) {
        const Shape shape = randomShape(random, 2);
        const int axis = random.between(1, rankOf(shape) - 1);
        return fullyConnectedCase(random, shape, axis, randomChannels(random));
    });
}

TEST(FullyConnected, SumsThousandsOfInputs)
{
    checkSeeds(4, [](Random& random) {
        const Shape shape = {random.between(1, 5), random.between(60, 130), 7, 7};
        return fullyConnectedCase(random, shape, 1, random.between(100, 300));
    });
}

/// Of operands of rank 2 or more.
Array matrixProduct(const MatMul& op, const Array& a, const Array& b)
{
    const auto leadingAxes = [](const Shape& shape) { return Shape(shape.begin(), shape.end() - 2); };
    const auto element = [](const Array& matrix, bool transposed, Index index, int row, int column) {
        index.end()[-2] = transposed ? column : row;
        index.end()[-1] = transposed ? row : column;
        return matrix[index];
    };
    Shape shape = reference::broadcastShape(leadingAxes(a.shape), leadingAxes(b.shape));
    shape.push_back(a.shape.end()[op.transposeA ? -1 : -2]);
    shape.push_back(b.shape.end()[op.transposeB ? -2 : -1]);
    return Array(shape, [&](const Index& i) {
        double sum = 0;
        for (int k = 0; k < a.shape.end()[op.transposeA ? -2 : -1]; ++k)
            sum += element(a, op.transposeA, i, i.end()[-2], k) * element(b, op.transposeB, i, k, i.back());
        return sum;
    });
}

TEST(KernelMatMul, BroadcastsAndTransposesItsOperands)
{
    checkSeeds(24, [](Random& random) {
        const MatMul op{random.oneIn(3), random.oneIn(3)};
        const int depth = randomChannels(random);
        const auto operandShape = [&](bool depthLast) {
            Shape shape = random.pick<Shape>({{}, {}, {3}, {1}, {2, 3}, {2, 1}});
            shape.insert(shape.end(), {depth, randomChannels(random)});
            if (depthLast)
                std::swap(shape.end()[-2], shape.back());
            return shape;
        };
        const float limit = std::sqrt(3.f / depth);
        const Tensor a = random.floats(operandShape(!op.transposeA));
        const Tensor b = random.floats(operandShape(op.transposeB), -limit, limit);
        Case result;
        result.expect(result.node(op, {result.input(a), random.oneIn(3) ? result.constant(b) : result.input(b)}),
                      matrixProduct(op, a, b));
        return result;
    });
}

TEST(MatMul, TakesAListAsARowOrAColumn)
{
    Random random(1);
    const Tensor list = random.floats({7}), matrices = random.floats({3, 7, 7});
    Case both;
    const ValueId a = both.input(list), b = both.input(matrices);
    both.expect(both.node(MatMul{}, {a, b}), reshaped(matrixProduct({}, list.reshaped({1, 7}), matrices), {3, 7}));
    both.expect(both.node(MatMul{}, {b, a}), reshaped(matrixProduct({}, matrices, list.reshaped({7, 1})), {3, 7}));
    check(both);
}

} // namespace
} // namespace cv::oclnet::test
