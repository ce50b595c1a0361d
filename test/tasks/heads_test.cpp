// The layouts of today's detectors, what their rows hold beside a box, and what is refused.
#include "import/description/description.hpp"
#include "made_up_models.hpp"
#include "tasks/detect/suppression.hpp"

#include <opencv2/imgcodecs.hpp>

namespace cv::oclnet::test {
namespace {

/// Twice the input's size, so that a box of (20, 10, 8, 6) there is `found` here.
const Mat frame(64, 128, CV_8UC3, Scalar());
const Rect2f found(32, 14, 16, 12);
/// Of a 64x32 input at strides of 8, 16 and 32.
constexpr int cells = 8 * 4 + 4 * 2 + 2 * 1;

/// A column for each cell, of which the first has these values.
Mat firstCell(const std::vector<float>& values)
{
    std::map<int, std::vector<float>> runs;
    for (size_t row = 0; row < values.size(); ++row)
        runs[static_cast<int>(row) * cells] = {values[row]};
    return tensorWith({1, static_cast<int>(values.size()), cells}, runs);
}

/// So many rows, of which the second has these values.
Mat secondRow(int rows, const std::vector<float>& values, float filling = 0)
{
    const int columns = static_cast<int>(values.size());
    return tensorWith({1, rows, columns}, {{columns, values}}, filling);
}

class KernelHeads : public testing::TestWithParam<int>
{
protected:
    /// The one detection, which must be of this class and score, and unless it is turned in this box.
    Detection only(int layout, int classId, float score, const Rect2f& box = found) const
    {
        const Ptr<Detector> detector = Detector::create(model.on(GetParam()));
        const std::vector<Detection> detections = detector->detect(frame);
        EXPECT_EQ(detector->getLayout(), layout);
        EXPECT_EQ(detections.size(), 1u);
        const Detection& first = detections.at(0);
        EXPECT_EQ(first.classId, classId);
        EXPECT_NEAR(first.score, score, 1e-4);
        EXPECT_LT(norm(first.box.tl() - box.tl()) + norm(first.box.br() - box.br()), 0.01) << first.box;
        return first;
    }

    testing::AssertionResult isRefused(const std::vector<std::string>& words, int layout = LAYOUT_AUTO) const
    {
        return refusedWith([&] { Detector::create(model.on(GetParam()), layout)->detect(frame); }, words);
    }

    void fromUltralytics(const char* task, importers::Properties more = {})
    {
        more.insert({{"author", "Ultralytics"}, {"task", task}, {"names", "{0: 'cup', 1: 'mug'}"}});
        importers::describeFromUltralytics(model.graph, more);
    }

    graph::ValueId yoloV8(std::vector<graph::ValueId> extras, const std::vector<float>& scores = {0.1f, 0.9f})
    {
        extras.insert(extras.begin(), {model.decoded(firstCell({20, 10, 8, 6})), model.squashed(firstCell(scores))});
        return model.joined(1, extras);
    }

    MadeUpModel model;
};

ON_EACH_BACKEND(KernelHeads);

TEST_P(KernelHeads, UltralyticsBoxesHaveTheirBestClassAlone)
{
    model.gives("y", yoloV8({}, {0.8f, 0.9f}));
    EXPECT_EQ(Detector::create(model.on(GetParam()))->detect(frame).size(), 2u);
    fromUltralytics("detect");
    EXPECT_EQ(only(LAYOUT_YOLO_V8, 1, 0.9f).label, "mug");
}

TEST_P(KernelHeads, KeyPointsAreReadWithOrWithoutMetadata)
{
    model.gives("y",
                yoloV8({model.joined(1, {model.decoded(firstCell({18, 9})), model.squashed(firstCell({0.75f}))})}));
    EXPECT_LT(norm(only(LAYOUT_YOLO_V8, 1, 0.9f).keypoints.at(0) - Point3f(36, 18, 0.75f)), 1e-3);

    model = MadeUpModel();
    model.gives("y", yoloV8({model.decoded(firstCell({18, 9, 22, 11}))}));
    EXPECT_TRUE(isRefused({"cannot tell"}));
    EXPECT_TRUE(isRefused({"metadata"}, LAYOUT_YOLO_V8));
    fromUltralytics("pose", {{"kpt_shape", "[2, 2]"}});
    EXPECT_EQ(only(LAYOUT_YOLO_V8, 1, 0.9f).keypoints, (std::vector<Point3f>{{36, 18, 1}, {44, 22, 1}}));
}

TEST_P(KernelHeads, TurnedBoxesHaveCornersAndAnUprightBoxAroundThem)
{
    model.gives("y", yoloV8({model.decoded(firstCell({static_cast<float>(CV_PI / 2)}))}));
    fromUltralytics("obb");
    const std::vector<Point2f> corners = only(LAYOUT_YOLO_V8, 1, 0.9f, {34, 12, 12, 16}).corners;
    EXPECT_LT(norm(corners, std::vector<Point2f>{{46, 12}, {46, 28}, {34, 28}, {34, 12}}), 1e-3);
}

TEST_P(KernelHeads, MasksAreWeighedPrototypesCutToTheirBox)
{
    // A cell is 8 pixels of the frame. The first prototype is positive left of pixel 40, and the second above row 16.
    Mat prototypes({1, 2, 8, 16}, CV_32F, Scalar(-1));
    Mat(8, 16, CV_32F, prototypes.ptr(0, 0)).colRange(0, 5) = 1;
    Mat(8, 16, CV_32F, prototypes.ptr(0, 1)).rowRange(0, 2) = 1;
    model.gives("y", yoloV8({model.linear(firstCell({-2, 0}))})).gives("prototypes", model.decoded(prototypes));
    const Detection detection = only(LAYOUT_YOLO_V8, 1, 0.9f);
    EXPECT_EQ(detection.maskArea, Rect(found));
    EXPECT_EQ(countNonZero(detection.mask), 8 * 12);
    EXPECT_EQ(boundingRect(detection.polygons().at(0)), Rect(40, 14, 8, 12));
}

TEST_P(KernelHeads, YoloV5FaceHasItsPointsBeforeItsClass)
{
    constexpr int rows = 3 * cells;
    model.gives(
        "y",
        model.joined(2, {model.decoded(secondRow(rows, {20, 10, 8, 6})), model.squashed(secondRow(rows, {0.9f})),
                         model.decoded(secondRow(rows, {18, 9, 22, 11})), model.squashed(secondRow(rows, {0.5f, 0}))}));
    EXPECT_EQ(only(LAYOUT_YOLO_V5, 0, 0.45f).keypoints.at(1), Point3f(44, 22, 1));
}

TEST_P(KernelHeads, EndToEndRowsAreNotSuppressedAgain)
{
    model.gives("y", model.decoded(tensorWith({1, 5, 6}, {{0, {16, 7, 24, 13, 0.9f, 1, 16, 7, 24, 13, 0.2f, 1}}}, -1)));
    fromUltralytics("detect");
    only(LAYOUT_END_TO_END, 1, 0.9f);
    const Ptr<Detector> detector = Detector::create(model.on(GetParam()));
    detector->setScoreThreshold(0.1f);
    EXPECT_EQ(detector->detect(frame).size(), 2u);
}

TEST_P(KernelHeads, EndToEndPartsCountOnlyAsFarAsTheModelSays)
{
    model.gives("num", model.integers(tensorWith({1, 1}, {{0, {2}}})))
        .gives("boxes", model.decoded(secondRow(3, {16, 7, 24, 13}, 9)))
        .gives("scores", model.decoded(tensorWith({1, 3}, {{0, {0, 0.9f, 77}}})))
        .gives("kinds", model.integers(tensorWith({1, 3}, {{0, {0, 1, 0}}})));
    fromUltralytics("detect");
    only(LAYOUT_END_TO_END, 1, 0.9f);
}

const std::vector<float> asFractions = {20.f / 64, 10.f / 32, 8.f / 64, 6.f / 32};

TEST_P(KernelHeads, RtDetrRowsHoldScoresOrAScoreAndAClass)
{
    model.gives(
        "y", model.joined(2, {model.squashed(secondRow(5, asFractions)), model.squashed(secondRow(5, {0.1f, 0.9f}))}));
    only(LAYOUT_RT_DETR, 1, 0.9f);
    model = MadeUpModel();
    model.gives("y",
                model.joined(2, {model.squashed(secondRow(5, asFractions)), model.decoded(secondRow(5, {0.9f, 3}))}));
    only(LAYOUT_RT_DETR, 3, 0.9f);
}

TEST_P(KernelHeads, QueriesTakeASoftmaxOrSigmoidsAsTheirLabelsTell)
{
    Mat logits = tensorWith({1, 2, 3}, {{0, {-9, -9, -2, std::log(0.1f), std::log(0.8f), std::log(0.1f)}}});
    model.gives("logits", model.linear(logits)).gives("pred_boxes", model.squashed(secondRow(2, asFractions)));
    EXPECT_TRUE(isRefused({"cannot tell", "detr"}));
    model.graph.labels = {"cup", "mug"};
    only(LAYOUT_DETR, 1, 0.8f);
    model.graph.labels.emplace_back("jug");
    only(LAYOUT_RT_DETR, 1, 0.8f / 1.8f);
}

TEST_P(KernelHeads, YoloNasHasCornersAndScoresApart)
{
    model.gives("a", model.decoded(secondRow(cells, {16, 7, 24, 13})))
        .gives("b", model.squashed(secondRow(cells, {0, 0, 0, 0.9f})));
    only(LAYOUT_YOLO_NAS, 3, 0.9f);
}

TEST_P(KernelHeads, YuNetCountsFromItsCells)
{
    const std::vector<float> parts[] = {
        {0.64f}, {1}, {0.25f, 0.625f, std::log(0.5f), std::log(0.375f)}, {0, 0, 0, 0, 0, 0, 0, 0, 0.5f, 0.25f}};
    for (const std::vector<float>& part : parts)
        for (const int stride : {8, 16, 32})
            model.gives(std::to_string(model.graph.outputs.size()),
                        model.linear(secondRow(64 * 32 / stride / stride,
                                               stride == 16 ? part : std::vector<float>(part.size()))));
    EXPECT_EQ(only(LAYOUT_YUNET, 0, 0.8f).keypoints.at(4), Point3f(48, 8, 1));
}

TEST_P(KernelHeads, ScrfdHasTwoBoxesInACellAndNoBatchAxis)
{
    const std::vector<float> parts[] = {{0.9f}, {0, 0.125f, 1, 0.625f}, {0, 0, 0, 0, 0, 0, 0, 0, 0.5f, 0.25f}};
    constexpr int row = 2 * (8 + 2) + 1;
    for (const std::vector<float>& part : parts)
        for (const int stride : {8, 16, 32})
        {
            const int columns = static_cast<int>(part.size());
            const Mat values =
                tensorWith({2 * 64 * 32 / stride / stride, columns},
                           {{stride == 8 ? row * columns : 0, stride == 8 ? part : std::vector<float>()}});
            model.gives(std::to_string(model.graph.outputs.size()), model.linear(values));
        }
    EXPECT_EQ(only(LAYOUT_SCRFD, 0, 0.9f).keypoints.at(4), Point3f(40, 20, 1));
}

TEST_P(KernelHeads, FractionsAreReadAsSuchButNotUnderANamedLayoutOfPixels)
{
    model.gives("y", model.joined(1, {model.decoded(firstCell(asFractions)), model.squashed(firstCell({0.9f}))}));
    only(LAYOUT_YOLO_V8, 0, 0.9f);
    EXPECT_TRUE(isRefused({"boxes cannot be", "yolov8"}, LAYOUT_YOLO_V8));
}

TEST_P(KernelHeads, WhatCannotBeScoresOrBoxesIsAnError)
{
    const auto withRow = [&](const std::vector<float>& row) {
        model = MadeUpModel();
        model.gives("y", model.decoded(secondRow(5, row)));
    };
    withRow({16, 7, 24, 13, 667, 1});
    EXPECT_TRUE(isRefused({"outside 0 to 1", "end-to-end"}, LAYOUT_END_TO_END));
    withRow({16, 7, 24, 13, -3, 1});
    EXPECT_TRUE(isRefused({"outside 0 to 1"}, LAYOUT_END_TO_END));
    withRow({20, 10, 8, 6, 0.9f, 1});
    EXPECT_TRUE(isRefused({"boxes cannot be"}, LAYOUT_END_TO_END));
    EXPECT_TRUE(isRefused({"boxes cannot be"}, LAYOUT_RT_DETR));
    withRow({16, 7, 24, 13, NAN, 1});
    EXPECT_TRUE(isRefused({"NaN or infinity"}, LAYOUT_END_TO_END));
    withRow({16, INFINITY, 24, 13, 0, 1});
    EXPECT_TRUE(isRefused({"NaN or infinity"}, LAYOUT_END_TO_END));
}

TEST_P(KernelHeads, AListThatIsTooShortIsMadeAgain)
{
    model.gives("y", model.joined(1, {model.decoded(Mat({1, 4, cells}, CV_32F, Scalar(9))),
                                      model.squashed(Mat({1, 7, cells}, CV_32F, Scalar(0.5)))}));
    const Ptr<Detector> detector = Detector::create(model.on(GetParam()));
    detector->setNmsThreshold(1);
    EXPECT_EQ(detector->detect(frame).size(), 7u * cells);
}

TEST_P(KernelHeads, ClassesAreFilteredAndLabelsMustFit)
{
    model.gives("y", yoloV8({}, {0.7f, 0.8f, 0.9f}));
    const Ptr<Detector> detector = Detector::create(model.on(GetParam()));
    detector->setLabels({"cup", "mug", "jug"});
    detector->setClasses({"cup", "1"});
    const std::vector<Detection> detections = detector->detect(frame);
    ASSERT_EQ(detections.size(), 2u);
    EXPECT_EQ(detections[0].label + detections[1].label, "mugcup");
    detector->setClasses({"cat"});
    EXPECT_TRUE(refusedWith([&] { detector->detect(frame); }, {"no class \"cat\"", "\"jug\""}));
    detector->setLabels({"cat", "dog"});
    EXPECT_TRUE(refusedWith([&] { detector->detect(frame); }, {"2 labels for 3 classes"}));
}

/// A candidate with an angle, as a list has them.
struct Record
{
    image::Candidate candidate;
    float angle = 0;
};

std::vector<int> rowsKept(std::vector<Record>& records, const tasks::Suppression& rule)
{
    std::vector<image::Candidate*> candidates;
    candidates.reserve(records.size());
    for (Record& record : records)
        candidates.push_back(&record.candidate);
    tasks::suppress(candidates, rule);
    std::vector<int> rows;
    rows.reserve(candidates.size());
    for (const image::Candidate* candidate : candidates)
        rows.push_back(candidate->row);
    return rows;
}

TEST(Suppression, KeepsWhatComparingAllPairsKeeps)
{
    RNG random(1);
    std::vector<Record> records;
    const auto side = [&] { return std::exp(random.uniform(0.f, 5.f)); };
    records.reserve(3000);
    for (int row = 0; row < 3000; ++row)
        records.push_back(
            {{0, row, row % 2, 1, random.uniform(0.f, 200.f), random.uniform(0.f, 100.f), side(), side()}});
    for (const float most : {0.f, 0.1f, 0.45f, 0.7f})
    {
        std::vector<int> expected;
        for (const Record& record : records)
        {
            const image::Candidate& box = record.candidate;
            const auto hides = [&](int row) {
                const image::Candidate& better = records[row].candidate;
                return better.classId == box.classId && 1 - jaccardDistance(better.box(), box.box()) > most;
            };
            if (std::none_of(expected.begin(), expected.end(), hides))
                expected.push_back(box.row);
        }
        EXPECT_EQ(rowsKept(records, {most}), expected) << most;
    }
}

TEST(Suppression, AllowsForTheDistanceOfCentresAndForAngles)
{
    std::vector<Record> apart = {{{0, 0, 0, 1, 32, 32, 32, 32}}, {{0, 1, 0, 1, 42, 32, 32, 32}}};
    EXPECT_EQ(rowsKept(apart, {0.45f}).size(), 1u);
    EXPECT_EQ(rowsKept(apart, {0.45f, 0.6f}).size(), 2u);
    // The first two cross, and have the same upright box.
    std::vector<Record> turned = {{{0, 0, 0, 1, 50, 50, 80, 8}, 0.785f},
                                  {{0, 1, 0, 1, 50, 50, 80, 8}, -0.785f},
                                  {{0, 2, 0, 1, 51, 51, 80, 8}, 0.8f}};
    EXPECT_EQ(rowsKept(turned, {0.7f, 0, true}), (std::vector{0, 1}));
}

// The numbers are onnxruntime's.
TEST(TrainedModels, YuNetFindsAFaceInAFrameThatIsNoMultipleOfItsStride)
{
    SKIP_WITHOUT(dataPath("models/yunet-dynamic"));
    const Mat picture = imread(dataPath("models/images/astronaut.jpg"))(Rect(0, 0, 333, 250));
    const std::vector<Detection> faces =
        Detector::create(readNet(dataPath("models/yunet-dynamic/yunet_n_dynamic.onnx")))->detect(picture);
    ASSERT_EQ(faces.size(), 1u);
    EXPECT_LT(jaccardDistance(faces[0].box, Rect2f(179.6f, 59.5f, 90.5f, 117.7f)), 0.2);
    EXPECT_LT(norm(faces[0].keypoints.at(2) - Point3f(223.5f, 128.2f, 1)), 5);
}

TEST(TrainedModels, AnUltralyticsExportNeedsNoSettings)
{
    SKIP_WITHOUT(dataPath("models/yolov8n-seg"));
    const Detection horse = Detector::create(readNet(dataPath("models/yolov8n-seg/yolov8n-seg.onnx")))
                                ->detect(imread(dataPath("models/images/horses.jpg")))
                                .at(0);
    EXPECT_EQ(horse.label, "horse");
    EXPECT_NEAR(horse.score, 0.726, 0.04);
    EXPECT_LT(jaccardDistance(horse.box, Rect2f(439.8f, 212.7f, 154.2f, 133.5f)), 0.1);
    EXPECT_NEAR(mean(horse.mask)[0] / 255, 0.689, 0.02);
}

} // namespace
} // namespace cv::oclnet::test
