// Between FFmpeg's frames and Mats.
#pragma once

#include "media/ffmpeg.hpp"

#include <array>
#include <opencv2/core.hpp>

namespace cv::oclnet::media {

Av<AVFrame> newFrame(Size size, AVPixelFormat format);

/// Of a Mat of 8 or 16 bits.
AVPixelFormat pixelFormatFor(int type);

/// BGR or BGRA, of 8 or 16 bits: what holds all that the frame has.
int matTypeFor(const AVFrame& frame);

/// What players take a video for that names no matrix.
AVColorSpace usualMatrixFor(Size size);

/// The frame's own, or else the usual one: an AVColorSpace.
int matrixOf(const AVFrame& frame);
bool hasFullRange(const AVFrame& frame);

/// Converts pixels by the frame's colour matrix and range, and resizes them.
class Scaler
{
public:
    enum class Care
    {
        Exact,
        Quick ///< chroma is repeated, not interpolated, and a level may be off by two; several times as fast
    };

    explicit Scaler(Care care = Care::Exact) : care_(care) {}

    /// Each fills its second argument, which has its size and type already.
    void toMat(const AVFrame& frame, Mat& picture);
    void fromMat(const Mat& picture, AVFrame& frame);

private:
    /// A frame of our own, whose rows have the room that vector instructions need.
    Mat scratchLike(const Mat& picture);
    void convert(const AVFrame& from, AVFrame& to);

    Care care_;
    Av<SwsContext> context_;
    std::array<int, 10> conversion_{}; ///< that the context is for
    Av<AVFrame> scratch_;
};

} // namespace cv::oclnet::media
