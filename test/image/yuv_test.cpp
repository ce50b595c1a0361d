// Frames in NV12 and I420, against the same pictures converted first.
#include "paths.hpp"

namespace cv::oclnet::test {
namespace {

/// Y, U and V.
std::vector<Mat> planesOf(const Mat& frame, int layout)
{
    const Mat whole = frame.clone();
    const Size size(whole.cols, whole.rows / 3 * 2);
    std::vector<Mat> planes;
    if (uchar* const chroma = whole.data + size.area(); layout == YUV_NV12)
        split(Mat(size / 2, CV_8UC2, chroma), planes);
    else
        planes = {Mat(size / 2, CV_8U, chroma).clone(), Mat(size / 2, CV_8U, chroma + size.area() / 4).clone()};
    planes.insert(planes.begin(), whole.rowRange(0, size.height));
    return planes;
}

/// As floats, by inverting the equations with which the standards make YUV of RGB.
Mat asBgr(const Mat& frame, const YuvFormat& format)
{
    std::vector<Mat> planes = planesOf(frame, format.layout);
    const Size size = planes[0].size();
    const Point2d firstSample(format.chroma == CHROMA_CENTER ? 0.5 : 0, format.chroma == CHROMA_TOP_LEFT ? 0 : 0.5);
    for (Mat& plane : planes)
    {
        plane.convertTo(plane, CV_32F);
        if (plane.size() != size && format.chroma == CHROMA_REPEATED)
            resize(plane, plane, size, 0, 0, INTER_NEAREST);
        else if (plane.size() != size)
            warpAffine(plane, plane, Matx23d(2, 0, firstSample.x, 0, 2, firstSample.y), size, INTER_LINEAR,
                       BORDER_REPLICATE);
    }
    const std::map<int, Vec3d> weights = {{MATRIX_BT601, {0.114, 0.587, 0.299}},
                                          {MATRIX_BT709, {0.0722, 0.7152, 0.2126}},
                                          {MATRIX_BT2020, {0.0593, 0.678, 0.2627}}};
    const Vec3d& luma = weights.at(format.matrix);
    const double lumaSpan = format.fullRange ? 1 : 219. / 255, chromaSpan = format.fullRange ? 1 : 224. / 255;
    const Vec3d y = luma * lumaSpan, u = (Vec3d(1, 0, 0) - luma) * (chromaSpan / 2 / (1 - luma[0])),
                v = (Vec3d(0, 0, 1) - luma) * (chromaSpan / 2 / (1 - luma[2]));
    Mat picture;
    merge(planes, picture);
    transform(picture - Scalar(format.fullRange ? 0 : 16, 128, 128), picture,
              Matx33d(y[0], y[1], y[2], u[0], u[1], u[2], v[0], v[1], v[2]).inv());
    Mat values = picture.reshape(1);
    values = min(max(values, 0), 255);
    return picture;
}

View randomFrame(RNG& rng)
{
    return randomView(rng, {3 * rng.uniform(1, onSimulator() ? 5 : 15), 2 * rng.uniform(1, 25)}, CV_8U);
}

testing::AssertionResult givesBlob(RNG& rng, const View& frame, const InputParams& params, int channels,
                                   const Mat& expected, double tolerance)
{
    const View blob = randomView(rng, {expected.size.p, expected.size.p + 4}, CV_32F, 1);
    const Call fill = [&](InputOutputArray out, InputArray in, InputArray) {
        blobFromFrames(in, out, params, channels);
    };
    return givesEverywhere(fill, {blob, frame, {}}, expected, tolerance);
}

TEST(KernelYuv, IsTheBlobOfItsBgrPicture)
{
    RNG rng(1);
    for (int round = 0; round < (onSimulator() ? 8 : 240); ++round)
    {
        SCOPED_TRACE(round);
        InputParams params;
        params.size = rng.uniform(0, 4) ? Size(rng.uniform(1, 40), rng.uniform(1, 14)) : Size();
        rng.fill(params.mean, RNG::UNIFORM, 0, 128);
        params.padValue = 114;
        params.fit = oneOf(rng, {FIT_STRETCH, FIT_CROP, FIT_LETTERBOX});
        params.interpolation = oneOf(rng, {INTER_NEAREST, INTER_LINEAR, INTER_CUBIC, INTER_AREA});
        params.swapRB = rng.uniform(0, 2);
        params.transpose = rng.uniform(0, 2);
        params.yuv.layout = round % 2 ? YUV_NV12 : YUV_I420;
        params.yuv.chroma = round / 2 % 4;
        params.yuv.matrix = rng.uniform(0, 3);
        params.yuv.fullRange = rng.uniform(0, 2);
        const int channels = oneOf(rng, {0, 1, 3});
        const View frame = randomFrame(rng);
        Mat expected;
        blobFromFrames(asBgr(frame.region(), params.yuv), expected, params, channels);
        ASSERT_TRUE(givesBlob(rng, frame, params, channels, expected, 5e-3));
    }
}

TEST(KernelYuv, IsWhatCvtColorGivesUpToItsRounding)
{
    RNG rng(2);
    for (const auto& [layout, code] : {std::pair(YUV_NV12, COLOR_YUV2BGR_NV12), {YUV_I420, COLOR_YUV2BGR_I420}})
        for (const int interpolation : {int{INTER_LINEAR}, int{INTER_PILLOW_LINEAR}})
        {
            const View frame = randomView(rng, {18, 20}, CV_8U);
            Mat region = frame.region(), picture, expected;
            region = max(region, 16); // cvtColor takes what is below black for black
            cvtColor(region.clone(), picture, code);
            InputParams params;
            params.size = {9, 7};
            params.interpolation = interpolation;
            blobFromFrames(picture, expected, params, 4);
            params.yuv.layout = layout;
            params.yuv.matrix = MATRIX_BT601;
            params.yuv.chroma = CHROMA_REPEATED;
            // Pillow's filters round to whole levels, on both sides.
            EXPECT_TRUE(givesBlob(rng, frame, params, 4, expected, 1)) << layout << " " << interpolation;
        }
}

TEST(Yuv, RefusesWhatIsNoSuchFrame)
{
    InputParams params;
    params.yuv.layout = YUV_NV12;
    Mat blob;
    for (const Mat& frame : {Mat(6, 5, CV_8U), Mat(8, 4, CV_8U), Mat(6, 4, CV_16U)})
        EXPECT_TRUE(refusedWith([&] { blobFromFrames(frame, blob, params); }, {"NV12", "H * 3 / 2"}));
    params.yuv.matrix = 7;
    EXPECT_TRUE(refusedWith([&] { blobFromFrames(Mat(6, 4, CV_8U), blob, params); }, {"yuv.matrix", "7"}));
}

} // namespace
} // namespace cv::oclnet::test
