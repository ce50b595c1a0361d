#include "media/video/scaler.hpp"

#include "base/error.hpp"

extern "C" {
#include <libswscale/swscale.h>
}

namespace cv::oclnet::media {
namespace {

const AVPixFmtDescriptor& descriptorOf(const AVFrame& frame)
{
    return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
}

/// A frame on a Mat's memory, which it does not own.
Av<AVFrame> frameOn(Mat& picture)
{
    Av<AVFrame> frame = own(av_frame_alloc());
    frame->width = picture.cols;
    frame->height = picture.rows;
    frame->format = pixelFormatFor(picture.type());
    frame->data[0] = picture.data;
    frame->linesize[0] = static_cast<int>(picture.step);
    frame->buf[0] = av_buffer_create(
        picture.data, picture.step * picture.rows, [](void*, uint8_t*) {}, nullptr, 0);
    if (!frame->buf[0])
        throw std::bad_alloc();
    return frame;
}

} // namespace

Av<AVFrame> newFrame(Size size, AVPixelFormat format)
{
    Av<AVFrame> frame = own(av_frame_alloc());
    frame->width = size.width;
    frame->height = size.height;
    frame->format = format;
    check(av_frame_get_buffer(frame.get(), 0), text("a frame of ", size.width, "x", size.height, " cannot be made"));
    return frame;
}

AVPixelFormat pixelFormatFor(int type)
{
    switch (type)
    {
    case CV_8UC1: return AV_PIX_FMT_GRAY8;
    case CV_8UC3: return AV_PIX_FMT_BGR24;
    case CV_8UC4: return AV_PIX_FMT_BGRA;
    case CV_16UC1: return AV_PIX_FMT_GRAY16;
    case CV_16UC3: return AV_PIX_FMT_BGR48;
    case CV_16UC4: return AV_PIX_FMT_BGRA64;
    default: fail("FFmpeg takes no pixels of ", typeToString(type));
    }
}

int matTypeFor(const AVFrame& frame)
{
    const AVPixFmtDescriptor& format = descriptorOf(frame);
    return CV_MAKETYPE(format.comp[0].depth > 8 ? CV_16U : CV_8U, (format.flags & AV_PIX_FMT_FLAG_ALPHA) != 0 ? 4 : 3);
}

AVColorSpace usualMatrixFor(Size size)
{
    return size.width >= 1280 || size.height > 576 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;
}

int matrixOf(const AVFrame& frame)
{
    const bool isNamed = frame.colorspace != AVCOL_SPC_UNSPECIFIED && frame.colorspace != AVCOL_SPC_RGB &&
                         frame.colorspace != AVCOL_SPC_RESERVED;
    return isNamed ? frame.colorspace : usualMatrixFor({frame.width, frame.height});
}

bool hasFullRange(const AVFrame& frame)
{
    const AVPixFmtDescriptor& format = descriptorOf(frame);
    if ((format.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0 ||
        std::string_view(format.name).rfind("yuvj", 0) == 0)
        return true;
    return format.nb_components <= 2 ? frame.color_range != AVCOL_RANGE_MPEG : frame.color_range == AVCOL_RANGE_JPEG;
}

void Scaler::toMat(const AVFrame& frame, Mat& picture)
{
    // Vector instructions write whole groups of pixels, and a row must end with one.
    constexpr int group = 32;
    if (picture.cols % group == 0 && isAligned<16>(picture.data) && picture.step % 16 == 0)
        return convert(frame, *frameOn(picture));
    const Mat scratch = scratchLike(picture);
    convert(frame, *scratch_);
    scratch.copyTo(picture);
}

void Scaler::fromMat(const Mat& picture, AVFrame& frame)
{
    picture.copyTo(scratchLike(picture));
    convert(*scratch_, frame);
}

Mat Scaler::scratchLike(const Mat& picture)
{
    const AVPixelFormat format = pixelFormatFor(picture.type());
    if (!scratch_ || Size(scratch_->width, scratch_->height) != picture.size() || scratch_->format != format)
        scratch_ = newFrame(picture.size(), format);
    return {picture.size(), picture.type(), scratch_->data[0], static_cast<size_t>(scratch_->linesize[0])};
}

void Scaler::convert(const AVFrame& from, AVFrame& to)
{
    const std::array<int, 10> conversion = {from.width, from.height, from.format, matrixOf(from), hasFullRange(from),
                                            to.width,   to.height,   to.format,   matrixOf(to),   hasFullRange(to)};
    if (!context_ || conversion != conversion_)
    {
        context_.reset();
        Av<SwsContext> context = own(sws_alloc_context());
        const bool isExact = care_ == Care::Exact || descriptorOf(from).comp[0].depth > 8;
        // Planar chroma is repeated by a converter of its own. NV12 has none, and must give the same pixels.
        const bool repeats =
            !isExact && from.format == AV_PIX_FMT_NV12 && from.width == to.width && from.height == to.height;
        const int flags = (repeats ? SWS_POINT : SWS_BICUBIC) |
                          (isExact ? SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP : 0);
        constexpr int pixelsForThreads = 1 << 18, mostThreads = 8;
        const int threads = to.width * to.height < pixelsForThreads ? 1 : std::min(getNumberOfCPUs(), mostThreads);
        const std::pair<const char*, int> options[] = {
            {"srcw", from.width}, {"srch", from.height}, {"src_format", from.format}, {"src_range", hasFullRange(from)},
            {"dstw", to.width},   {"dsth", to.height},   {"dst_format", to.format},   {"dst_range", hasFullRange(to)},
            {"sws_flags", flags}, {"threads", threads}};
        for (const auto& [name, value] : options)
            check(av_opt_set_int(context.get(), name, value, 0), name);
        check(sws_init_context(context.get(), nullptr, nullptr),
              text("pixels of ", descriptorOf(from).name, " cannot be made ", descriptorOf(to).name));
        constexpr int one = 1 << 16;
        sws_setColorspaceDetails(context.get(), sws_getCoefficients(matrixOf(from)), hasFullRange(from),
                                 sws_getCoefficients(matrixOf(to)), hasFullRange(to), 0, one, one);
        context_ = std::move(context);
        conversion_ = conversion;
    }
    check(sws_scale_frame(context_.get(), &to, &from), "a frame's pixels cannot be converted");
}

} // namespace cv::oclnet::media
