#include "spy/spy.hpp"
#include "trust/workloads.hpp"

namespace cv::oclnet::test {
namespace {

class CallersArrays : public testing::TestWithParam<Workload>
{
protected:
    const Mat frame = randomFrame(1), other = randomFrame(2);
    const Mat expected = expectedOf(GetParam(), frame);
    Worker worker = GetParam().start();
};
INSTANTIATE_TEST_SUITE_P(Of, CallersArrays, testing::ValuesIn(workloads()), testing::PrintToStringParamName());

TEST_P(CallersArrays, ThatAreNotTheOutputStayAsTheyWere)
{
    const UMat input = onDevice(frame);
    UMat earlier, later;
    worker(input, earlier);
    worker(onDevice(other), later);
    worker(onDevice(randomFrame(3, {40, 32})), later);
    EXPECT_TRUE(identical(input, frame));
    EXPECT_TRUE(identical(earlier, expected));
}

TEST_P(CallersArrays, AroundARoiStayAsTheyWere)
{
    std::vector<int> sizes;
    std::vector<Range> inside;
    for (int axis = 0; axis < expected.dims; ++axis)
    {
        sizes.push_back(expected.size[axis] + 3);
        inside.emplace_back(1, expected.size[axis] + 1);
    }
    const Mat whole = randomMat(sizes, 4, expected.type(), 0, 100);
    const UMat parent = onDevice(whole);
    UMat roi = parent(inside);
    worker(onDevice(frame), roi);
    expected.copyTo(whole(inside));
    EXPECT_TRUE(identical(parent, whole));
}

TEST_P(CallersArrays, MayBeInputAndOutputAtOnce)
{
    UMat both = onDevice(frame);
    worker(both, both);
    EXPECT_TRUE(identical(both, expected));

    Mat apart, together = frame.clone();
    worker(frame, apart);
    worker(together, together);
    EXPECT_TRUE(identical(together, apart));
}

TEST_P(CallersArrays, AndTheirWorkerMayGoBeforeTheDeviceHasStarted)
{
    const Pooling pooling(true);
    UMat input = onDevice(frame), result;
    std::vector<UMat> strangers(16);
    {
        const Gate gate;
        worker(input, result);
        input.release();
        worker = nullptr;
        // Given the chance, these take from the pool what the device has yet to read or write.
        onThread(ocl::OpenCLExecutionContext::getCurrent().cloneWithNewQueue(), [&] {
            std::generate(strangers.begin(), strangers.end(), [&] { return onDevice(other); });
        }).get();
    }
    EXPECT_TRUE(identical(result, expected));
    for (const UMat& stranger : strangers)
        EXPECT_TRUE(identical(stranger, other));
}

TEST_P(CallersArrays, ThatBorrowHostMemoryAreDoneWithOnReturn)
{
    UMat result;
    worker(onDevice(other), result);
    Mat host = frame.clone();
    {
        const Gate gate;
        worker(host.getUMat(ACCESS_READ), result);
        host = Scalar();
    }
    EXPECT_TRUE(identical(result, expected));
}

TEST(ACallThatThrows, HasWaitedForWhatItStarted)
{
    SKIP_WITHOUT_SPY();
    const Ptr<Net> net = smallNet();
    const Mat blob = randomMat({1, 3, 8, 8}, 1);
    UMat result;
    net->forward(blob.getUMat(ACCESS_READ), result);
    const Gate gate;
    spy::inject({CL_OUT_OF_RESOURCES, 1, false, "clEnqueueNDRangeKernel"});
    EXPECT_THROW(net->forward(blob.getUMat(ACCESS_READ), result), Exception);
    spy::repair();
    EXPECT_TRUE(gate.isOpen());
}

TEST(Settings, MayChangeBetweenAnyTwoCalls)
{
    const Ptr<Net> net = smallNet();
    const Ptr<Upscaler> upscaler = Upscaler::create(smallNet());
    Random random(1);
    UMat result, picture;
    for (int round = 0; round < amount(40, 1000); ++round)
    {
        const int backend = random.pick<int>({BACKEND_OPENCL, BACKEND_AUTO, BACKEND_CPU});
        const int precision = random.pick<int>({PRECISION_FP32, PRECISION_FP16});
        const Mat frame = randomFrame(round, Size(random.between(1, 3), random.between(1, 2)) * 8);
        const std::vector<Mat> batch(random.between(1, 2), frame);
        for (const Ptr<Net>& changed : {net, upscaler->getNet()})
        {
            changed->setBackend(backend);
            changed->setPrecision(precision);
        }
        net->apply(batch, result);
        upscaler->upscale(onDevice(frame), picture);

        UMat expected;
        smallNet(backend, precision)->apply(batch, expected);
        ASSERT_TRUE(identical(result, valuesOf(expected))) << "round " << round;
        Upscaler::create(smallNet(backend, precision))->upscale(onDevice(frame), expected);
        ASSERT_TRUE(identical(picture, valuesOf(expected))) << "round " << round;
    }
}

} // namespace
} // namespace cv::oclnet::test
