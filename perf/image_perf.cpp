// Each image function on UMats, beside OpenCV's own and a plain copy of the larger array.
#include "harness.hpp"

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet::perf {
namespace {

using testing::Combine;
using testing::Values;

const auto sizes = Values(szVGA, sz720p, sz1080p, sz2160p);
const auto types = Values(MatType(CV_8UC1), MatType(CV_8UC3), MatType(CV_32FC1), MatType(CV_32FC4));

/// Values from 0 to below `limit`.
UMat randomImage(Size size, int type, int limit = 256)
{
    // A band of rows, repeated: drawing every value would take longer than the measurement.
    Mat band(size.height / 8, size.width, CV_8UC(CV_MAT_CN(type)));
    RNG(1).fill(band, RNG::UNIFORM, 0, limit);
    band.convertTo(band, type);
    UMat image(size, type);
    for (int top = 0; top < size.height; top += band.rows)
        band.copyTo(image.rowRange(top, top + band.rows));
    return image;
}

/// "noise" selects each pixel with even odds, and "disc" one large shape.
UMat maskOf(const std::string& kind, Size size)
{
    if (kind != "disc")
        return kind == "noise" ? randomImage(size, CV_8U, 2) : UMat();
    Mat disc(size, CV_8U, Scalar());
    circle(disc, size / 2, size.height / 2, 255, FILLED);
    UMat mask;
    disc.copyTo(mask);
    return mask;
}

void timeCopyOf(const UMat& image)
{
    UMat copy(image.size(), image.type());
    PEER_CYCLE("copy") image.copyTo(copy);
}

using Size_MatType_Taps = testing::TestWithParam<std::tuple<Size, MatType, int>>;

void timeFilter(const Size_MatType_Taps::ParamType& parameters)
{
    const auto [size, type, taps] = parameters;
    const Mat kernel = getGaussianKernel(taps, taps / 5., CV_32F);
    const UMat src = randomImage(size, type);
    UMat dst(size, type);
    TEST_CYCLE() sepFilter(src, dst, -1, kernel, kernel);
    PEER_CYCLE("opencv") sepFilter2D(src, dst, -1, kernel, kernel, Point(-1, -1), 0, BORDER_REFLECT);
    timeCopyOf(src);
}

PERF_TEST_P(Size_MatType_Taps, sepFilter, Combine(sizes, types, Values(5, 15, 31)))
{
    timeFilter(GetParam());
}

// OpenCV leaves the device for even sizes, so the next odd size is the one to keep up with.
PERF_TEST_P(Size_MatType_Taps, sepFilterEven, Combine(Values(sz1080p, sz2160p), types, Values(4, 16, 30)))
{
    const auto [size, type, taps] = GetParam();
    const Mat even = getGaussianKernel(taps, taps / 5., CV_32F), odd = getGaussianKernel(taps + 1, taps / 5., CV_32F);
    const UMat src = randomImage(size, type);
    UMat dst(size, type);
    TEST_CYCLE() sepFilter(src, dst, -1, even, even);
    PEER_CYCLE("odd") sepFilter(src, dst, -1, odd, odd);
    PEER_CYCLE("opencv") sepFilter2D(src, dst, -1, even, even, Point(-1, -1), 0, BORDER_REFLECT);
    timeCopyOf(src);
}

PERF_TEST_P(Size_MatType_Taps, sepFilterLong, Combine(Values(sz1080p), types, Values(63, 65, 255)))
{
    timeFilter(GetParam());
}

using Size_MatType_Mask = testing::TestWithParam<std::tuple<Size, MatType, std::string>>;

PERF_TEST_P(Size_MatType_Mask, setTo, Combine(sizes, types, Values("none", "noise", "disc")))
{
    const auto [size, type, kind] = GetParam();
    const UMat mask = maskOf(kind, size);
    const Scalar value(1, 2, 3, 4);
    UMat dst = randomImage(size, type);
    TEST_CYCLE() oclnet::setTo(dst, value, mask);
    PEER_CYCLE("opencv") dst.setTo(value, mask);
    timeCopyOf(dst);
}

PERF_TEST_P(Size_MatType_Mask, copyMasked, Combine(sizes, types, Values("noise", "disc")))
{
    const auto [size, type, kind] = GetParam();
    const UMat src = randomImage(size, type), mask = maskOf(kind, size);
    UMat dst = src.clone();
    TEST_CYCLE() oclnet::copyMasked(src, dst, mask);
    PEER_CYCLE("opencv") src.copyTo(dst, mask);
    timeCopyOf(src);
}

using Size_MatType_Target = testing::TestWithParam<std::tuple<Size, MatType, std::string>>;

PERF_TEST_P(Size_MatType_Target, convertTo, Combine(sizes, types, Values("8U", "16S", "32F")))
{
    const auto [size, type, target] = GetParam();
    const int depth = target == "8U" ? CV_8U : target == "16S" ? CV_16S : CV_32F;
    const UMat src = randomImage(size, type);
    UMat dst;
    TEST_CYCLE() oclnet::convertTo(src, dst, depth, 0.75, 3);
    PEER_CYCLE("opencv") src.convertTo(dst, depth, 0.75, 3);
    timeCopyOf(src.elemSize() > dst.elemSize() ? src : dst);
}

using Size_Side = testing::TestWithParam<std::tuple<Size, int>>;

PERF_TEST_P(Size_Side, blobFromFrames, Combine(sizes, Values(320, 640)))
{
    const auto [size, side] = GetParam();
    const UMat frame = randomImage(size, CV_8UC3);
    InputParams params;
    params.size = Size(side, side);
    params.scale = Scalar::all(1. / 255);
    params.swapRB = true;
    UMat blob, resized, floats;
    std::vector<UMat> planes;
    TEST_CYCLE() blobFromFrames(frame, blob, params);
    PEER_CYCLE("opencv")
    {
        resize(frame, resized, params.size);
        resized.convertTo(floats, CV_32F, params.scale[0]);
        split(floats, planes);
    }
    timeCopyOf(frame);
}

} // namespace
} // namespace cv::oclnet::perf
