// The operations have tests of their own. These hold that each public argument reaches the right one.
#include "net/tensors.hpp"
#include "support/device.hpp"
#include "support/reference.hpp"

#include <cmath>

namespace cv::oclnet::test {
namespace {

using graph::UnaryKind;

const Mat x = randomMat({2, 4, 7, 6}, 1, CV_32F, -3, 3);

/// Calls `function(src, dst)` on Mats, which must not use OpenCL, and on UMats, which must.
template <class Function>
void expectOnBothPaths(const Mat& src, const Array& expected, const Function& function)
{
    Mat host;
    EXPECT_EQ(costOf([&] { function(src, host); }).launches, 0);
    EXPECT_TRUE(near(host, expected)) << "on the CPU";
    UMat device;
    EXPECT_EQ(costOf([&] { function(onDevice(src), device); }).launches > 0, testsOpenCl());
    EXPECT_TRUE(near(device, expected)) << "on OpenCL";
}

void expectLayer(const Ptr<Layer>& layer, const Array& expected)
{
    expectOnBothPaths(x, expected, [&](InputArray src, OutputArray dst) { layer->forward(src, dst); });
}

/// Puts each map of x through one of OpenCV's functions.
Array mapped(const std::function<void(const Mat&, Mat&)>& function)
{
    std::vector<Mat> maps(x.size[0] * x.size[1]);
    for (size_t index = 0; index < maps.size(); ++index)
        function(x.reshape(1, {x.size[0] * x.size[1] * x.size[2], x.size[3]})
                     .rowRange(index * x.size[2], (index + 1) * x.size[2])
                     .clone(),
                 maps[index]);
    return {{x.size[0], x.size[1], maps[0].rows, maps[0].cols},
            [&](const Index& at) { return maps[at[0] * x.size[1] + at[1]].at<float>(at[2], at[3]); }};
}

TEST(Layers, Conv2dTakesEachParameterInItsOwnDirection)
{
    const Mat weights = randomMat({6, 2, 3, 2}, 2), bias = randomMat({6}, 3);
    ConvParams params;
    params.stride = {1, 2};
    params.dilation = {3, 1};
    params.padTop = 1;
    params.padLeft = 2;
    params.padRight = 3;
    params.groups = 2;
    const graph::Conv op{{{3, 2}, {2, 1}, {1, 3}, {1, 2, 0, 3}}, 2};
    expectOnBothPaths(x, reference::conv(op, arrayOf(x), arrayOf(weights), net::toTensor(bias, "").reshaped({6})),
                      [&](InputArray src, OutputArray dst) { conv2d(src, dst, onDevice(weights), bias, params); });
    expectLayer(Layer::conv2d(weights, noArray(), params), reference::conv(op, arrayOf(x), arrayOf(weights), {}));
}

TEST(Layers, Pool2dTakesEachParameterInItsOwnDirection)
{
    PoolParams params;
    expectLayer(Layer::pool2d(params), reference::pool({graph::PoolKind::Max, {{2, 2}, {2, 2}}}, arrayOf(x)));

    params.type = POOL_AVERAGE;
    params.kernel = {2, 3};
    params.stride = {3, 2};
    params.padTop = params.padRight = 1;
    params.ceilMode = params.countPadding = true;
    graph::Pool op{graph::PoolKind::Average, {{3, 2}, {2, 3}, {1, 1}, {1, 0, 0, 1}}};
    op.ceil = op.countPadding = true;
    const auto pool = [&](InputArray src, OutputArray dst) { pool2d(src, dst, params); };
    expectOnBothPaths(x, reference::pool(op, arrayOf(x)), pool);

    params.globalPooling = true;
    expectOnBothPaths(x, mapped([](const Mat& map, Mat& result) { result = Mat(1, 1, CV_32F, mean(map)); }), pool);
}

TEST(Layers, LrnDividesByItsNeighbours)
{
    LrnParams params;
    params.size = 3;
    params.alpha = 0.3f;
    params.beta = 0.5f;
    params.bias = 2;
    const Array values = arrayOf(x);
    const Array across(values.shape, [&](const Index& at) {
        double sum = 0;
        for (int channel = std::max(at[1] - 1, 0); channel < std::min(at[1] + 2, 4); ++channel)
            sum += std::pow(values.at(at[0], channel, at[2], at[3]), 2);
        return values[at] / std::sqrt(2 + 0.1 * sum);
    });
    expectOnBothPaths(x, across, [&](InputArray src, OutputArray dst) { lrn(src, dst, params); });

    params.withinChannel = true;
    expectLayer(Layer::lrn(params), mapped([](const Mat& map, Mat& result) {
                    blur(map.mul(map), result, {3, 3}, {-1, -1}, BORDER_CONSTANT);
                    sqrt(2 + 0.3 * result, result);
                    result = map / result;
                }));
}

TEST(Layers, FullyConnectedFlattensItsInput)
{
    const Mat weights = randomMat({5, 168}, 2, CV_64F, -0.1, 0.1), bias = randomMat({1, 5}, 3, CV_64F);
    const Mat expected = Mat_<double>(x.reshape(1, {2, 168})) * weights.t() + repeat(bias, 2, 1);
    expectOnBothPaths(x, arrayOf(expected),
                      [&](InputArray src, OutputArray dst) { fullyConnected(src, dst, weights, bias); });
}

TEST(Layers, SoftmaxRunsAlongTheAxisGiven)
{
    const Array values = arrayOf(x);
    const auto along = [&](int axis) {
        return Array(values.shape, [&](Index at) {
            const double own = std::exp(values[at]);
            double sum = 0;
            for (at[axis] = 0; at[axis] < values.shape[axis]; ++at[axis])
                sum += std::exp(values[at]);
            return own / sum;
        });
    };
    expectOnBothPaths(x, along(1), [](InputArray src, OutputArray dst) { softmax(src, dst); });
    expectLayer(Layer::softmax(-1), along(3));
}

TEST(Layers, ActivationsHaveTheirStatedDefaultsAndTakeOthers)
{
    const auto expect = [](int type, InputArray parameters, const graph::Unary& op) {
        SCOPED_TRACE(type);
        expectOnBothPaths(x, reference::unary(op, arrayOf(x)),
                          [&](InputArray src, OutputArray dst) { activation(src, dst, type, parameters); });
    };
    expect(ACTIVATION_RELU, noArray(), {UnaryKind::Relu});
    expect(ACTIVATION_LEAKY_RELU, noArray(), {UnaryKind::LeakyRelu, 0.1f});
    expect(ACTIVATION_LEAKY_RELU, 0.3, {UnaryKind::LeakyRelu, 0.3f});
    expect(ACTIVATION_RAMP, noArray(), {UnaryKind::Ramp, 0.1f});
    expect(ACTIVATION_CLIP, noArray(), {UnaryKind::Clip, 0, 6});
    expect(ACTIVATION_CLIP, Vec2f(-1, 2), {UnaryKind::Clip, -1, 2});
    expect(ACTIVATION_LOGISTIC, noArray(), {UnaryKind::Sigmoid});
    expect(ACTIVATION_TANH, noArray(), {UnaryKind::Tanh});
    expect(ACTIVATION_SWISH, noArray(), {UnaryKind::Swish});
    expect(ACTIVATION_MISH, noArray(), {UnaryKind::Mish});
}

TEST(Layers, SlopesForEachChannelMeetAxisOneAtAnyRank)
{
    const std::vector<float> slopes = {0.1f, -0.5f, 2, 0};
    const Ptr<Layer> layer = Layer::activation(ACTIVATION_LEAKY_RELU, slopes);
    for (const Mat& src : {randomMat({4, 4}, 1), randomMat({4, 4, 4}, 2), randomMat({4, 4, 4, 4}, 3)})
    {
        const Array values = arrayOf(src);
        const Array expected(values.shape,
                             [&](const Index& at) { return values[at] * (values[at] < 0 ? slopes[at[1]] : 1); });
        expectOnBothPaths(src, expected, [&](InputArray from, OutputArray to) { layer->forward(from, to); });
    }
}

TEST(Layers, BatchNormUsesEachOfItsFourLists)
{
    const Vec4d scale(1, 2, -1, 0.5), bias(0, 1, 2, 3), mean(0.5, -1, 0, 2), variance(1, 4, 0.25, 9);
    const Array values = arrayOf(x);
    expectLayer(Layer::batchNorm(scale, bias, mean, variance, 0.1),
                {values.shape, [&](const Index& at) {
                     const int c = at[1];
                     return (values[at] - mean[c]) / std::sqrt(variance[c] + 0.1) * scale[c] + bias[c];
                 }});
}

TEST(Layers, ArithmeticBroadcasts)
{
    using Kind = graph::BinaryKind;
    const Mat a = randomMat({2, 3, 4, 5}, 1, CV_32F, 0.5, 2), b = randomMat({3, 1, 5}, 2, CV_32F, 0.5, 2);
    const std::pair<int, Kind> operations[] = {{ARITHMETIC_ADD, Kind::Add},      {ARITHMETIC_SUBTRACT, Kind::Sub},
                                               {ARITHMETIC_MULTIPLY, Kind::Mul}, {ARITHMETIC_DIVIDE, Kind::Div},
                                               {ARITHMETIC_POWER, Kind::Pow},    {ARITHMETIC_MIN, Kind::Min},
                                               {ARITHMETIC_MAX, Kind::Max}};
    for (const auto& [operation, kind] : operations)
    {
        Mat result;
        Layer::arithmetic(operation)->forward(std::vector<Mat>{a, b}, result);
        EXPECT_TRUE(near(result, reference::binary(kind, arrayOf(a), arrayOf(b)))) << operation;
    }
}

TEST(Layers, ValuesMoveAsInNumPy)
{
    const Array values = arrayOf(x);
    expectLayer(Layer::slice(2, -1, 0, -2),
                {{2, 4, 3, 6}, [&](const Index& at) { return values.at(at[0], at[1], 6 - 2 * at[2], at[3]); }});
    expectLayer(Layer::transpose({0, 2, 3, 1}),
                {{2, 7, 6, 4}, [&](const Index& at) { return values.at(at[0], at[3], at[1], at[2]); }});

    Mat result;
    Layer::reshape({0, -1, 3})->forward(x, result);
    EXPECT_TRUE(near(result, x.reshape(1, {2, 56, 3}), 0));

    const Ptr<Layer> concat = Layer::concat(-1);
    std::vector<Mat> parts = {randomMat({3, 2}, 1)};
    for (const int width : {4, 1})
    {
        parts.push_back(randomMat({3, width}, width));
        Mat expected;
        hconcat(parts, expected);
        concat->forward(parts, result);
        EXPECT_TRUE(near(result, expected, 0));
    }
}

TEST(Layers, PadAndResizeMatchOpenCv)
{
    for (const int border : {BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT_101, BORDER_WRAP})
        expectLayer(Layer::pad(1, 2, 3, 0, border, 1.5),
                    mapped([&](const Mat& map, Mat& result) { copyMakeBorder(map, result, 1, 2, 3, 0, border, 1.5); }));
    for (const int mode : {INTER_NEAREST, INTER_LINEAR, INTER_CUBIC})
    {
        expectLayer(Layer::resize({11, 5}, 0, 0, mode), mapped([&](const Mat& map, Mat& result) {
                        resize(map, result, {11, 5}, 0, 0, mode);
                    }));
        expectLayer(Layer::resize({}, 0.5, 2, mode),
                    mapped([&](const Mat& map, Mat& result) { resize(map, result, {}, 0.5, 2, mode); }));
    }
}

TEST(Layers, AKeptLayerOnlyLaunchesKernelsAndOwnsItsWeights)
{
    SKIP_WITHOUT_OPENCL();
    Mat weights = randomMat({5, 4, 3, 3}, 2);
    const Array expected = reference::conv({{{3, 3}}}, arrayOf(x), arrayOf(weights), {});
    const Ptr<Layer> layer = Layer::conv2d(weights);
    weights.setTo(0);
    const UMat src = onDevice(x);
    UMat dst;
    layer->forward(src, dst);
    const runtime::Counters steady = costOf([&] { layer->forward(src, dst); });
    EXPECT_GT(steady.launches, 0);
    EXPECT_EQ(steady.hostTransfers + steady.allocations + steady.compilations, 0);
    EXPECT_TRUE(near(dst, expected));
}

std::vector<Mat> randomMats(int count, Size size, int seed)
{
    std::vector<Mat> mats(count);
    for (Mat& mat : mats)
        mat = randomMat({size.height, size.width}, seed++);
    return mats;
}

std::vector<Mat> filterLoop(const std::vector<Mat>& src, const std::vector<Mat>& kernels, const Mat& bias, double slope)
{
    std::vector<Mat> dst;
    for (int output = 0; output < static_cast<int>(bias.total()); ++output)
    {
        Mat sum(src[0].size(), CV_32F, Scalar(bias.at<float>(output))), filtered;
        for (size_t input = 0; input < src.size(); ++input)
        {
            filter2D(src[input], filtered, -1, kernels[src.size() * output + input], {-1, -1}, 0, BORDER_REPLICATE);
            add(sum, filtered, sum);
        }
        dst.emplace_back(max(sum, 0) + slope * min(sum, 0));
    }
    return dst;
}

TEST(Layers, FilterPlanesIsTheLoopOfFilter2DAndAdd)
{
    const std::tuple<int, int, Size, Size> cases[] = {
        {1, 1, {3, 3}, {9, 7}}, {3, 5, {3, 3}, {17, 6}}, {6, 2, {4, 2}, {5, 11}}, {2, 3, {5, 7}, {3, 1}}};
    for (const auto& [inputs, outputs, kernel, size] : cases)
    {
        const std::vector<Mat> src = randomMats(inputs, size, 1), kernels = randomMats(inputs * outputs, kernel, 100);
        const Mat bias = randomMat({outputs}, 2);
        const std::vector<Mat> expected = filterLoop(src, kernels, bias, 0.2);

        std::vector<Mat> host;
        filterPlanes(src, host, kernels, bias, 0.2);
        std::vector<UMat> device(src.size());
        std::transform(src.begin(), src.end(), device.begin(), onDevice);
        filterPlanes(device, device, kernels, bias, 0.2);
        ASSERT_EQ(host.size(), expected.size());
        ASSERT_EQ(device.size(), expected.size());
        for (size_t plane = 0; plane < expected.size(); ++plane)
        {
            EXPECT_TRUE(near(host[plane], expected[plane]));
            EXPECT_TRUE(near(device[plane], expected[plane]));
        }
    }
}

TEST(Layers, PlaneFiltersChainInANet)
{
    const std::vector<Mat> src = randomMats(1, {8, 5}, 1), kernels = randomMats(3, {3, 3}, 2);
    const Mat three = randomMat({3}, 5), one = randomMat({1}, 6);
    const Ptr<Net> net = Net::create();
    net->addInput("luma");
    net->addLayer("first", Layer::filterPlanes(kernels, three));
    EXPECT_EQ(net->getOutputNames(), (std::vector<String>{"first:0", "first:1", "first:2"}));
    net->addLayer("last", Layer::filterPlanes(kernels, one, 1));
    Mat result;
    net->forward(src, result);
    EXPECT_TRUE(near(result, filterLoop(filterLoop(src, kernels, three, 0.1), kernels, one, 1)[0]));
}

TEST(Layers, AWrongArgumentIsNamedAndLeavesTheDestination)
{
    const Mat weights = randomMat({5, 4, 3, 3}, 2);
    const std::vector<Mat> planes = randomMats(2, {4, 4}, 1), unequal = {planes[0], randomMat({4, 5}, 1)};
    ConvParams still;
    still.stride = {0, 1};
    Mat dst(2, 2, CV_8U, Scalar(7));
    EXPECT_TRUE(refusedWith([&] { conv2d(Mat(x.dims, x.size.p, CV_8U), dst, weights, noArray()); }, {"src", "CV_32F"}));
    EXPECT_TRUE(refusedWith([&] { conv2d(Mat(), dst, weights, noArray()); }, {"src", "empty"}));
    EXPECT_TRUE(refusedWith([&] { conv2d(x, dst, planes[0], noArray()); }, {"weights", "4x4"}));
    EXPECT_TRUE(refusedWith([&] { conv2d(x, dst, weights, Vec2f()); }, {"bias", "5", "not 2"}));
    EXPECT_TRUE(refusedWith([&] { conv2d(x, dst, weights, noArray(), still); }, {"conv2d", "stride"}));
    EXPECT_TRUE(refusedWith([&] { conv2d(x, dst, randomMat({5, 3, 3, 3}, 2), noArray()); }, {"conv2d", "channels"}));
    EXPECT_TRUE(refusedWith([&] { activation(x, dst, ACTIVATION_RELU, 0.5); }, {"parameters"}));
    EXPECT_TRUE(refusedWith([&] { activation(x, dst, 99); }, {"type", "99"}));
    EXPECT_TRUE(refusedWith([&] { Layer::pad(1, 1, 1, 1, BORDER_REFLECT); }, {"borderType"}));
    EXPECT_TRUE(refusedWith([&] { Layer::resize({}); }, {"size"}));
    EXPECT_TRUE(refusedWith([&] { filterPlanes(planes, dst, unequal, 1.); }, {"kernels", "one size"}));
    EXPECT_TRUE(refusedWith([&] { filterPlanes(planes, dst, planes, Vec3f()); }, {"kernels", "3 biases"}));
    EXPECT_TRUE(refusedWith([&] { filterPlanes(unequal, dst, planes, 1.); }, {"filterPlanes", "4x5"}));
    EXPECT_TRUE(near(dst, Mat(2, 2, CV_8U, Scalar(7)), 0));
}

TEST(Activations, TakeAScalarAsTheirParameters)
{
    const Mat x({1, 4, 1, 1}, CV_32F, Scalar(-2));
    Mat y;
    activation(x, y, ACTIVATION_LEAKY_RELU, Scalar(0.25));
    EXPECT_EQ(0, norm(y, x / 4, NORM_INF));
    activation(x, y, ACTIVATION_CLIP, Scalar(-1, 1));
    EXPECT_EQ(0, norm(y, x / 2, NORM_INF));
}

} // namespace
} // namespace cv::oclnet::test
