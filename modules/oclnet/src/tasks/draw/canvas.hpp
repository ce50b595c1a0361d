#pragma once

#include "base/error.hpp"
#include "runtime/host_copy.hpp"

#include <opencv2/imgproc.hpp>

namespace cv::oclnet::tasks {

/// Has `draw(Mat&)` draw on a frame, wherever that lives. Refuses all but 8-bit grey, BGR and BGRA.
template <class Draw>
void drawOn(InputOutputArray frame, const Draw& draw)
{
    if (frame.empty() || frame.depth() != CV_8U || frame.channels() == 2 || frame.channels() > 4)
        fail("frame: expected an 8-bit grey, BGR or BGRA picture");
    Mat canvas = runtime::toHost(frame);
    draw(canvas);
    if (frame.isUMat() && canvas.u != frame.getUMatRef().u)
        runtime::fromHost(canvas, frame.getUMatRef());
}

/// Opaque; bright, so that black text stands out; and far in hue from the next number's.
inline Scalar colourOf(int number, int channels)
{
    if (channels == 1)
        return {255};
    constexpr int hues = 180, hueStep = 67;
    Mat3b colour(1, 1, Vec3b(static_cast<uchar>((30 + std::abs(number % hues) * hueStep) % hues), 170, 255));
    cvtColor(colour, colour, COLOR_HSV2BGR);
    return Scalar(colour(0, 0)) + Scalar(0, 0, 0, 255);
}

/// Moves a pixel towards a colour, by half at a `share` of 1.
inline void tint(Mat& canvas, int y, int x, const Scalar& colour, double share = 1)
{
    uchar* pixel = canvas.ptr(y, x);
    for (int channel = 0; channel < canvas.channels(); ++channel)
        pixel[channel] = saturate_cast<uchar>(pixel[channel] + (colour[channel] - pixel[channel]) * share / 2);
}

} // namespace cv::oclnet::tasks
