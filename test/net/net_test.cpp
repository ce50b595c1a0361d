#include "net/plan_cache.hpp"
#include "net/tensors.hpp"
#include "runtime/device.hpp"
#include "support/device.hpp"
#include "support/reference.hpp"

#include <thread>

namespace cv::oclnet::test {
namespace {

const Mat weights = randomMat({3, 3, 3, 3}, 1), bias = randomMat({3}, 2);

/// relu(conv(x)) + x, at any size.
Ptr<Net> residualNet(int backend)
{
    ConvParams same;
    same.padTop = same.padLeft = same.padBottom = same.padRight = 1;
    Ptr<Net> net = Net::create();
    net->addInput("x", {-1, 3, -1, -1});
    net->addLayer("conv", Layer::conv2d(weights, bias, same));
    net->addLayer("relu", Layer::activation(ACTIVATION_RELU));
    net->addLayer("sum", Layer::arithmetic(ARITHMETIC_ADD), {"relu", "x"});
    net->setBackend(backend);
    return net;
}

Array convolved(const Mat& x)
{
    const graph::Conv op{{{3, 3}, {1, 1}, {1, 1}, {1, 1, 1, 1}}};
    return reference::conv(op, arrayOf(x), arrayOf(weights), net::toTensor(bias, "bias").reshaped({3}));
}

Array residual(const Mat& x)
{
    return reference::binary(graph::BinaryKind::Add, reference::unary({graph::UnaryKind::Relu}, convolved(x)),
                             arrayOf(x));
}

Mat blobOf(InputArrayOfArrays frames, const InputParams& params = {})
{
    Mat blob;
    blobFromFrames(frames, blob, params, 3);
    return blob;
}

class NetOnBackend : public testing::TestWithParam<int>
{
protected:
    const Ptr<Net> net = residualNet(GetParam());
    const Mat x = randomMat({2, 3, 5, 7}, 3);
};
INSTANTIATE_TEST_SUITE_P(Each, NetOnBackend, testing::ValuesIn(backends()),
                         [](const auto& info) { return info.param == BACKEND_CPU ? "Cpu" : "OpenCl"; });

TEST_P(NetOnBackend, RunsWhereItIsToldWhateverItsArraysAre)
{
    Mat fromMat, fromUMat;
    UMat toUMat, betweenUMats;
    const auto cost = costOf([&] {
        net->forward(x, fromMat);
        net->forward(onDevice(x), fromUMat);
        net->forward(x, toUMat);
        net->forward(onDevice(x), betweenUMats);
    });
    for (const _InputArray& y : std::vector<_InputArray>{fromMat, fromUMat, toUMat, betweenUMats})
        EXPECT_TRUE(near(y, residual(x)));
    EXPECT_EQ(cost.launches > 0, GetParam() == BACKEND_OPENCL);
    EXPECT_EQ(net->getActiveBackend(), GetParam());
}

TEST_P(NetOnBackend, GivesNamedTensorsInTheOrderAskedFor)
{
    std::vector<UMat> outputs(7);
    net->forward(x, outputs, {"sum", "conv", "x", "sum"});
    ASSERT_EQ(outputs.size(), 4u);
    EXPECT_TRUE(near(outputs[0], residual(x)));
    EXPECT_TRUE(near(outputs[1], convolved(x)));
    EXPECT_TRUE(near(outputs[2], x, 0));
    EXPECT_TRUE(near(outputs[3], residual(x)));
}

TEST_P(NetOnBackend, ReadsAndWritesRoisAndNothingAroundThem)
{
    const std::vector<Range> part = {Range(1, 3), Range(0, 3), Range(2, 7), Range(1, 8)};
    const Mat source = randomMat({3, 4, 8, 9}, 4), before = randomMat({3, 4, 8, 9}, 5);
    Mat expected = before.clone(), dense;
    net->forward(source(part).clone(), dense);
    dense.copyTo(expected(part));

    const Mat parent = before.clone();
    net->forward(source(part), parent(part));
    EXPECT_TRUE(near(parent, expected));
    const UMat deviceParent = onDevice(before);
    net->forward(onDevice(source)(part), deviceParent(part));
    EXPECT_TRUE(near(deviceParent, expected));
}

TEST_P(NetOnBackend, AnOutputMayBeTheInput)
{
    Mat host = x.clone();
    UMat device = onDevice(x);
    net->forward(host, host);
    net->forward(device, device);
    EXPECT_TRUE(near(host, residual(x)));
    EXPECT_TRUE(near(device, residual(x)));

    const Mat picture = randomMat({6, 4}, 6, CV_32FC3);
    UMat frame = onDevice(picture);
    net->apply(frame, frame);
    EXPECT_TRUE(near(frame, residual(blobOf(picture))));
}

TEST_P(NetOnBackend, ALaterCallLeavesEarlierOutputsAlone)
{
    Mat host, later;
    UMat device;
    net->forward(x, host);
    net->forward(x, device);
    net->forward(randomMat({2, 3, 5, 7}, 7), later);
    EXPECT_TRUE(near(host, residual(x)));
    EXPECT_TRUE(near(device, residual(x)));
}

TEST_P(NetOnBackend, FollowsMoreSizesThanItKeepsPlansFor)
{
    Mat y;
    for (int round = 0; round < 2; ++round)
        for (int width = 1; width <= static_cast<int>(net::PlanCache<int>::capacity) + 2; ++width)
        {
            const Mat input = randomMat({1 + width % 2, 3, 2 + width % 5, width}, width);
            net->forward(input, y);
            ASSERT_TRUE(near(y, residual(input))) << "width " << width;
        }
}

TEST_P(NetOnBackend, ApplyIsForwardOnTheBlobOfItsFrames)
{
    InputParams params;
    params.size = {10, 8};
    params.fit = FIT_LETTERBOX;
    params.mean = {100, 110, 120};
    params.scale = Scalar::all(1 / 128.);
    params.swapRB = true;
    net->setInputParams(params);
    const std::vector<Mat> frames = {randomMat({20, 31}, 8, CV_8UC3, 0, 256)(Rect(3, 2, 25, 15)),
                                     randomMat({12, 9}, 9, CV_8UC1, 0, 256), randomMat({7, 7}, 10, CV_16UC4, 0, 256)};
    Mat y;
    net->apply(frames, y);
    EXPECT_TRUE(near(y, residual(blobOf(frames, params))));
    net->apply(frames[2], y);
    EXPECT_TRUE(near(y, residual(blobOf(frames[2], params))));
}

TEST_P(NetOnBackend, TakesAUMatThatIsOnNoDeviceOrBorrowsHostMemory)
{
    ocl::setUseOpenCL(false);
    UMat input = onDevice(x), output(x.dims, x.size.p, CV_32F);
    ocl::setUseOpenCL(true);
    net->forward(input, output);
    EXPECT_TRUE(near(output, residual(x)));

    const Mat result(x.dims, x.size.p, CV_32F);
    net->forward(x.getUMat(ACCESS_READ), result.getUMat(ACCESS_WRITE));
    EXPECT_TRUE(near(result, residual(x)));
}

TEST_P(NetOnBackend, ATensorOfOneAxisIsAColumn)
{
    const Ptr<Net> list = Net::create();
    list->setBackend(GetParam());
    list->addInput("x", {-1});
    list->addLayer("odd", Layer::slice(-1, 1, 5, 2));
    Mat y;
    list->forward(Mat_<float>({1, 2, 3, 4, 5}), y);
    EXPECT_TRUE(near(y, Mat_<float>({2, 4}), 0));
    std::vector<float> values;
    list->forward(std::vector<float>{6, 7, 8, 9}, values);
    EXPECT_EQ(values, (std::vector<float>{7, 9}));
}

TEST_P(NetOnBackend, ARefusedCallNamesTheCauseAndLeavesTheOutput)
{
    Mat y(2, 2, CV_8U, Scalar(7));
    EXPECT_TRUE(refusedWith([&] { net->forward(Mat(4, 4, CV_8UC3), y); }, {"\"x\"", "CV_32FC1", "CV_8UC3"}));
    EXPECT_TRUE(refusedWith([&] { net->forward(randomMat({1, 4, 5, 5}, 1), y); }, {"1x4x5x5"}));
    EXPECT_TRUE(refusedWith([&] { net->forward(Mat(), y); }, {"empty"}));
    EXPECT_TRUE(refusedWith([&] { net->forward(std::vector<Mat>{x, x}, y); }, {"1 input", "not 2"}));
    EXPECT_TRUE(refusedWith([&] { net->forward(x, y, {"nowhere"}); }, {"nowhere"}));
    EXPECT_TRUE(refusedWith([&] { net->forward(x, y, {"conv", "sum"}); }, {"2 outputs", "vector"}));
    EXPECT_TRUE(refusedWith([&] { net->forward(x, noArray()); }, {"noArray"}));
    EXPECT_TRUE(refusedWith([&] { net->apply(x, y); }, {"forward()"}));
    EXPECT_TRUE(refusedWith([&] { net->apply(Mat(4, 4, CV_64FC3), y); }, {"CV_64F"}));
    const std::vector<Mat> unequal = {Mat(4, 4, CV_8U), Mat(4, 5, CV_8U)};
    EXPECT_TRUE(refusedWith([&] { net->apply(unequal, y); }, {"InputParams::size"}));
    EXPECT_TRUE(near(y, Mat(2, 2, CV_8U, Scalar(7)), 0));

    net->forward(x, y);
    EXPECT_TRUE(near(y, residual(x)));
}

TEST_P(NetOnBackend, ThreadsWithQueuesOfTheirOwnGetRightAnswersFromOneNetAndFromClones)
{
    const auto device = runtime::Device::current();
    const auto execution = device ? device->execution() : ocl::OpenCLExecutionContext();
    const auto work = [&](int seed, const Ptr<Net>& own) {
        if (!execution.empty())
            execution.cloneWithNewQueue().bind();
        const Mat input = randomMat({1, 3, 24, 24}, seed);
        const UMat source = onDevice(input);
        std::vector<UMat> results(20);
        for (UMat& result : results)
            own->forward(source, result);
        const Array expected = residual(input);
        for (const UMat& result : results)
            EXPECT_TRUE(near(result, expected));
    };
    std::thread threads[] = {std::thread(work, 1, net), std::thread(work, 2, net), std::thread(work, 3, net->clone()),
                             std::thread(work, 4, net->clone())};
    for (std::thread& thread : threads)
        thread.join();
}

TEST_P(NetOnBackend, TheProfileCountsTheConvolution)
{
    const std::vector<LayerProfile> layers = net->profile(x);
    const auto conv = std::max_element(layers.begin(), layers.end(),
                                       [](const LayerProfile& a, const LayerProfile& b) { return a.flops < b.flops; });
    ASSERT_NE(conv, layers.end());
    EXPECT_EQ(conv->layer, "conv");
    EXPECT_GE(conv->flops, 2 * 27 * x.total());
    EXPECT_FALSE(conv->kernel.empty());
}

TEST(Net, ASteadyApplyBetweenUMatsOnlyLaunchesKernels)
{
    SKIP_WITHOUT_OPENCL();
    const Ptr<Net> net = residualNet(BACKEND_AUTO);
    const Mat picture = randomMat({12, 16}, 1, CV_32FC3);
    const UMat frames[] = {onDevice(picture(Rect(0, 0, 9, 9))), onDevice(picture)};
    UMat outputs[2];
    const auto both = [&] {
        net->apply(frames[0], outputs[0]);
        net->apply(frames[1], outputs[1]);
    };
    EXPECT_GT(costOf(both).allocations, 0);
    both();

    const runtime::Counters steady = costOf(both);
    EXPECT_GT(steady.launches, 0);
    EXPECT_EQ(steady.hostTransfers, 0);
    EXPECT_EQ(steady.allocations, 0);
    EXPECT_EQ(steady.compilations + steady.cacheLoads, 0);
    EXPECT_TRUE(near(outputs[1], residual(blobOf(picture))));

    // The same counters do see a call that is not steady.
    Mat host;
    UMat fresh;
    EXPECT_EQ(costOf([&] { net->apply(picture, host); }).hostTransfers, 2);
    EXPECT_EQ(costOf([&] { net->apply(frames[1], fresh); }).allocations, 1);
}

TEST(Net, ThePlanThatWasUsedLongestAgoGoesFirst)
{
    graph::Graph graph;
    graph.addOutput("x", graph.addInput("x", std::nullopt));
    const graph::Lowering lowering(std::make_shared<graph::Graph>(graph));
    net::PlanCache<int> cache;
    const auto isPlannedAnew = [&](int size) {
        bool anew = false;
        cache.get({{{{size}}}}, lowering, [&](const graph::Schedule&) {
            anew = true;
            return std::make_unique<int>();
        });
        return anew;
    };
    const int capacity = net::PlanCache<int>::capacity;
    for (int size = 1; size <= capacity; ++size)
        EXPECT_TRUE(isPlannedAnew(size));
    EXPECT_FALSE(isPlannedAnew(1));
    EXPECT_TRUE(isPlannedAnew(capacity + 1));
    EXPECT_FALSE(isPlannedAnew(1));
    EXPECT_TRUE(isPlannedAnew(2));
}

TEST(Net, ACloneSharesThePackedWeightsAndNotLaterChanges)
{
    SKIP_WITHOUT_OPENCL();
    const Ptr<Net> net = residualNet(BACKEND_OPENCL), copy = net->clone();
    const Mat x = randomMat({1, 3, 4, 4}, 1);
    const UMat input = onDevice(x);
    UMat y;
    const int64_t uploads = costOf([&] { net->forward(input, y); }).hostTransfers;
    EXPECT_LT(costOf([&] { copy->forward(input, y); }).hostTransfers, uploads);

    net->addLayer("more", Layer::softmax());
    copy->forward(input, y);
    EXPECT_TRUE(near(y, residual(x)));
}

TEST(Net, WithOpenClSwitchedOffAutoTakesTheCpuAndOpenClIsAnError)
{
    SKIP_WITHOUT_OPENCL();
    const Mat x = randomMat({1, 3, 4, 4}, 1);
    const Ptr<Net> net = residualNet(BACKEND_AUTO);
    Mat y;
    net->forward(x, y);
    EXPECT_EQ(net->getActiveBackend(), BACKEND_OPENCL);

    ocl::setUseOpenCL(false);
    EXPECT_EQ(net->getActiveBackend(), BACKEND_CPU);
    EXPECT_EQ(costOf([&] { net->forward(x, y); }).launches, 0);
    EXPECT_TRUE(refusedWith([&] { residualNet(BACKEND_OPENCL)->forward(x, y); }, {"selectDevice"}));
    ocl::setUseOpenCL(true);
    EXPECT_TRUE(near(y, residual(x)));
}

TEST(Net, StaysInItsContextWhenTheThreadMovesToAnother)
{
    SKIP_WITHOUT_OPENCL();
    const Mat x = randomMat({1, 3, 4, 4}, 1);
    const Ptr<Net> net = residualNet(BACKEND_OPENCL);
    const UMat atHome = onDevice(x);
    UMat y;
    net->forward(atHome, y);

    cl_device_id device = runtime::Device::current()->facts().id;
    cl_context handle = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    const ocl::Context other = ocl::Context::fromHandle(handle);
    clReleaseContext(handle);
    const ocl::OpenCLExecutionContextScope scope(ocl::OpenCLExecutionContext::create(other, other.device(0)));
    UMat abroad;
    EXPECT_EQ(costOf([&] { net->forward(onDevice(x), abroad); }).compilations, 0);
    EXPECT_TRUE(near(abroad, residual(x)));
    EXPECT_TRUE(refusedWith([&] { residualNet(BACKEND_CPU)->forward(atHome, abroad); }, {"another OpenCL context"}));
}

TEST(Net, HalfPrecisionActsOnlyWhenAskedForAndSparesLayersKeptSingle)
{
    SKIP_WITHOUT_OPENCL();
    // 1000 x is beyond half, and the second layer brings it back.
    const Ptr<Net> net = Net::create();
    net->addInput("x");
    net->addLayer("up", Layer::conv2d(Mat({1, 1, 1, 1}, CV_32F, Scalar(1000))));
    net->addLayer("down", Layer::conv2d(Mat({1, 1, 2, 2}, CV_32F, Scalar(1 / 4000.))));
    const Mat x({1, 1, 3, 3}, CV_32F, Scalar(200)), expected({1, 1, 2, 2}, CV_32F, Scalar(200));
    const auto isRight = [&] {
        Mat y;
        net->forward(x, y);
        return near(y, expected);
    };
    net->setLayerPrecision("up", PRECISION_FP16);
    EXPECT_TRUE(isRight());
    net->setPrecision(PRECISION_FP16);
    EXPECT_FALSE(isRight());
    net->setBackend(BACKEND_CPU);
    EXPECT_TRUE(isRight());
    net->setBackend(BACKEND_OPENCL);
    net->setLayerPrecision("up", PRECISION_FP32);
    net->setLayerPrecision("down", PRECISION_FP32);
    EXPECT_TRUE(isRight());
}

TEST(Net, TellsItsNamesAndShapes)
{
    const Ptr<Net> net = residualNet(BACKEND_AUTO);
    net->addLayer("small", Layer::pool2d({}), {"conv"});
    using Names = std::vector<String>;
    EXPECT_EQ(net->getInputNames(), Names{"x"});
    EXPECT_EQ(net->getOutputNames(), (Names{"sum", "small"}));
    EXPECT_EQ(net->getLayerNames(), (Names{"conv", "relu", "sum", "small"}));
    EXPECT_EQ(net->getTensorNames(), (Names{"conv", "relu", "small", "sum", "x"}));
    EXPECT_EQ(net->getInputShape(), (std::vector<int>{-1, 3, -1, -1}));
    EXPECT_EQ(net->getOutputShapes({{2, 3, 8, 6}}), (std::vector<std::vector<int>>{{2, 3, 8, 6}, {2, 3, 4, 3}}));
    net->clear();
    EXPECT_TRUE(net->empty());
}

TEST(Net, RefusesWrongSettingsAndLayersAndStaysAsItWas)
{
    const Ptr<Net> net = residualNet(BACKEND_AUTO);
    InputParams params;
    params.fit = 9;
    Mat y;
    EXPECT_TRUE(refusedWith([&] { Net::create()->apply(Mat(2, 2, CV_8U), y); }, {"empty"}));
    EXPECT_TRUE(refusedWith([&] { Net::create()->addLayer("a", Layer::softmax()); }, {"addInput"}));
    EXPECT_TRUE(refusedWith([&] { net->setBackend(5); }, {"BACKEND_CPU"}));
    EXPECT_TRUE(refusedWith([&] { net->setPrecision(5); }, {"PRECISION_FP16"}));
    EXPECT_TRUE(refusedWith([&] { net->setInputParams(params); }, {"fit"}));
    EXPECT_TRUE(refusedWith([&] { net->setLayerPrecision("b", PRECISION_FP32); }, {"\"b\""}));
    EXPECT_TRUE(refusedWith([&] { residualNet(BACKEND_CPU)->tune({{1, 3, 4, 4}}); }, {"OpenCL"}));
    EXPECT_TRUE(refusedWith([&] { net->getInputShape(1); }, {"input 1"}));
    EXPECT_TRUE(refusedWith([&] { net->addInput("y", {1, 0}); }, {"\"y\"", "positive"}));
    EXPECT_TRUE(refusedWith([&] { net->addLayer("conv", Layer::softmax()); }, {"\"conv\"", "already"}));
    EXPECT_TRUE(refusedWith([&] { net->addLayer("a", Layer::softmax(), {"b"}); }, {"\"a\"", "\"b\""}));
    EXPECT_TRUE(refusedWith([&] { net->addLayer("a", Layer::arithmetic(ARITHMETIC_ADD)); }, {"reads 2", "not 1"}));
    EXPECT_TRUE(refusedWith([&] { net->addLayer("a", nullptr); }, {"Layer"}));
    EXPECT_EQ(net->getTensorNames(), residualNet(BACKEND_AUTO)->getTensorNames());
}

TEST(Net, ASavedNetKeepsItsWeightsAndSettings)
{
    const Ptr<Net> net = residualNet(BACKEND_CPU);
    InputParams params;
    params.size = {9, 6};
    params.mean = {1.5, 2, 3};
    params.scale = {1 / 255., 1 / 127., 1 / 3.};
    params.padValue = {114, 7, 0};
    params.fit = FIT_LETTERBOX;
    params.interpolation = INTER_AREA;
    params.swapRB = params.transpose = true;
    net->setInputParams(params);
    net->setPrecision(PRECISION_FP16_FAST);
    const Mat frame = randomMat({20, 30}, 1, CV_8UC3, 0, 256);
    Mat expected, y;
    net->apply(frame, expected);

    const ScratchFolder folder;
    for (const char* name : {"net.yml", "net.xml", "net.json"})
    {
        const std::string path = (folder.path() / name).string();
        net->save(path);
        for (const Ptr<Net>& loaded : {Algorithm::load<Net>(path), readNet(path)})
        {
            EXPECT_EQ(loaded->getPrecision(), PRECISION_FP16_FAST);
            EXPECT_EQ(loaded->getBackend(), BACKEND_AUTO);
            loaded->setBackend(BACKEND_CPU);
            loaded->apply(frame, y);
            EXPECT_TRUE(near(y, expected, 0)) << name;
        }
    }
    EXPECT_TRUE(refusedWith([&] { net->save((folder.path() / "no/such.yml").string()); }, {"cannot be written"}));
}

TEST(Net, ASavedNetWithAnUnknownSettingIsRefused)
{
    FileStorage storage(".yml", FileStorage::WRITE | FileStorage::MEMORY);
    storage << "net"
            << "{";
    residualNet(BACKEND_AUTO)->write(storage);
    storage << "}";
    std::string saved = storage.releaseAndGetString();
    saved.replace(saved.find("stretch"), 7, "squeeze");
    EXPECT_TRUE(refusedWith([&] { Algorithm::loadFromString<Net>(saved); }, {"\"fit\"", "letterbox"}));
}

TEST(Net, AModelFromMemoryBringsItsFormatsConventionAndItsSize)
{
    const std::string cfg =
        "[net]\nwidth=4\nheight=2\nchannels=3\n[convolutional]\nfilters=1\nsize=1\nactivation=linear";
    // Version 0.1.0, no pictures seen, a bias of 0, and a weight for red, green and blue.
    std::vector<uchar> file(16);
    file[4] = 1;
    const Vec4f values(0, 255, 0, 0);
    file.insert(file.end(), reinterpret_cast<const uchar*>(values.val), reinterpret_cast<const uchar*>(values.val + 4));

    const Ptr<Net> net = readNet(std::vector<uchar>(cfg.begin(), cfg.end()), file);
    Mat y;
    net->apply(Mat(9, 9, CV_8UC3, Scalar(10, 20, 30)), y);
    EXPECT_TRUE(near(y, Mat({1, 1, 2, 4}, CV_32F, Scalar(30))));
    EXPECT_EQ(net->getInputParams().toFrame({2, 1, 2, 1}, {8, 8}), Rect2f(4, 4, 4, 4));
}

} // namespace
} // namespace cv::oclnet::test
