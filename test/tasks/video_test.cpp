// The tasks on YUV frames, in batches and on several streams.
#include "made_up_models.hpp"
#include "tasks/base/batcher.hpp"
#include "tasks/pipeline/channel.hpp"

#include <opencv2/imgcodecs.hpp>

namespace cv::oclnet::test {
namespace {

/// Grey noise on a tint, which YUV holds with no clamping.
Mat picture(int64 seed, Size size)
{
    RNG rng(seed + 1);
    Mat grey(size, CV_8U), colour;
    rng.fill(grey, RNG::UNIFORM, 20, 140);
    cvtColor(grey, colour, COLOR_GRAY2BGR);
    return colour + Scalar(rng.uniform(0, 90), rng.uniform(0, 90), rng.uniform(0, 90));
}

Mat converted(const Mat& frame, int code)
{
    Mat result;
    cvtColor(frame, result, code);
    return result;
}

/// That of cv::cvtColor.
YuvFormat i420()
{
    YuvFormat format;
    format.layout = YUV_I420;
    format.matrix = MATRIX_BT601;
    format.chroma = CHROMA_REPEATED;
    return format;
}

FrameSource sourceOf(std::vector<Mat> frames)
{
    return [frames = std::move(frames), index = size_t{0}](Mat& frame) mutable {
        frame = frames[index % frames.size()];
        return index++ < frames.size();
    };
}

class Videos : public testing::TestWithParam<int>
{
protected:
    /// Each pixel's blue less the mean of all values, which in a batch would be that of all frames.
    Ptr<DepthEstimator> estimatorFor(const graph::Shape& input) const
    {
        MadeUpModel model;
        model.graph.inputs.front().shape = input;
        const graph::ValueId mean = model.add(graph::Reduce{graph::ReduceKind::Mean}, {model.x});
        const graph::ValueId weights = model.graph.addConstant(graph::Tensor::ofFloats({1, 3, 1, 1}, {1, 0, 0}));
        model.gives("map", model.add(graph::Binary{graph::BinaryKind::Sub},
                                     {model.add(graph::Conv(), {model.x, weights}), mean}));
        return DepthEstimator::create(model.statesItsPixels().on(GetParam()));
    }

    static Mat expectedOf(const Mat& frame)
    {
        Mat blue;
        extractChannel(frame, blue, 0);
        blue.convertTo(blue, CV_32F, 1, -mean(frame.reshape(1))[0]);
        return blue;
    }
};

ON_EACH_BACKEND(Videos);

TEST_P(Videos, ABatchGivesEachFrameWhatItWouldGetAlone)
{
    std::vector<Mat> frames(7);
    std::generate(frames.begin(), frames.end(), [seed = 0]() mutable { return picture(seed++, {16, 8}); });
    const FrameSink sink = [&](int64 index, Mat&, Mat& map) {
        EXPECT_LT(norm(map, expectedOf(frames.at(index)), NORM_INF), 1e-3) << index;
        return true;
    };
    for (const int batchSize : {0, 3})
        for (const int declared : {1, -1})
        {
            PipelineParams params;
            params.batchSize = batchSize;
            EXPECT_EQ(estimatorFor({declared, 3, 8, 16})->run(sourceOf(frames), sink, params).frames, 7);
        }
}

TEST_P(Videos, TheDefaultBatchNeverWaitsForAFrame)
{
    tasks::Channel<int64> answered;
    answered.push(-1);
    const FrameSource source = [&](Mat& frame) {
        frame = picture(0, {16, 8});
        return answered.pop() < 4;
    };
    const FrameSink sink = [&](int64 index, Mat&, Mat&) {
        answered.push(index);
        return true;
    };
    EXPECT_EQ(estimatorFor({1, 3, 8, 16})->run(source, sink).frames, 5);
}

TEST_P(Videos, StreamsOfOtherSizesAndFormatsShareATask)
{
    const std::vector<Size> sizes = {{16, 8}, {16, 8}, {12, 10}};
    std::vector<std::vector<Mat>> shown(sizes.size());
    std::vector<FrameStream> streams;
    for (size_t stream = 0; stream < sizes.size(); ++stream)
    {
        std::vector<Mat> frames;
        for (size_t index = 0; index < 6 + 3 * stream; ++index)
        {
            // A YUV source may give BGR at any time.
            const bool isYuv = stream > 0 && index != 4;
            const Mat bgr = picture(static_cast<int64>(3 * index + stream), sizes[stream]);
            frames.push_back(isYuv ? converted(bgr, COLOR_BGR2YUV_I420) : bgr);
            shown[stream].push_back(isYuv ? converted(frames.back(), COLOR_YUV2BGR_I420) : bgr);
        }
        streams.emplace_back(sourceOf(frames)).params.yuv = stream > 0 ? i420() : YuvFormat();
    }
    std::vector<int> seen(sizes.size());
    const StreamSink sink = [&](int stream, int64 index, Mat&, Mat& map) {
        EXPECT_EQ(index, seen.at(stream)++);
        EXPECT_LT(norm(map, expectedOf(shown[stream].at(index)), NORM_INF), 1) << stream << " " << index;
        return true;
    };
    estimatorFor({1, 3, -1, -1})->runStreams(streams, sink, 4);
    EXPECT_EQ(seen, (std::vector{6, 9, 12}));
}

TEST_P(Videos, ANetKeepsItsYuvFormatAndItsTasksFollowIt)
{
    const Mat frame = converted(picture(0, {16, 8}), COLOR_BGR2YUV_I420);
    const Mat expected = expectedOf(converted(frame, COLOR_YUV2BGR_I420));
    InputParams params;
    params.yuv = i420();
    const Ptr<Net> original = estimatorFor({1, 3, -1, -1})->getNet();
    original->setInputParams(params);
    const ScratchFolder folder;
    original->save((folder.path() / "net.yml").string());
    const Ptr<Net> net = readNet((folder.path() / "net.yml").string());
    net->setBackend(GetParam());

    Mat map;
    net->apply(frame, map);
    EXPECT_LT(norm(map.reshape(1, {8, 16}), expected, NORM_INF), 1);
    const Ptr<DepthEstimator> estimator = DepthEstimator::create(net);
    estimator->estimate(frame, map);
    EXPECT_LT(norm(map, expected, NORM_INF), 1);
    estimator->setInputParams(InputParams(), SETTING_YUV);
    estimator->estimate(frame, map);
    EXPECT_EQ(map.size(), frame.size());
    EXPECT_TRUE(refusedWith([&] { Segmenter::create(net)->blurBackground(frame, map); }, {"YUV", "BGR"}));
}

TEST_P(Videos, ARecurrentModelTakesNeitherBatchesNorStreams)
{
    const Ptr<Net> net = Net::create();
    net->addInput("x", {-1, 1, 2, 2});
    net->addInput("sum_in", {-1, 1, 2, 2});
    net->addLayer("sum_out", Layer::arithmetic(ARITHMETIC_ADD), {"x", "sum_in"});
    net->addLayer("map", Layer::activation(ACTIVATION_RELU));
    net->setState("sum_out", "sum_in");
    net->setBackend(GetParam());
    const Ptr<DepthEstimator> estimator = DepthEstimator::create(net);
    const FrameSource ones = sourceOf(std::vector(20, Mat(2, 2, CV_8U, Scalar(1))));
    const FrameSink sink = [](int64 index, Mat&, Mat& map) {
        EXPECT_EQ(map.at<float>(0), static_cast<float>(index + 1));
        return true;
    };
    EXPECT_EQ(estimator->run(ones, sink).frames, 20);
    PipelineParams params;
    params.batchSize = 2;
    EXPECT_TRUE(refusedWith([&] { estimator->run(ones, sink, params); }, {"state", "no batches"}));
    const StreamSink any = [](int, int64, Mat&, Mat&) { return true; };
    EXPECT_TRUE(refusedWith([&] { estimator->runStreams({ones, ones}, any); }, {"state", "clone"}));
}

// Its export has folded away the offset of each picture in a gather.
TEST_P(Videos, Yolo26FindsInABatchWhatItFindsAlone)
{
    const std::string model = dataPath("models/yolo26n/yolo26n.onnx"), images = dataPath("models/images/");
    SKIP_WITHOUT(model);
    SKIP_WITHOUT(images);
    const Ptr<Net> net = readNet(model);
    net->setBackend(GetParam());
    const Ptr<Detector> detector = Detector::create(net);
    const std::vector<Mat> frames = {imread(images + "horses.jpg"), imread(images + "dog.jpg")};
    const DetectionSink sink = [&](int64, Mat& frame, const std::vector<Detection>& found) {
        const std::vector<Detection> alone = detector->detect(frame);
        EXPECT_GE(alone.size(), 3u);
        EXPECT_EQ(found.size(), alone.size());
        for (size_t index = 0; index < std::min(found.size(), alone.size()); ++index)
        {
            EXPECT_EQ(found[index].classId, alone[index].classId);
            EXPECT_NEAR(found[index].score, alone[index].score, 1e-4);
            EXPECT_LT(jaccardDistance(found[index].box, alone[index].box), 1e-3);
        }
        return true;
    };
    PipelineParams params;
    params.batchSize = 2;
    EXPECT_EQ(detector->run(sourceOf(frames), sink, params).frames, 2);
}

TEST(Batches, AreChosenForSmallLayersOnLargeGpus)
{
    const auto sizeFor = [](const runtime::DeviceFacts& device, int side) {
        const Ptr<Net> net = Net::create();
        net->addInput("x", {1, 3, -1, -1});
        net->addLayer("conv", Layer::conv2d(Mat({64, 3, 3, 3}, CV_32F, Scalar(1))));
        return tasks::batchThatPays(device, tasks::TaskNet(net).lower({side, side}), true);
    };
    runtime::DeviceFacts device;
    device.computeUnits = 100;
    device.isGpu = true;
    EXPECT_EQ(sizeFor(device, 128), 8);
    EXPECT_EQ(sizeFor(device, 1024), 1);
    device.sharesHostMemory = true;
    EXPECT_EQ(sizeFor(device, 128), 1);
    EXPECT_EQ(sizeFor(device, 16), 8);
    device.isGpu = false;
    EXPECT_EQ(sizeFor(device, 16), 1);
}

} // namespace
} // namespace cv::oclnet::test
