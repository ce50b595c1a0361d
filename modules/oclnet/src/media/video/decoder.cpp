#include "media/video/decoder.hpp"

#include "base/error.hpp"
#include "media/input.hpp"

#include <utility>

namespace cv::oclnet::media {
namespace {

const AVCodec& decoderFor(const Track& track)
{
    // FFmpeg's own decoders leave out the alpha of a WebM.
    const AVCodecID id = track.codec->codec_id;
    const bool hasAlpha = track.tags.count("alpha_mode") + track.tags.count("ALPHA_MODE") > 0;
    const AVCodec* codec = nullptr;
    if (hasAlpha && (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9))
        codec = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
    codec = codec ? codec : avcodec_find_decoder(id);
    if (!codec)
        fail("this FFmpeg has no decoder for its video, which is ", avcodec_get_name(id));
    return *codec;
}

/// These say nothing of damage unless they may give the frame up. The others cover it up, and say so.
bool isSilentOnDamage(const Contents& contents)
{
    const AVCodecID id = contents.videoTrack().codec->codec_id;
    const AVCodecDescriptor* codec = avcodec_descriptor_get(id);
    return (codec && (codec->props & AV_CODEC_PROP_INTRA_ONLY) != 0) || (id == AV_CODEC_ID_HEVC && !contents.isLive);
}

} // namespace

Decoder::Decoder(std::shared_ptr<const Contents> contents, int64_t maxPixels)
    : contents_(std::move(contents)), maxPixels_(maxPixels)
{
    const Track& track = contents_->videoTrack();
    codec_ = own(avcodec_alloc_context3(&decoderFor(track)));
    check(avcodec_parameters_to_context(codec_.get(), track.codec.get()), "its video cannot be decoded");
    codec_->opaque = &concealments_;
    codec_->pkt_timebase = track.timeBase;
    codec_->max_pixels = std::min<int64_t>(maxPixels, INT_MAX);
    codec_->err_recognition = isSilentOnDamage(*contents_) ? AV_EF_EXPLODE : 0;
    codec_->thread_count = 0;
    if (contents_->isLive) // threads for whole frames would each hold one back
        codec_->thread_type = FF_THREAD_SLICE;
    check(avcodec_open2(codec_.get(), nullptr, nullptr), "its video cannot be decoded");
}

int64_t Decoder::decode(const AVPacket* packet, std::deque<DecodedFrame>& frames)
{
    // A live input's damage counts a packet later, since that of its last one is the breach of the connection.
    const auto damaged = [&] { return failed_ + std::max<int64_t>(flagged_, concealments_.count); };
    const int64_t before = damaged();
    {
        const Complaint complaint;
        noteFailure(avcodec_send_packet(codec_.get(), packet));
        receiveAll(frames);
        if (decoded_ == 0 && complaint.text.rfind("Picture size", 0) == 0)
            fail("claims a size that is over the limit of ", maxPixels_, " pixels (", complaint.text, ")");
    }
    if (!packet)
        drainDeinterlacer(nullptr, frames);
    const int64_t total = !contents_->isLive ? damaged() : packet ? before : counted_;
    return total - std::exchange(counted_, total);
}

void Decoder::noteFailure(int code)
{
    if (code == AVERROR(ENOMEM))
        throw std::bad_alloc();
    failed_ += code < 0 && code != AVERROR_EOF && (decoded_ > 0 || !contents_->mayStartMidway);
}

void Decoder::receiveAll(std::deque<DecodedFrame>& frames)
{
    constexpr int mostFailures = 64; // more than a decoder has threads
    for (int failures = 0; failures < mostFailures;)
    {
        Av<AVFrame> frame = own(av_frame_alloc());
        const int code = avcodec_receive_frame(codec_.get(), frame.get());
        if (code == AVERROR(EAGAIN) || code == AVERROR_EOF)
            return;
        noteFailure(code);
        failures += code < 0;
        if (code < 0)
            continue;
        ++decoded_;
        flagged_ += frame->decode_error_flags != 0;

        frame->pts = frame->best_effort_timestamp != AV_NOPTS_VALUE ? frame->best_effort_timestamp : nextTicks_;
        const AVRational rate = contents_->frameRate.num > 0 ? contents_->frameRate : av_d2q(defaultFrameRate, 1000);
        const int64_t period = av_rescale_q(1, av_inv_q(rate), codec_->pkt_timebase);
        nextTicks_ = av_sat_add64(frame->pts, durationOf(*frame) > 0 ? durationOf(*frame) : period);
        deinterlace(std::move(frame), frames);
    }
}

void Decoder::deinterlace(Av<AVFrame> frame, std::deque<DecodedFrame>& frames)
{
    if (deinterlacer_ && !deinterlacer_->takes(*frame))
        drainDeinterlacer(nullptr, frames);
    constexpr int leastSide = 8;
    if (!deinterlacer_ && isInterlaced(*frame) && std::min(frame->width, frame->height) >= leastSide)
        deinterlacer_.emplace(*frame, codec_->pkt_timebase, "bwdif=mode=send_frame:deint=interlaced");

    const double tick = av_q2d(codec_->pkt_timebase), time = frame->pts * tick, duration = durationOf(*frame) * tick;
    if (!deinterlacer_)
        return frames.push_back({std::move(frame), contents_, time, duration});
    durations_.push_back(duration);
    drainDeinterlacer(std::move(frame), frames);
}

void Decoder::drainDeinterlacer(Av<AVFrame> frame, std::deque<DecodedFrame>& frames)
{
    if (!deinterlacer_)
        return;
    const bool isTheEnd = !frame;
    for (Av<AVFrame>& whole : deinterlacer_->run(std::move(frame)))
    {
        const double time = whole->pts * av_q2d(deinterlacer_->timeBase());
        frames.push_back({std::move(whole), contents_, time, durations_.empty() ? 0 : durations_.front()});
        if (!durations_.empty())
            durations_.pop_front();
    }
    if (isTheEnd)
        deinterlacer_.reset();
}

} // namespace cv::oclnet::media
