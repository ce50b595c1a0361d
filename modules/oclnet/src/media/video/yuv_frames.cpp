#include "media/video/yuv_frames.hpp"

#include "media/video/scaler.hpp"

#include <cstring>
#include <optional>

namespace cv::oclnet::media {
namespace {

std::optional<int> yuvMatrixOf(const AVFrame& frame)
{
    switch (matrixOf(frame))
    {
    case AVCOL_SPC_BT470BG:
    case AVCOL_SPC_SMPTE170M: return MATRIX_BT601;
    case AVCOL_SPC_BT709: return MATRIX_BT709;
    case AVCOL_SPC_BT2020_NCL: return MATRIX_BT2020;
    default: return std::nullopt;
    }
}

std::optional<int> sitingOf(const AVFrame& frame)
{
    switch (frame.chroma_location)
    {
    case AVCHROMA_LOC_UNSPECIFIED:
    case AVCHROMA_LOC_LEFT: return CHROMA_LEFT;
    case AVCHROMA_LOC_CENTER: return CHROMA_CENTER;
    case AVCHROMA_LOC_TOPLEFT: return CHROMA_TOP_LEFT;
    default: return std::nullopt;
    }
}

} // namespace

YuvFormat yuvFormatOf(const AVFrame& frame)
{
    YuvFormat format;
    const bool isPlanar = frame.format == AV_PIX_FMT_YUV420P || frame.format == AV_PIX_FMT_YUVJ420P;
    const std::optional<int> matrix = yuvMatrixOf(frame), siting = sitingOf(frame);
    if ((!isPlanar && frame.format != AV_PIX_FMT_NV12) || frame.width % 2 != 0 || frame.height % 2 != 0 || !matrix ||
        !siting)
        return format;
    format.layout = isPlanar ? YUV_I420 : YUV_NV12;
    format.matrix = *matrix;
    format.fullRange = hasFullRange(frame);
    format.chroma = *siting;
    return format;
}

bool isIn(const YuvFormat& format, const AVFrame& frame)
{
    const YuvFormat own = yuvFormatOf(frame);
    return format.layout != YUV_NONE && own.layout == format.layout && own.matrix == format.matrix &&
           own.fullRange == format.fullRange && own.chroma == format.chroma;
}

void copyPlanes(const AVFrame& frame, Mat& array)
{
    array.create(frame.height / 2 * 3, frame.width, CV_8UC1);
    const bool isPlanar = frame.format != AV_PIX_FMT_NV12;
    int64_t done = 0; // bytes, as if the array were continuous
    for (int plane = 0; plane < (isPlanar ? 3 : 2); ++plane)
    {
        const int bytes = plane > 0 && isPlanar ? frame.width / 2 : frame.width;
        for (ptrdiff_t row = 0; row < (plane > 0 ? frame.height / 2 : frame.height); ++row, done += bytes)
            std::memcpy(array.ptr(static_cast<int>(done / frame.width), static_cast<int>(done % frame.width)),
                        frame.data[plane] + row * frame.linesize[plane], bytes);
    }
}

} // namespace cv::oclnet::media
