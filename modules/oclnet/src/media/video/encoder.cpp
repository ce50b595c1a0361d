#include "media/video/encoder.hpp"

#include "base/error.hpp"

#include <opencv2/imgproc.hpp>

namespace cv::oclnet::media {
namespace {

constexpr int defaultQuality = 65;

bool takesFormat(const AVCodec& codec, AVPixelFormat wanted)
{
    const AVPixelFormat* format = pixelFormatsOf(codec);
    while (format && *format != AV_PIX_FMT_NONE && *format != wanted)
        ++format;
    return !format || *format == wanted;
}

bool isLossy(const AVCodec& codec)
{
    return (avcodec_descriptor_get(codec.id)->props & AV_CODEC_PROP_LOSSY) != 0;
}

/// Each codec has a scale of its own. Their best, 0, is left out, since H.264 is then one that browsers do not play.
void setQuality(AVCodecContext& encoder, int quality, Tags& options)
{
    const double loss = (100 - quality) / 99.;
    const int worst = encoder.codec_id == AV_CODEC_ID_H264 || encoder.codec_id == AV_CODEC_ID_HEVC ? 51 : 63;
    for (const char* name : {"crf", "cq", "qp"})
        if (encoder.codec->priv_class && av_opt_find(encoder.priv_data, name, nullptr, 0, 0))
        {
            options[name] = text(cvRound(1 + (worst - 1) * loss));
            encoder.bit_rate = encoder.codec_id == AV_CODEC_ID_VP8 ? INT_MAX : 0; // VP8 would keep below a default
            return;
        }
    constexpr double coarsestStep = 31;
    encoder.flags |= AV_CODEC_FLAG_QSCALE;
    encoder.qmin = 1;
    encoder.global_quality = cvRound(FF_QP2LAMBDA * std::pow(coarsestStep, loss));
}

/// Their defaults would take many times as long as the net.
Tags speedOptionsFor(std::string_view encoder, bool isLive)
{
    Tags options;
    if (encoder == "libx264" || encoder == "libx265")
        options = {{"preset", "veryfast"}, {"x265-params", "log-level=none:bframes=0"}};
    if ((encoder == "libx264" || encoder == "libx265") && isLive)
        options["tune"] = "zerolatency";
    if (encoder.rfind("libvpx", 0) == 0 || encoder == "libaom-av1")
        options = {{"row-mt", "1"}, {"cpu-used", isLive || encoder == "libaom-av1" ? "8" : "4"}};
    if (options.count("row-mt") && isLive)
        options.insert({{"deadline", "realtime"}, {"usage", "realtime"}, {"lag-in-frames", "0"}});
    return options;
}

void setColours(AVCodecContext& encoder, const EncoderParams& params)
{
    const Colours& input = params.colours;
    const bool isJpeg = encoder.codec_id == AV_CODEC_ID_MJPEG;
    const bool isRgb = (av_pix_fmt_desc_get(encoder.pix_fmt)->flags & AV_PIX_FMT_FLAG_RGB) != 0;
    const bool keepsMatrix =
        params.hasColourTags() && (input.matrix == AVCOL_SPC_BT709 || input.matrix == AVCOL_SPC_SMPTE170M ||
                                   input.matrix == AVCOL_SPC_BT2020_NCL);
    encoder.colorspace = isRgb         ? AVCOL_SPC_RGB
                         : isJpeg      ? AVCOL_SPC_BT470BG
                         : keepsMatrix ? input.matrix
                                       : usualMatrixFor({encoder.width, encoder.height});
    encoder.color_range = isRgb || isJpeg ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    encoder.color_primaries = input.primaries != AVCOL_PRI_UNSPECIFIED ? input.primaries
                              : input.matrix == AVCOL_SPC_BT2020_NCL   ? AVCOL_PRI_BT2020
                                                                       : AVCOL_PRI_BT709;
    encoder.color_trc = input.transfer != AVCOL_TRC_UNSPECIFIED ? input.transfer
                        : input.matrix == AVCOL_SPC_RGB         ? AVCOL_TRC_IEC61966_2_1
                                                                : AVCOL_TRC_BT709;
}

} // namespace

const AVCodec& findVideoEncoder(const std::string& name, const Container& container)
{
    const AVCodec* encoder = avcodec_find_encoder_by_name(name.c_str());
    const AVCodecDescriptor* codec = name.empty()
                                         ? avcodec_descriptor_get(container.video)
                                         : avcodec_descriptor_get_by_name(name == "h265" ? "hevc" : name.c_str());
    if (!encoder && codec)
        encoder = avcodec_find_encoder(codec->id);
    if (!encoder || encoder->type != AVMEDIA_TYPE_VIDEO)
        fail("this FFmpeg has no video encoder for the codec ", name.empty() ? codec->name : name,
             "; `ffmpeg -encoders` lists those that it has");
    if (!container.takes(encoder->id))
        fail("a ", container.extension, " file cannot hold the codec ", avcodec_get_name(encoder->id));
    return *encoder;
}

std::vector<Av<AVPacket>> encodeFrame(AVCodecContext& encoder, const AVFrame* frame)
{
    check(avcodec_send_frame(&encoder, frame), text(encoder.codec->name, " refuses a frame"));
    for (std::vector<Av<AVPacket>> packets;;)
    {
        Av<AVPacket> packet = own(av_packet_alloc());
        const int code = avcodec_receive_packet(&encoder, packet.get());
        if (code == AVERROR(EAGAIN) || code == AVERROR_EOF)
            return packets;
        check(code, text(encoder.codec->name, " fails"));
        packets.push_back(std::move(packet));
    }
}

AVPixelFormat EncoderParams::pixelFormat() const
{
    if (codec->id == AV_CODEC_ID_MJPEG && takesFormat(*codec, AV_PIX_FMT_YUVJ420P))
        return AV_PIX_FMT_YUVJ420P;
    // Players take no other sampling of chroma.
    const bool isDeep = CV_MAT_DEPTH(colours.type) != CV_8U;
    for (const AVPixelFormat format : {isDeep ? AV_PIX_FMT_YUV420P10 : AV_PIX_FMT_YUV420P,
                                       isDeep ? AV_PIX_FMT_P010 : AV_PIX_FMT_NV12, AV_PIX_FMT_YUV420P})
        if (!pixelFormatsOf(*codec) || (isLossy(*codec) && takesFormat(*codec, format)))
            return format;
    return avcodec_find_best_pix_fmt_of_list(pixelFormatsOf(*codec), pixelFormatFor(colours.type),
                                             CV_MAT_CN(colours.type) == 4, nullptr);
}

bool EncoderParams::hasColourTags() const
{
    return codec->id != AV_CODEC_ID_MJPEG && codec->id != AV_CODEC_ID_VP8 &&
           (!container->is("avi") || codec->id == AV_CODEC_ID_H264 || codec->id == AV_CODEC_ID_HEVC);
}

Encoder::Encoder(const EncoderParams& params, Size size)
    : codec_(own(avcodec_alloc_context3(params.codec))), pictureSize_(size)
{
    AVCodecContext& encoder = *codec_;
    encoder.pix_fmt = params.pixelFormat();
    const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(encoder.pix_fmt);
    const bool takesOddSides = encoder.codec_id == AV_CODEC_ID_MJPEG || encoder.codec_id == AV_CODEC_ID_VP9;
    encoder.width = takesOddSides ? size.width : static_cast<int>(alignSize(size.width, 1 << format.log2_chroma_w));
    encoder.height = takesOddSides ? size.height : static_cast<int>(alignSize(size.height, 1 << format.log2_chroma_h));
    encoder.sample_aspect_ratio = {1, 1};
    setColours(encoder, params);

    constexpr int finestMpeg4Base = 60000;
    const bool isTooFine = encoder.codec_id == AV_CODEC_ID_MPEG4 && params.timeBase.den > finestMpeg4Base;
    encoder.time_base = isTooFine ? AVRational{1, finestMpeg4Base} : params.timeBase;
    encoder.framerate = params.frameRate;
    // With frames out of order, an MP4 whose rate varies gets a wrong length, and players cut its end.
    encoder.max_b_frames = 0;
    if (params.isLive)
        encoder.gop_size = cvCeil(2 * av_q2d(params.frameRate));
    encoder.thread_count = 0;
    if (params.isLive)
        encoder.thread_type = FF_THREAD_SLICE;
    if (!params.container->is("avi"))
        encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;

    Tags options = speedOptionsFor(params.codec->name, params.isLive);
    if (isLossy(*params.codec))
        setQuality(encoder, params.quality > 0 ? params.quality : defaultQuality, options);
    const Complaint complaint;
    if (const int code = avcodec_open2(&encoder, nullptr, Options(options).get()); code < 0 || encoder.width == 0)
        fail(params.codec->name, " cannot encode frames of ", size.width, "x", size.height, " (",
             complaint.explain(code), ")");
}

Mat Encoder::fitted(const Mat& picture) const
{
    const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(codec_->pix_fmt);
    const bool keepsAlpha = picture.channels() == 4 && (format.flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
    Mat result = withDepth(withChannels(picture, keepsAlpha ? 4 : 3), format.comp[0].depth > 8 ? CV_16U : CV_8U);
    if (result.size() != pictureSize_)
    {
        const double factor = std::min(1. * pictureSize_.width / result.cols, 1. * pictureSize_.height / result.rows);
        const Size inner(std::max(cvRound(result.cols * factor), 1), std::max(cvRound(result.rows * factor), 1));
        const Mat canvas(pictureSize_, result.type(), Scalar());
        resize(result, canvas(Rect(Point((pictureSize_ - inner) / 2), inner)), inner, 0, 0,
               factor < 1 ? INTER_AREA : INTER_CUBIC);
        result = canvas;
    }
    if (pictureSize_ == size())
        return result;
    Mat even;
    copyMakeBorder(result, even, 0, size().height - result.rows, 0, size().width - result.cols,
                   BORDER_REPLICATE | BORDER_ISOLATED);
    return even;
}

std::vector<Av<AVPacket>> Encoder::encode(const Mat& picture, double time, double duration)
{
    const Av<AVFrame> frame = newFrame(size(), codec_->pix_fmt);
    frame->colorspace = codec_->colorspace;
    frame->color_range = codec_->color_range;
    frame->color_primaries = codec_->color_primaries;
    frame->color_trc = codec_->color_trc;
    frame->sample_aspect_ratio = codec_->sample_aspect_ratio;
    frame->quality = codec_->global_quality;
    scaler_.fromMat(fitted(picture), *frame);

    const double tick = av_q2d(codec_->time_base);
    frame->pts = lastTicks_ = std::max<int64_t>(std::llround(time / tick), lastTicks_ + 1);
    durations_[frame->pts] = std::max<int64_t>(std::llround(duration / tick), 1);
    return withDurations(encodeFrame(*codec_, frame.get()));
}

std::vector<Av<AVPacket>> Encoder::finish()
{
    return withDurations(encodeFrame(*codec_, nullptr));
}

std::vector<Av<AVPacket>> Encoder::withDurations(std::vector<Av<AVPacket>> packets)
{
    for (const Av<AVPacket>& packet : packets)
        if (const auto entry = durations_.extract(packet->pts))
            packet->duration = entry.mapped();
    return packets;
}

} // namespace cv::oclnet::media
