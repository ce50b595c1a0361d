#include "base/error.hpp"
#include "made_up_models.hpp"
#include "runtime/counters.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/oclnet.hpp>

namespace cv::oclnet::test {
namespace {

struct Expected
{
    int classId = 0;
    float score = 0;
    Rect2f box;
};

testing::AssertionResult are(const std::vector<Detection>& found, const std::vector<Expected>& expected,
                             float scoreTolerance = 1e-5f, float pixelTolerance = 1e-2f)
{
    const auto matches = [&](const Detection& a, const Expected& b) {
        return a.classId == b.classId && std::abs(a.score - b.score) <= scoreTolerance &&
               norm(a.box.tl() - b.box.tl()) <= pixelTolerance && norm(a.box.br() - b.box.br()) <= pixelTolerance;
    };
    if (std::equal(found.begin(), found.end(), expected.begin(), expected.end(), matches))
        return testing::AssertionSuccess();
    auto failure = testing::AssertionFailure() << "found " << found.size();
    for (const Detection& detection : found)
        failure << text("\n", detection.classId, " ", detection.score, " ", detection.box);
    return failure;
}

Mat transposed(const Mat& tensor)
{
    return Mat(tensor.reshape(1, tensor.size[1]).t()).reshape(1, {1, tensor.size[2], tensor.size[1]});
}

const Mat white(64, 128, CV_8UC3, Scalar::all(255)), black(64, 128, CV_8UC3, Scalar());
/// Of a 64x32 input at strides of 8, 16 and 32.
constexpr int cells = 8 * 4 + 4 * 2 + 2 * 1;

/// The parameter is the back end.
class Detecting : public testing::TestWithParam<int>
{
protected:
    /// A net of 64x32 that gives these outputs for a white picture, and nothing above zero for a black one.
    static Ptr<Net> netGiving(const std::vector<std::pair<String, Mat>>& outputs)
    {
        Ptr<Net> net = Net::create();
        net->addInput("x", {-1, 1, 32, 64});
        net->addLayer("row", Layer::slice(2, 16, 17));
        net->addLayer("pixel", Layer::slice(3, 32, 33));
        std::vector<int> shape(outputs.front().second.dims, 1);
        shape[0] = 0;
        net->addLayer("limit", Layer::reshape(shape));
        for (const auto& [name, tensor] : outputs)
        {
            net->addConstant(name + " values", tensor);
            net->addLayer(name, Layer::arithmetic(ARITHMETIC_MIN), {"limit", name + " values"});
        }
        net->setBackend(GetParam());
        return net;
    }

    static Ptr<Net> netGiving(const Mat& output) { return netGiving({{"output", output}}); }

    /// Rows of two classes, as YOLOv5 gives them.
    static Ptr<Net> yoloV5(const std::vector<std::vector<float>>& rows)
    {
        std::map<int, std::vector<float>> runs;
        for (size_t index = 0; index < rows.size(); ++index)
            runs[7 * (3 * cells - 1 - static_cast<int>(index))] = rows[index];
        return netGiving(tensorWith({1, 3 * cells, 7}, runs));
    }

    static Ptr<Net> read(const std::string& model)
    {
        Ptr<Net> net = readNet(model);
        net->setBackend(GetParam());
        return net;
    }

    static void expectLayout(const Ptr<Net>& net, int layout, const std::vector<Expected>& expected)
    {
        const Ptr<Detector> detector = Detector::create(net);
        EXPECT_TRUE(are(detector->detect(white), expected));
        EXPECT_EQ(detector->getLayout(), layout);

        // In a batch, each picture gets its own boxes.
        PipelineParams params;
        params.batchSize = 3;
        const FrameSource source = [index = 0](Mat& frame) mutable {
            frame = index % 2 ? white : black;
            return index++ < 6;
        };
        const DetectionSink sink = [&](int64 index, Mat&, const std::vector<Detection>& found) {
            EXPECT_TRUE(are(found, index % 2 ? expected : std::vector<Expected>())) << "frame " << index;
            return true;
        };
        EXPECT_EQ(detector->run(source, sink, params).frames, 6);
    }
};

ON_EACH_BACKEND(Detecting);

TEST_P(Detecting, ReadsYoloV5AndReportsEveryClassOfABox)
{
    expectLayout(yoloV5({{20, 10, 8, 6, 0.8f, 0.5f, 0.9f}, {40, 20, 8, 6, 0.4f, 0.6f, 0}}), LAYOUT_YOLO_V5,
                 {{1, 0.72f, {32, 14, 16, 12}}, {0, 0.4f, {32, 14, 16, 12}}});
}

TEST_P(Detecting, ReadsYoloV8)
{
    const Mat rows = tensorWith({1, cells, 6}, {{6 * 9, {20, 10, 8, 6, 0.1f, 0.9f}}});
    expectLayout(netGiving(transposed(rows)), LAYOUT_YOLO_V8, {{1, 0.9f, {32, 14, 16, 12}}});
    EXPECT_TRUE(are(Detector::create(netGiving(rows), LAYOUT_YOLO_V8)->detect(white), {{1, 0.9f, {32, 14, 16, 12}}}));
}

TEST_P(Detecting, ReadsYoloxFromTheCellsOfEachStride)
{
    const float doubled = std::log(2.f);
    const Mat rows = tensorWith({1, cells, 6}, {{6 * (2 * 8 + 3), {0.5f, 0.25f, doubled, 0, 0.9f, 1}},
                                                {6 * (32 + 4 + 2), {0.5f, -0.25f, 0, 0, 0.8f, 1}},
                                                {6 * (cells - 1), {0.5f, 0.5f, -doubled, -doubled, 0.7f, 1}}});
    expectLayout(netGiving(rows), LAYOUT_YOLOX,
                 {{0, 0.9f, {40, 28, 32, 16}}, {0, 0.8f, {64, 8, 32, 32}}, {0, 0.7f, {80, 16, 32, 32}}});
}

TEST_P(Detecting, ReadsYoloV1)
{
    constexpr int cell = 2 * 7 + 4, box = 2 * cell + 1;
    const Mat vector = tensorWith(
        {1, 1470}, {{20 * cell + 11, {0.5f}}, {20 * 49 + box, {1.2f}}, {22 * 49 + 4 * box, {0.9f, 0.8f, 0.5f, 0.5f}}});
    expectLayout(netGiving(vector), LAYOUT_YOLO_V1, {{11, 0.6f, {0.575f * 128, 0.275f * 64, 32, 16}}});
}

TEST_P(Detecting, ReadsSsdInEitherOrderAndCountsClassesAfterTheBackground)
{
    const Mat scores = tensorWith({1, 5, 4}, {{0, {1}}, {4 * 3, {0.3f, 0, 0.7f}}});
    const Mat boxes = tensorWith({1, 5, 4}, {{0, {0, 0, 1, 1}}, {4 * 3, {0.25f, 0.5f, 0.5f, 1.5f}}});
    const Expected cutToTheFrame = {1, 0.7f, {32, 32, 32, 32}};
    expectLayout(netGiving({{"scores", scores}, {"boxes", boxes}}), LAYOUT_SSD, {cutToTheFrame});
    const Ptr<Detector> detector = Detector::create(netGiving({{"boxes", boxes}, {"scores", scores}}));
    EXPECT_TRUE(are(detector->detect(white), {cutToTheFrame}));

    detector->setLabels({"BACKGROUND", "cat", "dog", "cow"});
    EXPECT_EQ(detector->detect(white).at(0).label, "dog");
    detector->setLabels({"cat", "dog", "cow"});
    EXPECT_EQ(detector->detect(white).at(0).label, "dog");
    detector->setLabels({});
    EXPECT_EQ(detector->detect(white).at(0).label, "1");
}

TEST_P(Detecting, ReadsCaffesDetectionOutput)
{
    // One prior of 16x16 in the middle. A black picture is the background, and a white one is class 2.
    const ScratchFolder folder;
    const std::string model = folder.write("ssd.prototxt", R"(
        input: "x" input_shape { dim: 1 dim: 1 dim: 32 dim: 64 }
        layer { name: "map" type: "Pooling" bottom: "x" top: "map" pooling_param { pool: AVE global_pooling: true } }
        layer { name: "on" type: "Power" bottom: "map" top: "on" power_param { scale: 0.003 } }
        layer { name: "zero" type: "Power" bottom: "map" top: "zero" power_param { scale: 0 } }
        layer { name: "loc" type: "Concat" bottom: "zero" bottom: "zero" bottom: "zero" bottom: "zero" top: "loc" }
        layer { name: "conf" type: "Concat" bottom: "zero" bottom: "zero" bottom: "on" top: "conf" }
        layer { name: "locs" type: "Flatten" bottom: "loc" top: "locs" }
        layer { name: "confs" type: "Flatten" bottom: "conf" top: "confs" }
        layer { name: "priors" type: "PriorBox" bottom: "map" bottom: "x" top: "priors" prior_box_param { min_size: 16 } }
        layer { name: "out" type: "DetectionOutput" bottom: "locs" bottom: "confs" bottom: "priors" top: "out"
                detection_output_param { num_classes: 3 confidence_threshold: 0.01 nms_param { nms_threshold: 0.45 } } })");
    expectLayout(read(model), LAYOUT_DETECTION_OUTPUT, {{2, 0.765f, {48, 16, 32, 32}}});

    const Ptr<Detector> detector = Detector::create(read(model));
    for (const std::vector<String>& labels : {std::vector<String>{"background", "cat", "dog"}, {"cat", "dog"}})
    {
        detector->setLabels(labels);
        EXPECT_EQ(detector->detect(white).at(0).label, "dog");
    }
}

TEST_P(Detecting, AsksForTheLayoutOfDecodedBoxesWithOneAnchor)
{
    const Ptr<Net> net = netGiving(tensorWith({1, cells, 6}, {{0, {20, 10, 8, 6, 0.8f, 0.5f}}}));
    net->addConstant("strides", Mat(1, 1, CV_32F, Scalar(1)));
    net->addLayer("pixels", Layer::arithmetic(ARITHMETIC_MULTIPLY), {"output", "strides"});
    EXPECT_TRUE(refusedWith([&] { Detector::create(net)->detect(white); }, {"\"pixels\" 1x42x6", "name its layout"}));
    EXPECT_TRUE(are(Detector::create(net, LAYOUT_YOLO_V5)->detect(white), {{0, 0.4f, {32, 14, 16, 12}}}));
}

TEST_P(Detecting, RefusesOutputsThatDoNotFitTheLayout)
{
    const Ptr<Net> net = netGiving(tensorWith({1, 300, 5}, {}));
    EXPECT_TRUE(refusedWith([&] { Detector::create(net)->detect(white); }, {"cannot tell"}));
    for (const int layout :
         {LAYOUT_DARKNET, LAYOUT_YOLO_V1, LAYOUT_YOLO_V5, LAYOUT_YOLOX, LAYOUT_SSD, LAYOUT_DETECTION_OUTPUT})
        EXPECT_TRUE(refusedWith([&] { Detector::create(net, layout)->detect(white); }, {"needs", "1x300x5"})) << layout;
    EXPECT_TRUE(refusedWith([&] { Detector::create(net, 99); }, {"layout", "99"}));
    EXPECT_TRUE(refusedWith([&] { Detector::create(nullptr); }, {"net"}));
    EXPECT_TRUE(refusedWith([&] { Detector::create(net)->setScoreThreshold(NAN); }, {"threshold"}));
    EXPECT_TRUE(refusedWith([&] { Detector::create(net)->detect(std::vector{white, white}); }, {"one picture"}));
}

TEST_P(Detecting, SuppressesWithinAClassOnly)
{
    // The first two overlap by 0.6.
    const Ptr<Detector> detector = Detector::create(
        yoloV5({{20, 10, 8, 6, 1, 0.9f, 0}, {22, 10, 8, 6, 1, 0.8f, 0.7f}, {40, 10, 8, 6, 1, 0.6f, 0}}));
    const Rect2f first(32, 14, 16, 12), second(36, 14, 16, 12), apart(72, 14, 16, 12);
    EXPECT_TRUE(are(detector->detect(white), {{0, 0.9f, first}, {1, 0.7f, second}, {0, 0.6f, apart}}));
    detector->setNmsThreshold(0.65f);
    detector->setScoreThreshold(0.7f);
    EXPECT_TRUE(are(detector->detect(white), {{0, 0.9f, first}, {0, 0.8f, second}}));
}

TEST_P(Detecting, UndoesTheLetterboxAndTheCrop)
{
    const Ptr<Net> net = yoloV5({{32, 12, 8, 4, 1, 1}});
    const Ptr<Detector> detector = Detector::create(net);
    const Mat square(96, 96, CV_8UC3, Scalar::all(255));
    InputParams params;
    params.fit = FIT_LETTERBOX;
    net->setInputParams(params);
    EXPECT_TRUE(are(detector->detect(square), {{0, 1, {36, 30, 24, 12}}}));
    params.fit = FIT_CROP;
    net->setInputParams(params);
    EXPECT_TRUE(are(detector->detect(square), {{0, 1, {42, 39, 12, 6}}}));
}

TEST_P(Detecting, LosesNoneOfManyThousandCandidates)
{
    constexpr int classes = 60;
    const Mat rows({1, 3 * cells, 5 + classes}, CV_32F, Scalar(0.9));
    const auto make = [&] {
        Ptr<Detector> detector = Detector::create(netGiving(rows));
        detector->setNmsThreshold(1);
        return detector;
    };
    EXPECT_EQ(make()->detect(white).size(), 3u * cells * classes);
    const FrameSource source = [](Mat& frame) { return !(frame = white).empty(); };
    make()->run(source, [&](int64 index, Mat&, const std::vector<Detection>& found) {
        EXPECT_EQ(found.size(), 3u * cells * classes);
        return index < 8;
    });
}

TEST_P(Detecting, MakesOneTransferForAFrameOnTheDevice)
{
    SKIP_WITHOUT_OPENCL();
    const Ptr<Detector> detector = Detector::create(yoloV5({{20, 10, 8, 6, 1, 1}}));
    UMat frame;
    white.copyTo(frame);
    detector->detect(frame);
    const runtime::Counters before = runtime::counters();
    EXPECT_EQ(detector->detect(frame).size(), 1u);
    const runtime::Counters used = runtime::counters() - before;
    EXPECT_EQ(used.launches > 0, GetParam() == BACKEND_OPENCL);
    EXPECT_EQ(used.hostTransfers, 1);
    EXPECT_EQ(used.allocations, 0);
}

Rect2f corners(float left, float top, float right, float bottom)
{
    return {left, top, right - left, bottom - top};
}

TEST_P(Detecting, FindsTheHorsesAtAnotherSizeThanTheModels)
{
    const std::string model = dataPath("models/yolo-fastest-1.1/yolo-fastest-1.1.cfg");
    const std::string picture = dataPath("models/images/horses.jpg");
    SKIP_WITHOUT(model);
    SKIP_WITHOUT(picture);
    const Ptr<Net> net = read(model);
    InputParams params = net->getInputParams();
    params.size = {416, 288};
    net->setInputParams(params);
    const Ptr<Detector> detector = Detector::create(net);
    detector->setScoreThreshold(0.3f);

    // cv::dnn's answers are for a picture that was resized in 8 bits.
    Mat small;
    resize(imread(picture), small, params.size);
    std::vector<Expected> expected = {{17, 0.670f, corners(230, 183, 434, 366)},
                                      {17, 0.667f, corners(14, 192, 363, 399)},
                                      {17, 0.632f, corners(430, 213, 596, 347)},
                                      {19, 0.499f, corners(7, 216, 315, 384)},
                                      {18, 0.309f, corners(430, 213, 596, 347)}};
    for (auto& [classId, score, box] : expected)
        box = Rect2f(box.x * 416 / 773, box.y * 288 / 512, box.width * 416 / 773, box.height * 288 / 512);
    EXPECT_TRUE(are(detector->detect(small), expected, 2e-3f, 1));
}

TEST(Drawing, MarksTheBoxAndKeepsItsCaptionInsideTheFrame)
{
    Detection detection;
    detection.label = "cat";
    detection.box = {100, 0, 27, 50};
    for (const int type : {CV_8UC1, CV_8UC3, CV_8UC4})
    {
        UMat frame(64, 128, type, Scalar());
        drawDetections(frame, {detection});
        EXPECT_GT(norm(frame(Rect(110, 49, 1, 1))), 200);
        EXPECT_GT(norm(frame(Rect(90, 0, 1, 1))), 200);
        EXPECT_EQ(norm(frame(Rect(105, 25, 15, 20))), 0);
    }
    EXPECT_TRUE(refusedWith([&] { drawDetections(Mat(8, 8, CV_32FC3), {}); }, {"8-bit"}));
}

} // namespace
} // namespace cv::oclnet::test
