#include "image/traits.hpp"
#include "net/net_impl.hpp"
#include "spy/spy.hpp"
#include "trust/workloads.hpp"

namespace cv::oclnet::test {
namespace {

/// A context whose device takes buffers of up to 1 MiB.
class SmallBuffers : public testing::Test
{
protected:
    void SetUp() override
    {
        SKIP_WITHOUT_SPY();
        spy::impose({1 << 20});
        static const ocl::OpenCLExecutionContext small = newContext();
        scope.emplace(small);
    }
    void TearDown() override { spy::impose({}); }

    std::optional<ocl::OpenCLExecutionContextScope> scope;
};

TEST_F(SmallBuffers, HoldAnArenaThatIsLargerThanAnyOfThem)
{
    const Mat frame = randomFrame(1, {128, 120}); // two of its tensors take 960 KiB each
    Mat expected, result;
    smallNet(BACKEND_CPU)->apply(frame, expected);
    smallNet()->apply(frame, result);
    EXPECT_TRUE(near(result, expected));
}

TEST_F(SmallBuffers, RefuseATensorPastThemAndTheNetGoesOn)
{
    const Ptr<Net> net = smallNet();
    UMat result;
    EXPECT_TRUE(refusedWith(
        [&] {
            net->apply(randomFrame(1, {200, 120}), result);
        },
        {"layer \"first\"", "largest buffer", "1048576"}));
    EXPECT_TRUE(result.empty());
    Mat expected;
    smallNet(BACKEND_CPU)->apply(randomFrame(2), expected);
    net->apply(randomFrame(2), result);
    EXPECT_TRUE(near(result, expected));
}

TEST_F(SmallBuffers, RefuseWeightsFramesAndImagesPastThem)
{
    const Mat huge = randomFrame(1, {800, 600});
    const UMat small = onDevice(randomFrame(1, {400, 300}));
    UMat result;
    const Ptr<Net> net = smallNet();
    InputParams shrunk;
    shrunk.size = {8, 8};
    net->setInputParams(shrunk);
    const std::vector<std::function<void()>> calls = {
        [&] {
            fullyConnected(onDevice(randomMat({1, 600}, 1)), result, randomMat({600, 600}, 2), noArray());
        },
        [&] { net->apply(huge, result); },
        [&] {
            gaussianBlur(onDevice(huge), result, {3, 3}, 0);
        },
        [&] {
            gaussianBlur(small, result, {71, 71}, 0);
        },
        [&] { convertTo(small, result, CV_32F); },
        [&] { blobFromFrames(small, result, {}); }};
    for (const auto& call : calls)
        EXPECT_TRUE(refusedWith(call, {"largest", "1048576"}));
}

TEST_F(SmallBuffers, LetAPicturePastThemBeUpscaledInTiles)
{
    const Mat picture = randomFrame(1, {800, 600});
    UMat result;
    Mat expected;
    Upscaler::create(smallNet(BACKEND_CPU))->upscale(picture, expected);
    EXPECT_GT(costOf([&] { Upscaler::create(smallNet())->upscale(onDevice(picture), result); }).launches, 0);
    EXPECT_LE(norm(valuesOf(result), expected, NORM_INF), 1);
}

TEST(AKernelThatTakesOnlySmallWorkGroups, GetsAPlanWithSmallerOnes)
{
    SKIP_WITHOUT_SPY();
    const Mat blob = randomMat({1, 3, 16, 24}, 1);
    const Ptr<Net> net = smallNet(BACKEND_CPU);
    Mat expected;
    net->forward(blob, expected);
    const graph::Schedule schedule = static_cast<net::NetImpl&>(*net).lower({{{1, 3, 16, 24}}});
    const UMat result = onDevice(blob);

    spy::impose({0, 64});
    opencl::Engine engine(runtime::Device::current());
    EXPECT_NO_THROW(engine.compile(schedule, {false, opencl::KernelStyle::Gpu})->run({onDevice(blob)}, {result}));
    spy::impose({});
    EXPECT_TRUE(near(result, expected));
}

TEST(AKernelThatTakesOnlySmallWorkGroups, GetsThemInImageFunctionsAndTasksToo)
{
    SKIP_WITHOUT_SPY();
    const Mat frame = randomFrame(1);
    std::map<std::string, Mat> answers;
    for (const Workload& workload : workloads())
        answers[workload.name] = expectedOf(workload, frame);
    for (const size_t limit : {64, 16})
    {
        const ocl::OpenCLExecutionContextScope withNewKernels(newContext()); // each is asked for its limit only once
        for (const Workload& workload : workloads())
        {
            SCOPED_TRACE(testing::Message() << workload.name << " in groups of " << limit);
            const Mat& expected = answers[workload.name];
            const image::AssumedTraits gpu({std::min(256, runtime::Device::current()->facts().maxWorkGroupSize)});
            UMat result;
            spy::impose({0, limit});
            EXPECT_NO_THROW(workload.start()(onDevice(frame), result));
            spy::impose({});
            // Another kernel may round another way.
            EXPECT_LE(norm(valuesOf(result), expected, NORM_INF), expected.depth() == CV_8U ? 1 : 1e-2);
        }
    }
}

TEST(ATensorPast32Bits, IsRefusedOnBothBackEnds)
{
    const Mat blob = randomMat({1, 3, 8, 8}, 1);
    // Of 2^32 + 2^18 + 3 elements, of a little over 2^31, and with a side of 2^32 + 8: small or negative once wrapped.
    for (const Ptr<Layer>& layer : {Layer::resize({21846, 65537}), Layer::resize({26755, 26755}),
                                    Layer::pad(INT_MAX, INT_MAX, 1, 1), Layer::resize({}, 1 << 29, 1)})
        for (const int backend : {BACKEND_OPENCL, BACKEND_CPU})
        {
            const Ptr<Net> net = smallNet(backend);
            net->addLayer("grow", layer);
            Mat result;
            EXPECT_TRUE(refusedWith([&] { net->forward(blob, result); }, {"grow", "2147483647"}));
        }
}

/// These need some 16 GB on the device, and as much on the host.
class Gigabytes : public testing::Test
{
protected:
    void SetUp() override
    {
        const runtime::DeviceFacts& device = runtime::Device::current()->facts();
        if (!amount(false, true) || device.maxBufferBytes < (5ULL << 30) || device.globalMemoryBytes < (24ULL << 30))
            GTEST_SKIP() << "only with OCLNET_TEST_LONG, on a device of 24 GiB";
    }
};

TEST_F(Gigabytes, OfTensorAreRightToTheirLastRow)
{
    // Tensors of 16 channels at this width take just under 4 GiB, as floats and as halves.
    constexpr int width = 8192, lastRows = 16;
    for (const auto& [precision, height] : {std::pair(PRECISION_FP32, 8176), {PRECISION_FP16, 16368}})
    {
        const Mat frame = randomFrame(1, {width, height});
        const Ptr<Net> net = smallNet(BACKEND_OPENCL, precision);
        UMat whole, end;
        net->apply(frame, whole);
        net->apply(frame.rowRange(height - 2 * lastRows, height), end);
        const auto lastOf = [&](const UMat& tensor) {
            return valuesOf(
                tensor({Range::all(), Range::all(), {tensor.size[2] - lastRows, tensor.size[2]}, Range::all()}));
        };
        EXPECT_TRUE(near(lastOf(whole), lastOf(end), precision == PRECISION_FP16 ? 1e-2 : 1e-5));
    }
}

TEST_F(Gigabytes, OfImageAreRightToTheirLastRow)
{
    constexpr int side = 38000, lastRows = 128; // past 2^32 bytes
    const Mat end = randomFrame(1, {side, lastRows});
    const UMat image(side, side, CV_8UC3);
    const Range last(side - lastRows, side), inner(side - lastRows / 2, side);
    setTo(image, 1);
    EXPECT_TRUE(identical(image.rowRange(last), Mat(end.size(), end.type(), Scalar::all(1))));
    end.copyTo(image.rowRange(last));

    const std::vector<Worker> functions = {
        [](InputArray from, OutputArray to) { convertTo(from, to, -1, 0.5, 3); },
        [](InputArray from, OutputArray to) {
            gaussianBlur(from, to, {5, 5}, 0);
        },
        [](InputArray from, OutputArray to) {
            gaussianBlur(from, to, {31, 31}, 0);
        },
        [](InputArray from, OutputArray to) { copyMasked(from, _InputOutputArray(to.getUMatRef()), from); }};
    for (const Worker& function : functions)
    {
        UMat result, expected;
        function(image, result);
        function(onDevice(end), expected);
        EXPECT_TRUE(identical(result.rowRange(inner), valuesOf(expected.rowRange(lastRows / 2, lastRows))));
    }
    UMat blob, expected;
    blobFromFrames(image.rowRange(last), blob, {});
    blobFromFrames(end, expected, {});
    EXPECT_TRUE(identical(blob, valuesOf(expected)));
}

} // namespace
} // namespace cv::oclnet::test
