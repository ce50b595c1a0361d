// The formats that hold pixels and nothing else, and that libvips lacks or leaves to ImageMagick: FFmpeg's codecs do
// BMP, Netpbm, Sun raster, OpenEXR, Targa and a few more.
#pragma once

#include "media/ffmpeg.hpp"

#include <opencv2/core.hpp>

namespace cv::oclnet::media {

Mat decodePlain(AVCodecID codec, std::string_view bytes, int64 maxPixels);

/// The picture has a type that the format holds.
std::string encodePlain(AVCodecID codec, const Mat& picture);

} // namespace cv::oclnet::media
