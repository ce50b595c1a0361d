#include "paths.hpp"

#include <numeric>

namespace cv::oclnet::test {
namespace {

Mat withChannels(const Mat& frame, int channels, float opaque)
{
    Mat result = frame;
    if (channels == 1 && frame.channels() > 1)
        cvtColor(frame, result, COLOR_BGR2GRAY);
    if (channels > 1 && frame.channels() != channels)
        cvtColor(frame, result, frame.channels() == 1 ? COLOR_GRAY2BGR : COLOR_BGRA2BGR);
    if (channels == 4 && frame.channels() != 4)
        merge(std::vector<Mat>{result, Mat(frame.size(), CV_32F, Scalar(opaque))}, result);
    return result;
}

/// Repeats each row `rows` times, and averages the result down to `rows`.
Mat averagedRows(const Mat& picture, int rows)
{
    Mat_<float> shares(rows, picture.rows, 0.f);
    for (int row = 0; row < rows * picture.rows; ++row)
        shares(row / picture.rows, row / rows) += 1;
    return Mat(shares * picture.reshape(1) / picture.rows).reshape(picture.channels());
}

Mat resized(const Mat& picture, Size size, int interpolation)
{
    // cv::resize averages truly only when it shrinks both sides.
    if (interpolation == INTER_AREA && (size.width > picture.cols || size.height > picture.rows))
        return averagedRows(averagedRows(picture, size.height).t(), size.width).t();
    Mat result;
    resize(picture, result, size, 0, 0, interpolation);
    return result;
}

/// The steps that InputParams documents, one at a time with OpenCV's functions: a 1xCxHxW tensor.
Mat stepByStep(const Mat& frame, const InputParams& params, int channels)
{
    Mat picture;
    frame.convertTo(picture, CV_32F);
    if (params.transpose)
        picture = picture.t();
    const Size room = params.size;
    const double across = 1. * room.width / picture.cols, down = 1. * room.height / picture.rows;
    const double factor = params.fit == FIT_CROP ? std::max(across, down) : std::min(across, down);
    const Size kept(std::max(1, cvRound(picture.cols * factor)), std::max(1, cvRound(picture.rows * factor)));
    picture = resized(picture, params.fit == FIT_STRETCH ? room : kept, params.interpolation);
    const std::map<int, float> opaque = {{CV_8U, 255}, {CV_16U, 65535}, {CV_16S, 32767}, {CV_32F, 1}};
    picture = withChannels(picture, channels, opaque.at(frame.depth()));
    if (params.swapRB && channels > 1)
        cvtColor(picture, picture, channels == 3 ? COLOR_BGR2RGB : COLOR_BGRA2RGBA);

    const Point corner((room.width - picture.cols) / 2, (room.height - picture.rows) / 2);
    const Rect shown = Rect(corner, picture.size()) & Rect(Point(), room);
    Mat input(room, picture.type(), params.padValue), blob({1, channels, room.height, room.width}, CV_32F);
    picture(shown - corner).copyTo(input(shown));
    for (int channel = 0; channel < channels; ++channel)
    {
        Mat plane(room, CV_32F, blob.ptr(0, channel));
        extractChannel(input, plane, channel);
        plane = (plane - params.mean[channel]) * params.scale[channel];
    }
    return blob;
}

InputParams randomParams(RNG& rng)
{
    InputParams params;
    params.size = Size(rng.uniform(1, 40), rng.uniform(1, 14));
    rng.fill(params.mean, RNG::UNIFORM, 0, 128);
    rng.fill(params.scale, RNG::UNIFORM, 0.25, 1);
    rng.fill(params.padValue, RNG::UNIFORM, 0, 255);
    params.fit = oneOf(rng, {FIT_STRETCH, FIT_CROP, FIT_LETTERBOX});
    params.interpolation = oneOf(rng, {INTER_NEAREST, INTER_LINEAR, INTER_CUBIC, INTER_AREA});
    params.swapRB = rng.uniform(0, 2);
    params.transpose = rng.uniform(0, 2);
    return params;
}

View randomFrame(RNG& rng, int depth)
{
    return randomView(rng, {rng.uniform(1, onSimulator() ? 10 : 30), rng.uniform(1, 50)},
                      CV_MAKETYPE(depth, oneOf(rng, {1, 3, 4})));
}

class KernelBlob : public testing::TestWithParam<int>
{
};

TEST_P(KernelBlob, IsWhatOpenCvGivesStepByStep)
{
    RNG rng(GetParam() + 1);
    for (int round = 0; round < (onSimulator() ? 4 : 150); ++round)
    {
        SCOPED_TRACE(round);
        const InputParams params = randomParams(rng);
        const int channels = oneOf(rng, {1, 3, 4});
        const View first = randomFrame(rng, GetParam()), second = randomFrame(rng, GetParam());
        const View blob = randomView(rng, {2, channels, params.size.height, params.size.width}, CV_32F, 1);
        Mat expected = stepByStep(first.region(), params, channels);
        expected.push_back(stepByStep(second.region(), params, channels));
        const double tolerance = 1e-5 * (CV_ELEM_SIZE(GetParam()) == 2 ? 65536 : 512);

        const Call fill = [&](InputOutputArray out, InputArray one, InputArray other) {
            if (out.isUMat())
                blobFromFrames(std::vector<UMat>{one.getUMat(), other.getUMat()}, out, params, channels);
            else
                blobFromFrames(std::vector<Mat>{one.getMat(), other.getMat()}, out, params, channels);
        };
        ASSERT_TRUE(givesEverywhere(fill, {blob, first, second}, expected, tolerance));
    }
}

TEST_P(KernelBlob, TurnsBackIntoItsFrame)
{
    RNG rng(GetParam() + 1);
    for (int round = 0; round < (onSimulator() ? 2 : 30); ++round)
    {
        SCOPED_TRACE(round);
        InputParams params = randomParams(rng);
        params.size = Size();
        const View frame = randomFrame(rng, GetParam());
        const Mat pixels = frame.region();
        const View target = randomView(rng, {pixels.rows, pixels.cols}, pixels.type());
        const auto thereAndBack = [&](auto blob, InputOutputArray out, InputArray in) {
            blobFromFrames(in, blob, params);
            framesFromBlob(blob, out, GetParam(), params);
        };
        const Call call = [&](InputOutputArray out, InputArray in, InputArray) {
            out.isUMat() ? thereAndBack(UMat(), out, in) : thereAndBack(Mat(), out, in);
        };
        ASSERT_TRUE(givesEverywhere(call, {target, frame}, pixels, GetParam() == CV_32F ? 1e-4 : 0));
    }
}

INSTANTIATE_TEST_SUITE_P(Depths, KernelBlob, testing::Values(CV_8U, CV_16U, CV_16S, CV_32F));

TEST(Blob, NearestTakesThePixelsOfResizeAlsoAtExactBoundaries)
{
    InputParams params;
    params.interpolation = INTER_NEAREST;
    for (const int width : {6, 14, 98, 333, 720, 1080, 1920})
    {
        Mat_<float> frame(1, width);
        std::iota(frame.begin(), frame.end(), 0.f);
        for (params.size = Size(2, 1); params.size.width < 700; params.size.width += 4)
        {
            const Mat expected = stepByStep(frame, params, 1);
            Mat onCpu;
            UMat onDevice;
            blobFromFrames(frame, onCpu, params);
            blobFromFrames(frame, onDevice, params);
            ASSERT_TRUE(near(onCpu, expected));
            ASSERT_TRUE(near(onDevice.getMat(ACCESS_READ), expected)) << width;
        }
    }
}

TEST(Blob, ABatchBecomesAVectorOfRoundedAndClampedFrames)
{
    const Mat blob = Mat_<float>({2, 1, 1, 4}, {0.5f, 1.5f, -7, 300, NAN, INFINITY, -INFINITY, 1e20f});
    const Mat expected = Mat_<uchar>({2, 4}, {0, 2, 0, 255, 0, 255, 0, 255});
    std::vector<Mat> onCpu;
    std::vector<UMat> onDevice;
    framesFromBlob(blob, onCpu, CV_8U, {});
    framesFromBlob(blob, onDevice, CV_8U, {});
    ASSERT_EQ(onCpu.size(), 2u);
    ASSERT_EQ(onDevice.size(), 2u);
    for (int index = 0; index < 2; ++index)
    {
        EXPECT_TRUE(near(onCpu[index], expected.row(index)));
        EXPECT_TRUE(near(onDevice[index].getMat(ACCESS_READ), expected.row(index)));
    }
}

TEST(Blob, BoxesGoBackToTheFrame)
{
    InputParams params;
    const Size frame(400, 200);
    const Rect2f box(10, 30, 20, 40);
    EXPECT_EQ(params.toFrame(box, frame), box);
    params.size = Size(100, 100);
    EXPECT_EQ(params.toFrame(box, frame), Rect2f(40, 60, 80, 80));
    params.fit = FIT_CROP;
    EXPECT_EQ(params.toFrame(box, frame), Rect2f(120, 60, 40, 80));
    params.fit = FIT_LETTERBOX;
    EXPECT_EQ(params.toFrame(box, frame), Rect2f(40, 20, 80, 160));
    params.transpose = true;
    EXPECT_EQ(params.toFrame(box, frame), Rect2f(120, -60, 160, 80));
}

TEST(Blob, WrongArgumentsAreNamedAndNothingIsMade)
{
    const Mat frame(4, 4, CV_8UC3, Scalar());
    Mat out;
    const auto refusesFrames = [&](InputArrayOfArrays frames, const std::vector<std::string>& words) {
        return refusedWith([&] { blobFromFrames(frames, out, {}); }, words);
    };
    EXPECT_TRUE(refusesFrames(Mat(), {"frame 0", "empty"}));
    EXPECT_TRUE(refusesFrames(std::vector<Mat>(), {"frames", "at least one"}));
    EXPECT_TRUE(refusesFrames(Mat(4, 4, CV_8UC2), {"frame 0", "1, 3 or 4", "CV_8UC2"}));
    EXPECT_TRUE(refusesFrames(Mat(4, 4, CV_64F), {"frame 0", "CV_32F", "CV_64F"}));
    EXPECT_TRUE(refusesFrames(std::vector<Mat>{frame, frame.row(0)}, {"frame 1", "4x4", "4x1"}));

    InputParams params;
    params.interpolation = INTER_LANCZOS4;
    EXPECT_TRUE(refusedWith([&] { blobFromFrames(frame, out, params); }, {"interpolation", "INTER_CUBIC"}));
    const Mat blob({2, 3, 4, 4}, CV_32F, Scalar());
    EXPECT_TRUE(refusedWith([&] { framesFromBlob(frame, out, CV_8U, {}); }, {"blob", "NCHW"}));
    EXPECT_TRUE(refusedWith([&] { framesFromBlob(blob, out, CV_8U, {}); }, {"frames", "vector"}));
    params.scale = {0.5, 0, 0.5};
    EXPECT_TRUE(refusedWith([&] { framesFromBlob(blob, out, CV_8U, params); }, {"scale", "channel 1"}));
    EXPECT_TRUE(out.empty());
}

} // namespace
} // namespace cv::oclnet::test
