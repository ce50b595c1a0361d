// The public API on a simulated phone GPU (see phone.cmake), held against the CPU path.
#include "net/tensors.hpp"
#include "support/device.hpp"

namespace cv::oclnet::test {
namespace {

class OnAPhone : public testing::Test
{
protected:
    void SetUp() override { ASSERT_TRUE(onSimulatedPhone()) << "run this through ctest, which sets the limits"; }

    static size_t largestBuffer() { return runtime::Device::current()->facts().maxBufferBytes; }
};

Mat noise(Size size, int type = CV_8UC3)
{
    return randomMat({size.height, size.width}, 1, type, 0, 256);
}

/// Keeps the size, apart from its stride.
Ptr<Layer> conv(int in, int out, int side, int stride = 1, int groups = 1)
{
    ConvParams params;
    params.stride = {stride, stride};
    params.padTop = params.padLeft = params.padBottom = params.padRight = side / 2;
    params.groups = groups;
    const double limit = 3 / std::sqrt(in * side * side / static_cast<double>(groups));
    return Layer::conv2d(randomMat({out, in / groups, side, side}, in + out, CV_32F, -limit, limit),
                         randomMat({out}, side), params);
}

/// It takes pictures of that size, or with an empty one of any.
Ptr<Net> pictureNet(int backend, Size size = {})
{
    Ptr<Net> net = Net::create();
    net->addInput("picture", {-1, 3, -1, -1});
    InputParams params;
    params.size = size;
    params.scale = Scalar::all(1 / 255.);
    net->setInputParams(params);
    net->setBackend(backend);
    return net;
}

/// A layer of each kind that has a kernel of its own in a MobileNet or a ResNet.
Ptr<Net> classifierNet(int backend)
{
    PoolParams average;
    average.type = POOL_AVERAGE;
    average.globalPooling = true;
    Ptr<Net> net = pictureNet(backend, {18, 14});
    net->addLayer("first", conv(3, 16, 3, 2));
    net->addLayer("clipped", Layer::activation(ACTIVATION_CLIP));
    net->addLayer("depthwise", conv(16, 16, 3, 1, 16));
    net->addLayer("pointwise", conv(16, 16, 1));
    net->addLayer("full", conv(16, 16, 3));
    net->addLayer("residual", Layer::arithmetic(ARITHMETIC_ADD), {"full", "clipped"});
    net->addLayer("pooled", Layer::pool2d(PoolParams()));
    net->addLayer("normalised", Layer::lrn());
    net->addLayer("average", Layer::pool2d(average));
    net->addLayer("logits", Layer::fullyConnected(randomMat({300, 16}, 5, CV_32F, -0.25, 0.25)));
    net->addLayer("scores", Layer::softmax());
    return net;
}

/// Rows as YOLOv5 gives them for 32 x 32 pixels and two classes.
Ptr<Net> detectorNet(int backend)
{
    constexpr int rows = 3 * (4 * 4 + 2 * 2 + 1);
    Ptr<Net> net = pictureNet(backend, {32, 32});
    net->addLayer("features", conv(3, 4, 3, 16));
    net->addLayer("head", Layer::fullyConnected(randomMat({rows * 7, 4 * 2 * 2}, 5)));
    net->addLayer("fractions", Layer::activation(ACTIVATION_LOGISTIC));
    net->addLayer("rows", Layer::reshape({0, rows, 7}));
    net->addConstant("units", Matx<float, 1, 7>(32, 32, 16, 16, 1, 1, 1));
    net->addLayer("boxes", Layer::arithmetic(ARITHMETIC_MULTIPLY), {"rows", "units"});
    return net;
}

/// Doubles a picture. Its feature map takes 64 bytes for each pixel of the result.
Ptr<Net> upscalerNet(int backend)
{
    Ptr<Net> net = pictureNet(backend);
    net->addLayer("features", conv(3, 16, 3));
    net->addLayer("large", Layer::resize({}, 2, 2, INTER_NEAREST));
    net->addLayer("colours", Layer::slice(1, 0, 3));
    net->addLayer("result", Layer::activation(ACTIVATION_LOGISTIC));
    return net;
}

TEST_F(OnAPhone, AWholeNetRunsOnTheTiledKernelsInEitherPrecision)
{
    const Mat frame = noise({31, 23});
    Mat expected, blob;
    classifierNet(BACKEND_CPU)->apply(frame, expected, {"logits"});

    const Ptr<Net> net = classifierNet(BACKEND_OPENCL);
    blobFromFrames(frame, blob, net->getInputParams());
    for (const auto& [precision, tolerance] : {std::pair{PRECISION_FP32, 1e-5}, {PRECISION_FP16, 3e-3}})
    {
        net->setPrecision(precision);
        UMat logits;
        net->apply(onDevice(frame), logits, {"logits"});
        EXPECT_TRUE(near(logits, expected, tolerance));

        std::string kernels;
        for (const LayerProfile& launch : net->profile(blob, {"logits"}))
            kernels += launch.kernel + "\n";
        EXPECT_NE(kernels.find("gemm"), std::string::npos) << kernels;
        EXPECT_EQ(kernels.find("reference"), std::string::npos) << kernels;
    }
}

TEST_F(OnAPhone, AClassifierGivesTheClassesOfTheCpuPath)
{
    const Mat frame = noise({31, 23});
    const auto expected = Classifier::create(classifierNet(BACKEND_CPU))->classify(frame);
    const auto found = Classifier::create(classifierNet(BACKEND_OPENCL))->classify(onDevice(frame));
    ASSERT_EQ(found.size(), expected.size());
    for (size_t index = 0; index < found.size(); ++index)
    {
        EXPECT_EQ(found[index].classId, expected[index].classId);
        EXPECT_NEAR(found[index].score, expected[index].score, 1e-5);
    }
}

TEST_F(OnAPhone, ADetectorFindsTheBoxesOfTheCpuPath)
{
    const Mat frame = noise({40, 30});
    const auto expected = Detector::create(detectorNet(BACKEND_CPU), LAYOUT_YOLO_V5)->detect(frame);
    const auto found = Detector::create(detectorNet(BACKEND_OPENCL), LAYOUT_YOLO_V5)->detect(onDevice(frame));
    ASSERT_GT(expected.size(), 5U);
    ASSERT_EQ(found.size(), expected.size());
    for (size_t index = 0; index < found.size(); ++index)
    {
        EXPECT_EQ(found[index].classId, expected[index].classId);
        EXPECT_NEAR(found[index].score, expected[index].score, 1e-5);
        EXPECT_LT(norm(found[index].box.tl() - expected[index].box.tl()), 1e-2);
        EXPECT_LT(norm(found[index].box.br() - expected[index].box.br()), 1e-2);
    }
}

TEST_F(OnAPhone, ANetRefusesATensorPastTheLargestBufferAndAnUpscalerTilesIt)
{
    const Mat picture = noise({88, 12});
    const Ptr<Net> net = upscalerNet(BACKEND_OPENCL);
    UMat result;
    EXPECT_TRUE(refusedWith([&] { net->apply(picture, result); }, {"largest buffer", std::to_string(largestBuffer())}));

    Mat expected;
    Upscaler::create(upscalerNet(BACKEND_CPU))->upscale(picture, expected);
    EXPECT_GT(costOf([&] { Upscaler::create(net)->upscale(onDevice(picture), result); }).launches, 0);
    EXPECT_LE(norm(result, expected, NORM_INF), 1);
}

TEST_F(OnAPhone, ImageFunctionsGiveWhatTheyGiveForAMat)
{
    const Mat picture = noise({37, 11}), mask = noise(picture.size(), CV_8U) > 128;
    const UMat devicePicture = onDevice(picture), deviceMask = onDevice(mask);
    const auto expectSame = [&](const char* name, const auto& call) {
        Mat expected = Mat::zeros(picture.size(), picture.type());
        UMat result = onDevice(expected);
        call(picture, mask, expected);
        EXPECT_GT(costOf([&] { call(devicePicture, deviceMask, result); }).launches, 0) << name;
        EXPECT_LE(norm(result, expected, NORM_INF), 1e-3) << name;
    };
    expectSame("setTo", [](auto&, auto& flags, auto& dst) { setTo(dst, Scalar(1, 2, 3), flags); });
    expectSame("copyMasked", [](auto& src, auto& flags, auto& dst) { copyMasked(src, dst, flags); });
    expectSame("convertTo", [](auto& src, auto&, auto& dst) { convertTo(src, dst, CV_32F, 0.5, 3); });
    for (const int taps : {5, 65}) // in one pass, and in two
        expectSame("sepFilter", [&](auto& src, auto&, auto& dst) {
            sepFilter(src, dst, CV_32F, getGaussianKernel(taps, 0), getGaussianKernel(3, 0));
        });
    expectSame("blobFromFrames and back", [](auto& src, auto&, auto& dst) {
        InputParams params;
        params.size = {20, 16};
        params.fit = FIT_LETTERBOX;
        blobFromFrames(src, dst, params);
        framesFromBlob(dst, dst, CV_32F, params);
    });
}

} // namespace
} // namespace cv::oclnet::test
