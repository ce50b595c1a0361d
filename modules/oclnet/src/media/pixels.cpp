#include "media/pixels.hpp"

#include "base/error.hpp"

#include <opencv2/imgproc.hpp>

namespace cv::oclnet::media {
namespace {

float whiteOf(int depth)
{
    return depth == CV_8U ? 255 : depth == CV_16U ? 65535 : 1;
}

template <class Sample>
Mat overWhiteAs(const Mat& bgra)
{
    const float white = whiteOf(bgra.depth());
    Mat bgr(bgra.size(), CV_MAKETYPE(bgra.depth(), 3));
    for (int y = 0; y < bgra.rows; ++y)
    {
        const auto* from = bgra.ptr<Sample>(y);
        auto* to = bgr.ptr<Sample>(y);
        for (int x = 0; x < bgra.cols; ++x, from += 4, to += 3)
        {
            const float opacity = std::clamp(from[3] / white, 0.f, 1.f);
            for (int channel = 0; channel < 3; ++channel)
                to[channel] = saturate_cast<Sample>(from[channel] * opacity + white * (1 - opacity));
        }
    }
    return bgr;
}

Mat overWhite(const Mat& bgra)
{
    return bgra.depth() == CV_8U    ? overWhiteAs<uchar>(bgra)
           : bgra.depth() == CV_16U ? overWhiteAs<ushort>(bgra)
                                    : overWhiteAs<float>(bgra);
}

} // namespace

void checkPixelCount(Size size, int64 maxPixels)
{
    if (static_cast<int64>(size.width) * size.height > maxPixels)
        fail("claims ", size.width, "x", size.height, " pixels, which is over the limit of ", maxPixels);
}

Mat withDepth(const Mat& picture, int depth)
{
    if (picture.depth() == depth)
        return picture;
    Mat converted;
    picture.convertTo(converted, depth, static_cast<double>(whiteOf(depth)) / whiteOf(picture.depth()));
    return converted;
}

Mat withChannels(const Mat& picture, int channels)
{
    if (picture.channels() == channels)
        return picture;
    if (picture.channels() == 4)
        return withChannels(overWhite(picture), channels);
    Mat converted;
    if (picture.channels() == 1)
        cvtColor(picture, converted, channels == 3 ? COLOR_GRAY2BGR : COLOR_GRAY2BGRA);
    else
        cvtColor(picture, converted, channels == 1 ? COLOR_BGR2GRAY : COLOR_BGR2BGRA);
    return converted;
}

Mat asBgr8(const Mat& picture)
{
    return withDepth(withChannels(picture, 3), CV_8U);
}

Mat withDrawing(const Mat& original, const Mat& plain, const Mat& drawn)
{
    const int channels = std::max(original.channels(), 3);
    Mat difference, untouched;
    absdiff(plain, drawn, difference);
    inRange(difference, Scalar::all(0), Scalar::all(0), untouched);
    Mat result = withChannels(withDepth(drawn, original.depth()), channels).clone();
    withChannels(original, channels).copyTo(result, untouched);
    return result;
}

Orientation Orientation::fromExif(int number)
{
    return {number >= 5, number == 2 || number == 3 || number == 6 || number == 7,
            number == 3 || number == 4 || number == 7 || number == 8};
}

void Orientation::apply(const Mat& stored, Mat& upright) const
{
    if (transposes)
        transpose(stored, upright);
    if (mirrorsX || mirrorsY)
        flip(transposes ? upright : stored, upright, !mirrorsY ? 1 : mirrorsX ? -1 : 0);
    else if (!transposes)
        stored.copyTo(upright);
}

} // namespace cv::oclnet::media
