#include "media/pictures/plain_formats.hpp"

#include "base/error.hpp"
#include "media/pixels.hpp"
#include "media/video/scaler.hpp"

#include <array>
#include <cstring>

extern "C" {
#include <libavutil/imgutils.h>
}

namespace cv::oclnet::media {
namespace {

/// Blue, green, red and alpha, on the memory of a frame of floats. FFmpeg's scaler would clamp them.
std::vector<Mat> planesOf(const AVFrame& frame)
{
    const int count = av_pix_fmt_count_planes(static_cast<AVPixelFormat>(frame.format));
    constexpr std::array<int, 4> order = {1, 0, 2, 3};
    std::vector<Mat> planes;
    for (int channel = 0; channel < count; ++channel)
    {
        const int plane = count == 1 ? 0 : order[channel];
        planes.emplace_back(frame.height, frame.width, CV_32F, frame.data[plane], frame.linesize[plane]);
    }
    return planes;
}

/// FFmpeg leaves the rows that an OpenEXR file lacks as they were, and says nothing. So they are marked beforehand.
constexpr int unwritten = -1; // as a float, a NaN that no arithmetic gives

int getMarkedFrame(AVCodecContext* decoder, AVFrame* frame, int flags)
{
    const int code = avcodec_default_get_buffer2(decoder, frame, flags);
    if (code >= 0)
        std::memset(frame->data[0], unwritten, static_cast<size_t>(frame->linesize[0]) * frame->height);
    return code;
}

bool hasMarks(const AVFrame& frame)
{
    const int bytes = av_image_get_linesize(static_cast<AVPixelFormat>(frame.format), frame.width, 0);
    return countNonZero(Mat(frame.height, bytes / 4, CV_32S, frame.data[0], frame.linesize[0]) == unwritten) > 0;
}

// OpenEXR, the one format of floats here, stores colours that are multiplied by alpha.
Mat fromFloats(const AVFrame& frame)
{
    const std::vector<Mat> planes = planesOf(frame);
    Mat picture;
    merge(planes, picture);
    if (picture.channels() == 4)
        for (Vec4f& pixel : Mat4f(picture))
            for (int channel = 0; channel < 3 && pixel[3] > 0; ++channel)
                pixel[channel] /= pixel[3];
    return picture;
}

Av<AVFrame> toFloats(const Mat& picture)
{
    Av<AVFrame> frame = newFrame(picture.size(), picture.channels() == 4 ? AV_PIX_FMT_GBRAPF32 : AV_PIX_FMT_GBRPF32);
    std::vector<Mat> planes = planesOf(*frame);
    split(withChannels(picture, static_cast<int>(planes.size())), planes.data());
    for (size_t channel = 0; channel < 3 && planes.size() == 4; ++channel)
        multiply(planes[channel], planes[3], planes[channel]);
    return frame;
}

} // namespace

Mat decodePlain(AVCodecID codec, std::string_view bytes, int64 maxPixels)
{
    const Av<AVCodecContext> decoder = own(avcodec_alloc_context3(avcodec_find_decoder(codec)));
    decoder->max_pixels = std::min<int64>(maxPixels, INT_MAX);
    decoder->err_recognition = AV_EF_EXPLODE;
    if (codec == AV_CODEC_ID_EXR)
        decoder->get_buffer2 = getMarkedFrame;
    check(avcodec_open2(decoder.get(), nullptr, nullptr), text("FFmpeg cannot decode ", avcodec_get_name(codec)));
    const Av<AVPacket> packet = own(av_packet_alloc());
    check(av_new_packet(packet.get(), saturate_cast<int>(bytes.size())), "is too long");
    std::copy(bytes.begin(), bytes.end(), packet->data);

    const Av<AVFrame> frame = own(av_frame_alloc());
    const Complaint complaint;
    int code = avcodec_send_packet(decoder.get(), packet.get());
    if (code >= 0)
        code = avcodec_receive_frame(decoder.get(), frame.get());
    if (complaint.text.rfind("Picture size", 0) == 0)
        fail("claims a size that is over the limit of ", maxPixels, " pixels (", complaint.text, ")");
    if (code < 0 || !complaint.text.empty())
        fail("is a damaged picture, or cut short (", complaint.explain(code), ")");
    if (codec == AV_CODEC_ID_EXR && frame->width > 1 && hasMarks(*frame))
        fail("is a damaged picture, or cut short");

    const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame->format));
    if ((format.flags & AV_PIX_FMT_FLAG_FLOAT) != 0 && format.comp[0].depth == 32)
        return fromFloats(*frame);
    const bool hasPalette = (format.flags & AV_PIX_FMT_FLAG_PAL) != 0; // which is opaque in these formats
    const int stored = matTypeFor(*frame);
    const int channels = hasPalette ? 3 : format.nb_components == 1 ? 1 : CV_MAT_CN(stored);
    Mat picture(frame->height, frame->width, CV_MAKETYPE(CV_MAT_DEPTH(stored), channels));
    Scaler().toMat(*frame, picture);
    return picture;
}

std::string encodePlain(AVCodecID codec, const Mat& picture)
{
    const AVCodec* found = avcodec_find_encoder(codec);
    if (!found)
        fail("this FFmpeg has no encoder for ", avcodec_get_name(codec));
    Av<AVFrame> frame;
    if (picture.depth() == CV_32F)
        frame = toFloats(picture);
    else
    {
        const AVPixelFormat format = avcodec_find_best_pix_fmt_of_list(
            pixelFormatsOf(*found), pixelFormatFor(picture.type()), picture.channels() == 4, nullptr);
        frame = newFrame(picture.size(), format);
        Scaler().fromMat(picture, *frame);
    }

    const Av<AVCodecContext> encoder = own(avcodec_alloc_context3(found));
    encoder->width = frame->width;
    encoder->height = frame->height;
    encoder->pix_fmt = static_cast<AVPixelFormat>(frame->format);
    encoder->time_base = {1, 1};
    const Av<AVPacket> packet = own(av_packet_alloc());
    check(avcodec_open2(encoder.get(), found, nullptr), "cannot be encoded");
    check(avcodec_send_frame(encoder.get(), frame.get()), "cannot be encoded");
    check(avcodec_receive_packet(encoder.get(), packet.get()), "cannot be encoded");
    return {reinterpret_cast<const char*>(packet->data), static_cast<size_t>(packet->size)};
}

} // namespace cv::oclnet::media
