// Frames in NV12 or I420: what counts as one, and how its values become colours.
#pragma once

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet::image {

/// Refuses a layout, a matrix or a siting that there is not.
void checkYuvFormat(const YuvFormat& format);

inline bool isYuv(int frameType, const YuvFormat& format)
{
    return format.layout != YUV_NONE && CV_MAT_CN(frameType) == 1;
}

/// Of the picture that an array holds. Refuses one that should be YUV and cannot be.
Size pictureSize(Size array, int type, const YuvFormat& format);

inline int pictureChannels(int frameType, const YuvFormat& format)
{
    return isYuv(frameType, format) ? 3 : CV_MAT_CN(frameType);
}

/// A YuvFormat in numbers. Kernels take this struct as it is.
struct YuvCoding
{
    int interleaved = 0;                    ///< NV12
    int interpolated = 0;                   ///< or else chroma is repeated
    int centredAcross = 0, centredDown = 0; ///< a sample of chroma lies between its two pixels, and not on the first
    float black = 0, gain = 0;              ///< grey = (Y - black) * gain
    float blueOfU = 0, greenOfU = 0, greenOfV = 0, redOfV = 0; ///< what each step of U or V from 128 adds to that
};

YuvCoding codingOf(const YuvFormat& format);

/// The rows of a YUV frame as BGR floats, on the host.
class YuvRows
{
public:
    /// Only `columns` are converted. The last `kept` rows are not converted again.
    YuvRows(const Mat& frame, const YuvFormat& format, const std::vector<int>& columns, int kept);

    /// Four floats for each pixel, of which the last means nothing.
    const float* row(int y);

private:
    const uchar* chromaRow(int plane, int row) const;

    const Mat& frame_;
    YuvCoding coding_;
    const std::vector<int>& columns_;
    int height_;
    Mat rows_;
    std::vector<int> held_; ///< which row of the frame each of `rows_` is
};

} // namespace cv::oclnet::image
