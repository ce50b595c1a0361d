// A decoder's frames as the NV12 or I420 arrays that nets take.
#pragma once

#include "media/ffmpeg.hpp"

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet::media {

/// With YUV_NONE for a frame that a YuvFormat cannot describe.
YuvFormat yuvFormatOf(const AVFrame& frame);

/// Whether a frame is in this format, which has a layout.
bool isIn(const YuvFormat& format, const AVFrame& frame);

/// Of a frame that has a format. `array` keeps its memory if it has the right size.
void copyPlanes(const AVFrame& frame, Mat& array);

} // namespace cv::oclnet::media
