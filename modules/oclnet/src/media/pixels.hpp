// Pictures in memory: grey, BGR or BGRA, of 8 bits, 16 bits or floats in 0..1.
// A function that has nothing to do returns its argument, not a copy.
#pragma once

#include <opencv2/core.hpp>

namespace cv::oclnet::media {

/// Refuses a size of more than `maxPixels`, before anything is allocated for it.
void checkPixelCount(Size size, int64 maxPixels);

Mat withDepth(const Mat& picture, int depth);

/// Without alpha, the picture is laid over white.
Mat withChannels(const Mat& picture, int channels);

Mat asBgr8(const Mat& picture);

/// `original`, with the pixels in which `drawn` differs from `plain`. Those two are BGR of 8 bits.
Mat withDrawing(const Mat& original, const Mat& plain, const Mat& drawn);

/// What turns a stored picture upright, in this order.
struct Orientation
{
    bool transposes = false, mirrorsX = false, mirrorsY = false;

    static Orientation fromExif(int number);

    bool isUpright() const { return !transposes && !mirrorsX && !mirrorsY; }
    Size of(Size stored) const { return transposes ? Size(stored.height, stored.width) : stored; }
    void apply(const Mat& stored, Mat& upright) const;
};

} // namespace cv::oclnet::media
