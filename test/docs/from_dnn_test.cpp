// What docs/from-dnn.md says, held against cv::dnn. It is about conventions, so both run on the CPU.
#include "support/environment.hpp"

#include <fstream>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/oclnet.hpp>

#if defined(OCLNET_WITH_DNN) && CV_VERSION_MAJOR == 4
#include <opencv2/dnn.hpp>

namespace cv::oclnet::test {
namespace {

using Names = std::vector<String>;

Mat noise(Size size)
{
    Mat frame(size, CV_8UC3);
    RNG(1).fill(frame, RNG::UNIFORM, 0, 256);
    return frame;
}

Mat blobOf(const Mat& frame, const InputParams& input)
{
    Mat blob;
    blobFromFrames(frame, blob, input);
    return blob;
}

std::vector<int> shapeOf(const Mat& tensor)
{
    return {tensor.size.p, tensor.size.p + tensor.dims};
}

TEST(FromDnnInput, MeanScaleAndSwapCarryOver)
{
    const Mat frame = noise({9, 7});
    for (const Scalar& mean : {Scalar(10, 50, 200), Scalar(127)})
        for (const bool swapRB : {false, true})
        {
            InputParams input;
            input.mean = mean;
            input.scale = Scalar::all(0.25);
            input.swapRB = swapRB;
            EXPECT_EQ(norm(blobOf(frame, input), dnn::blobFromImage(frame, 0.25, {}, mean, swapRB), NORM_INF), 0);
        }
}

TEST(FromDnnInput, ABareScaleIsForAllChannels)
{
    InputParams input;
    input.scale = 0.25;
    const Mat blob = blobOf(Mat(1, 1, CV_8UC3, Scalar::all(8)), input);
    EXPECT_EQ(std::vector<float>(blob.begin<float>(), blob.end<float>()), (std::vector<float>{2, 2, 2}));
}

TEST(FromDnnInput, ResizingDiffersByAtMostOneGreyLevel)
{
    const Mat frame = noise({160, 120});
    for (const bool crop : {false, true})
    {
        InputParams input;
        input.size = {72, 72};
        input.fit = crop ? FIT_CROP : FIT_STRETCH;
        EXPECT_LE(norm(blobOf(frame, input), dnn::blobFromImage(frame, 1, input.size, {}, false, crop), NORM_INF), 1);
    }
}

/// One model in both libraries, and a photo as its input.
class FromDnn : public testing::Test
{
protected:
    void SetUp() override
    {
        for (const char* needed : {"images/dog.jpg", "mtcnn", "ultraface-rfb-320", "yolo-fastest-1.1"})
            SKIP_WITHOUT(dataPath("models/") + needed);
        photo = imread(dataPath("models/images/dog.jpg"));
    }

    void load(const std::string& model, const std::string& weights = "")
    {
        const std::string weightsPath = weights.empty() ? "" : dataPath("models/" + weights);
        theirs = dnn::readNet(dataPath("models/" + model), weightsPath);
        ours = readNet(dataPath("models/" + model), weightsPath);
        ours->setBackend(BACKEND_CPU);
        blob = blobOf(photo, ours->getInputParams());
        theirs.setInput(blob);
    }

    void loadYolo() { load("yolo-fastest-1.1/yolo-fastest-1.1.cfg", "yolo-fastest-1.1/yolo-fastest-1.1.weights"); }

    Mat ourTensor(const String& name) const
    {
        Mat tensor;
        ours->forward(blob, tensor, {name});
        return tensor;
    }

    /// The decoding that a user of cv::dnn writes: NMSBoxes on each class in turn.
    std::vector<Detection> theirDetections(float threshold, float overlap)
    {
        std::vector<Mat> heads;
        theirs.forward(heads, theirs.getUnconnectedOutLayersNames());
        Mat_<float> rows;
        vconcat(heads, rows);
        std::vector<Rect2d> boxes;
        for (int row = 0; row < rows.rows; ++row)
        {
            const Size2d size(rows(row, 2) * photo.cols, rows(row, 3) * photo.rows);
            boxes.emplace_back(Point2d(rows(row, 0) * photo.cols, rows(row, 1) * photo.rows) - Point2d(size) / 2, size);
        }

        std::vector<Detection> found;
        for (int column = 5; column < rows.cols; ++column)
        {
            std::vector<int> kept;
            dnn::NMSBoxes(boxes, std::vector<float>(rows.col(column).clone()), threshold, overlap, kept);
            for (const int row : kept)
            {
                Detection& detection = found.emplace_back();
                detection.classId = column - 5;
                detection.score = rows(row, column);
                detection.box = boxes[row] & Rect2d(0, 0, photo.cols, photo.rows);
            }
        }
        return found;
    }

    Mat photo, blob;
    dnn::Net theirs;
    Ptr<Net> ours;
};

TEST_F(FromDnn, OutputsComeInTheModelsOrderOrInThatOfTheNames)
{
    load("ultraface-rfb-320/version-RFB-320.onnx");
    EXPECT_EQ(ours->getOutputNames(), (Names{"scores", "boxes"}));

    const Names names = theirs.getUnconnectedOutLayersNames();
    std::vector<Mat> expected, actual;
    theirs.forward(expected, names);
    ours->forward(blob, actual, names);
    ASSERT_EQ(actual.size(), 2U);
    for (size_t index = 0; index < actual.size(); ++index)
        EXPECT_LT(norm(actual[index], expected[index], NORM_INF | NORM_RELATIVE), 1e-3) << names[index];
}

TEST_F(FromDnn, CaffesResultsGoByTheirTops)
{
    load("mtcnn/det1.prototxt", "mtcnn/det1.caffemodel");
    EXPECT_LT(norm(ourTensor("conv1"), theirs.forward("PReLU1"), NORM_INF | NORM_RELATIVE), 1e-5);
    EXPECT_TRUE(refusedWith([&] { ourTensor("PReLU1"); }, {"no tensor named"}));
}

TEST_F(FromDnn, DarknetComesWithItsInputSettingsAndHasANameForEachSection)
{
    loadYolo();
    EXPECT_LE(norm(blob, dnn::blobFromImage(photo, 1 / 255., {320, 320}, {}, true), NORM_INF), 1 / 255.);
    EXPECT_LT(norm(ourTensor("conv_0"), theirs.forward("leaky_1"), NORM_INF | NORM_RELATIVE), 1e-5);
    EXPECT_EQ(ours->getOutputNames(), theirs.getUnconnectedOutLayersNames());
}

TEST_F(FromDnn, AYoloHeadKeepsItsBatchAxisAndItsLowScores)
{
    loadYolo();
    const Mat head = ourTensor("yolo_121"), expected = theirs.forward("yolo_121");
    ASSERT_EQ(shapeOf(head), (std::vector<int>{1, 300, 85}));
    ASSERT_EQ(shapeOf(expected), (std::vector<int>{300, 85}));

    const Mat rows = head.reshape(1, 300);
    Mat scores = rows.colRange(5, 85);
    EXPECT_GT(norm(rows, expected, NORM_INF), 0.1);
    scores.setTo(0, scores <= 0.2);
    EXPECT_LT(norm(rows, expected, NORM_INF), 1e-3);
}

TEST_F(FromDnn, TheUsualLoopOverRowsFindsTheSameBoxesInReshapedHeads)
{
    loadYolo();
    std::vector<Mat> heads, theirHeads;
    ours->forward(blob, heads);
    theirs.forward(theirHeads, theirs.getUnconnectedOutLayersNames());
    for (Mat& head : heads)
        head = head.reshape(1, head.size[1]); // a row for each box, as in cv::dnn

    const auto boxesIn = [](const std::vector<Mat>& outputs) {
        int count = 0;
        for (const Mat& out : outputs)
            for (int row = 0; row < out.rows; ++row)
                count += norm(out.row(row).colRange(5, out.cols), NORM_INF) > 0.25;
        return count;
    };
    EXPECT_GT(boxesIn(theirHeads), 0);
    EXPECT_EQ(boxesIn(heads), boxesIn(theirHeads));
}

TEST_F(FromDnn, OnlyDnnOverwritesAnEarlierResult)
{
    loadYolo();
    const Mat ourEarlier = ourTensor("yolo_121"), theirEarlier = theirs.forward("yolo_121");
    blob.setTo(0);
    theirs.setInput(blob);
    const Mat ourLater = ourTensor("yolo_121"), theirLater = theirs.forward("yolo_121");
    EXPECT_GT(norm(ourEarlier, ourLater, NORM_INF), 0);
    EXPECT_EQ(norm(theirEarlier, theirLater, NORM_INF), 0);
}

TEST_F(FromDnn, TheFirstExampleFindsWhatDnnFinds)
{
    loadYolo();
    const std::string stem = dataPath("models/yolo-fastest-1.1/yolo-fastest-1.1");
    const std::string cfgFile = stem + ".cfg", weightsFile = stem + ".weights";
    const Mat& frame = photo;

    Ptr<oclnet::Detector> detector = oclnet::Detector::create(oclnet::readNet(cfgFile, weightsFile));
    std::vector<oclnet::Detection> found = detector->detect(frame); // each has a classId, a score and a box

    const std::vector<Detection> expected = theirDetections(0.25f, 0.45f);
    ASSERT_GT(expected.size(), 2U);
    for (const Detection& wanted : expected)
        EXPECT_TRUE(std::any_of(found.begin(), found.end(), [&](const Detection& each) {
            return each.classId == wanted.classId && (each.box & wanted.box).area() > 0.99 * wanted.box.area();
        })) << wanted.box;
}

TEST_F(FromDnn, TheDetectorIsNmsBoxesOnEachClass)
{
    loadYolo();
    const std::vector<Detection> expected = theirDetections(0.25f, 0.45f);
    // NMSBoxes knows nothing of the cfg's nms_kind.
    const auto bytesOf = [](const std::string& extension) {
        std::ifstream file(dataPath("models/yolo-fastest-1.1/yolo-fastest-1.1" + extension), std::ios::binary);
        return std::string(std::istreambuf_iterator<char>(file), {});
    };
    std::string cfg = bytesOf(".cfg");
    for (size_t at = 0; (at = cfg.find("nms_kind", at)) != std::string::npos;)
        cfg[at] = '#';
    const std::string weights = bytesOf(".weights");
    const Ptr<Net> plain =
        readNet(std::vector<uchar>(cfg.begin(), cfg.end()), std::vector<uchar>(weights.begin(), weights.end()));
    std::vector<Detection> actual = Detector::create(plain)->detect(photo);
    EXPECT_TRUE(std::is_sorted(actual.begin(), actual.end(), [](auto& a, auto& b) { return a.score > b.score; }));
    // Two classes have nearly the same score, which cv::dnn's other epsilon for batch norm may put in either order.
    std::stable_sort(actual.begin(), actual.end(), [](auto& a, auto& b) { return a.classId < b.classId; });
    ASSERT_GT(expected.size(), 2U);
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t index = 0; index < actual.size(); ++index)
    {
        EXPECT_EQ(actual[index].classId, expected[index].classId);
        EXPECT_NEAR(actual[index].score, expected[index].score, 1e-3);
        EXPECT_LT(norm(actual[index].box.tl() - expected[index].box.tl()), 0.1);
        EXPECT_LT(norm(actual[index].box.br() - expected[index].box.br()), 0.1);
    }
}

} // namespace
} // namespace cv::oclnet::test

#else

TEST(FromDnn, NeedsItsPeer)
{
    GTEST_SKIP() << "the module dnn of OpenCV 4 is missing";
}

#endif
