// Segmenter and DepthEstimator.
#include "image/traits.hpp"
#include "made_up_models.hpp"
#include "runtime/counters.hpp"

namespace cv::oclnet::test {
namespace {

const Size frameSize(40, 20);

Mat noise(const std::vector<int>& shape, double low, double high, int type = CV_32F)
{
    Mat values(shape, type);
    RNG(3).fill(values, RNG::UNIFORM, low, high);
    return values;
}

Mat planeOf(const Mat& tensor, int plane)
{
    return Mat(tensor.size[2], tensor.size[3], CV_32F, const_cast<uchar*>(tensor.ptr(0, plane))).clone();
}

Mat enlarged(const Mat& plane, int interpolation = INTER_LINEAR)
{
    Mat result;
    resize(plane, result, frameSize, 0, 0, interpolation);
    return result;
}

MadeUpModel smallModel()
{
    return MadeUpModel({16, 8}).statesItsPixels();
}

class KernelMaps : public testing::TestWithParam<int>
{
protected:
    Ptr<Segmenter> segmenterOf(graph::ValueId map) { return Segmenter::create(model.gives("map", map).on(GetParam())); }

    /// The subject is the left half, with a sharp edge.
    Ptr<Segmenter> leftHalf()
    {
        Mat matte({1, 1, frameSize.height, frameSize.width}, CV_32F, Scalar(0));
        Mat(frameSize, CV_32F, matte.data).colRange(0, frameSize.width / 2) = 1;
        return segmenterOf(model.decoded(matte));
    }

    Mat segmented(const Ptr<Segmenter>& segmenter) const
    {
        Mat map;
        segmenter->segment(frame, map);
        return map;
    }

    MadeUpModel model = smallModel();
    Mat frame = noise({frameSize.height, frameSize.width}, 0, 256, CV_8UC3);
    const Rect left{0, 0, 20, 20}, right{20, 0, 20, 20};
};

ON_EACH_BACKEND(KernelMaps);

TEST_P(KernelMaps, AMatteIsTheFirstMapOfOneChannelAtTheFramesSize)
{
    const Mat matte = noise({1, 1, 4, 8}, 0, 1);
    model.gives("foreground", model.decoded(noise({1, 3, 4, 8}, 0, 1)));
    const Ptr<Segmenter> segmenter = segmenterOf(model.decoded(matte.reshape(1, {1, 4, 8, 1})));
    EXPECT_LT(norm(segmented(segmenter), enlarged(planeOf(matte, 0)), NORM_INF), 1e-5);
    // The kernels as a GPU runs them.
    const image::AssumedTraits gpu({256});
    EXPECT_LT(norm(segmented(segmenter), enlarged(planeOf(matte, 0)), NORM_INF), 1e-5);
}

TEST_P(KernelMaps, LogitsGoThroughASigmoidAndOtherValuesAreNoMatte)
{
    const Mat logits = noise({1, 1, 4, 8}, -5, 5), shares = noise({1, 1, 4, 8}, 0, 1);
    Mat odds;
    exp(-enlarged(planeOf(logits, 0)), odds);
    EXPECT_LT(norm(segmented(segmenterOf(model.linear(logits))), Mat(1 / (1 + odds)), NORM_INF), 1e-5);
    model = smallModel();
    EXPECT_LT(norm(segmented(segmenterOf(model.linear(shares))), enlarged(planeOf(shares, 0)), NORM_INF), 1e-5);
    model = smallModel();
    EXPECT_TRUE(refusedWith([&] { segmented(segmenterOf(model.decoded(logits))); }, {"\"map\"", "matte from 0 to 1"}));
}

TEST_P(KernelMaps, EachPixelGetsTheClassWhoseEnlargedScoreIsBest)
{
    const Mat scores = noise({1, 5, 4, 8}, -3, 3);
    Mat best(frameSize, CV_8U, Scalar(0)), bestScore = enlarged(planeOf(scores, 0));
    Mat total(4, 8, CV_32F, Scalar(0)), odds;
    for (int plane = 4; plane >= 0; --plane)
    {
        const Mat score = enlarged(planeOf(scores, plane));
        best.setTo(plane, score > bestScore);
        bestScore = cv::max(bestScore, score);
        exp(planeOf(scores, plane), odds);
        total += odds;
    }
    const Ptr<Segmenter> segmenter = segmenterOf(model.linear(scores));
    EXPECT_EQ(norm(segmented(segmenter), best), 0);
    Mat matte;
    segmenter->matte(frame, matte);
    EXPECT_LT(norm(matte, enlarged(1 - odds / total), NORM_INF), 1e-5);
}

TEST_P(KernelMaps, ClassNumbersAreNotInterpolated)
{
    const Mat numbers = tensorWith({1, 2, 4}, {{0, {0, 7, 7, 200, 3, 3, 0, 0}}});
    Mat expected;
    enlarged(numbers.reshape(1, {2, 4}), INTER_NEAREST).convertTo(expected, CV_8U);
    EXPECT_EQ(norm(segmented(segmenterOf(model.integers(numbers))), expected), 0);
}

TEST_P(KernelMaps, DepthKeepsTheModelsValuesAndLosesTheLetterbox)
{
    const Mat depth = noise({1, 1, 8, 16}, -50, 900);
    const Ptr<DepthEstimator> estimator =
        DepthEstimator::create(model.gives("depth", model.decoded(depth)).on(GetParam()));
    InputParams params;
    params.fit = FIT_LETTERBOX;
    estimator->setInputParams(params);
    UMat result;
    estimator->estimate(frame(Rect(0, 0, 8, 8)), result);
    EXPECT_LT(norm(result, planeOf(depth, 0).colRange(4, 12), NORM_INF), 1e-3);

    Mat grey;
    drawDepth(result, grey, false);
    double lowest = 1, highest = 0;
    minMaxLoc(grey, &lowest, &highest);
    EXPECT_EQ(Point2d(lowest, highest), Point2d(0, 255));
}

TEST_P(KernelMaps, TheBackgroundIsReplacedAndTheSubjectStays)
{
    const Ptr<Segmenter> segmenter = leftHalf();
    Mat result, expected = frame.clone();
    segmenter->replaceBackground(frame, result, Scalar(1, 2, 3));
    expected(right) = Scalar(1, 2, 3);
    EXPECT_EQ(norm(result, expected), 0);

    const Mat picture = Scalar::all(255) - frame;
    picture(right).copyTo(expected(right));
    UMat canvas(30, 50, CV_8UC3), inPlace = canvas(Rect(Point(3, 4), frameSize));
    frame.copyTo(inPlace);
    segmenter->replaceBackground(inPlace, inPlace, picture);
    EXPECT_EQ(norm(inPlace, expected), 0);

    segmenter->removeBackground(frame, result);
    cvtColor(frame, expected, COLOR_BGR2BGRA);
    expected(right) -= Scalar(0, 0, 0, 255);
    EXPECT_EQ(norm(result, expected), 0);
    EXPECT_TRUE(
        refusedWith([&] { segmenter->replaceBackground(frame, result, picture(left)); }, {"background", "40x20"}));
}

TEST_P(KernelMaps, ABlurHasNoneOfTheSubjectsColour)
{
    frame(left) = Scalar(0, 0, 255);
    frame(right) &= Scalar(255, 255, 0);
    const Ptr<Segmenter> segmenter = leftHalf();
    for (const double sigma : {2., 6.})
    {
        Mat result, red;
        segmenter->blurBackground(frame, result, sigma);
        EXPECT_EQ(norm(result(left), frame(left)), 0);
        extractChannel(result(right), red, 2);
        EXPECT_EQ(countNonZero(red), 0);
        Scalar average, deviation;
        meanStdDev(result(right), average, deviation);
        EXPECT_NEAR(average[0], mean(frame(right))[0], 6);
        EXPECT_LT(deviation[0], 30 / sigma);
    }
}

TEST_P(KernelMaps, ANaNIsAnErrorEvenIfTheResultStaysOnTheDevice)
{
    // The square root of a pixel, less 100.
    model.gives(
        "map",
        model.add(graph::Unary{graph::UnaryKind::Sqrt},
                  {model.add(graph::Unary{graph::UnaryKind::Affine, 1, -100},
                             {model.add(graph::Reduce{graph::ReduceKind::Max},
                                        {model.x, model.graph.addConstant(graph::Tensor::ofInts({1}, {1}))})})}));
    const Ptr<DepthEstimator> estimator = DepthEstimator::create(model.on(GetParam()));
    const Mat good(frameSize, CV_8UC3, Scalar::all(200)), bad(frameSize, CV_8UC3, Scalar());
    Mat depth;
    UMat onDevice;
    EXPECT_TRUE(refusedWith([&] { estimator->estimate(bad, depth); }, {"\"map\"", "NaN"}));
    estimator->estimate(good, depth);
    EXPECT_NEAR(depth.at<float>(0, 0), 10, 1e-3);
    EXPECT_TRUE(refusedWith(
        [&] {
            estimator->estimate(bad, onDevice);
            estimator->checkResults();
        },
        {"NaN"}));

    if (onSimulator()) // it aborts if two threads use it
        return;
    int given = 0, taken = 0;
    const FrameSource source = [&](Mat& next) { return !(next = given++ == 7 ? bad : good).empty() && given < 9; };
    EXPECT_TRUE(refusedWith([&] { estimator->run(source, [&](int64, Mat&, Mat&) { return ++taken > 0; }); }, {"NaN"}));
    EXPECT_LE(taken, 7);
}

TEST_P(KernelMaps, ANetWithoutAMapIsRefused)
{
    EXPECT_TRUE(refusedWith(
        [&] {
            segmented(segmenterOf(model.linear(noise({1, 1000}, 0, 1))));
        },
        {"no map", "1x1000"}));
    EXPECT_TRUE(refusedWith([&] { Segmenter::create(model.on(GetParam()), "pha"); }, {"no tensor \"pha\""}));
}

TEST(Segmenter, AdvancesARecurrentModelOnceForEachFrame)
{
    for (const int backend : backends())
    {
        MadeUpModel model = smallModel();
        const graph::ValueId before = model.graph.addInput("r1i", graph::Shape{1, 1, 4, 8});
        const graph::ValueId after =
            model.add(graph::Binary{}, {before, model.decoded(Mat({1, 1, 4, 8}, CV_32F, Scalar(0.125)))});
        model.gives("r1o", after).gives("pha", model.add(graph::Unary{graph::UnaryKind::Relu}, {after}));
        std::vector<float> seen;
        const FrameSource source = [count = 0](Mat& next) mutable {
            return !(next = Mat::zeros(frameSize, CV_8UC3)).empty() && count++ < 3;
        };
        Segmenter::create(model.on(backend))->run(source, [&](int64, Mat&, Mat& matte) {
            return seen.emplace_back(matte.at<float>(3, 3)) > 0;
        });
        EXPECT_LT(norm(seen, std::vector{0.125f, 0.25f, 0.375f}), 1e-6);
    }
}

TEST(Segmenter, BlursWithoutLeavingTheDeviceOnceWarm)
{
    SKIP_WITHOUT_OPENCL();
    MadeUpModel model = smallModel();
    const Ptr<Segmenter> segmenter =
        Segmenter::create(model.gives("map", model.decoded(noise({1, 1, 4, 8}, 0, 1))).on(BACKEND_OPENCL));
    UMat frame, result;
    noise({72, 128}, 0, 256, CV_8UC3).copyTo(frame);
    segmenter->blurBackground(frame, result, 8);
    const runtime::Counters before = runtime::counters();
    segmenter->blurBackground(frame, result, 8);
    const runtime::Counters cost = runtime::counters() - before;
    EXPECT_GT(cost.launches, 0);
    EXPECT_EQ(cost.hostTransfers + cost.allocations + cost.compilations, 0);
}

TEST(Drawing, TintsTheSubjectOrEachClassButTheBackground)
{
    const Mat1b classes = (Mat1b(1, 3) << 0, 1, 2);
    Mat3b frame(1, 3, Vec3b());
    drawSegmentation(frame, classes);
    EXPECT_EQ(frame(0), Vec3b());
    EXPECT_NE(frame(1), frame(2));
    frame = Vec3b();
    drawSegmentation(frame, Mat1f(classes) / 2);
    EXPECT_EQ(std::tuple(frame(0)[1], frame(1)[1], frame(2)[1]), std::tuple(0, 64, 128));
}

} // namespace
} // namespace cv::oclnet::test
