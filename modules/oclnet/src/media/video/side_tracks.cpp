#include "media/video/side_tracks.hpp"

#include "base/error.hpp"
#include "media/video/encoder.hpp"
#include "media/video/filter_chain.hpp"

namespace cv::oclnet::media {
namespace {

/// Null if FFmpeg has none.
Av<AVCodecContext> openDecoder(const Track& track)
{
    const AVCodec* codec = avcodec_find_decoder(track.codec->codec_id);
    Av<AVCodecContext> decoder = own(avcodec_alloc_context3(codec));
    decoder->pkt_timebase = track.timeBase;
    const bool isOpen = codec && avcodec_parameters_to_context(decoder.get(), track.codec.get()) >= 0 &&
                        avcodec_open2(decoder.get(), codec, nullptr) >= 0;
    return isOpen ? std::move(decoder) : nullptr;
}

AVStream& withRoleOf(const Track& track, AVStream& stream)
{
    stream.disposition = track.disposition;
    return stream;
}

class CopiedTrack final : public SideTrack
{
public:
    CopiedTrack(const Track& track, Muxer& muxer)
        : muxer_(muxer), stream_(withRoleOf(track, muxer.addTrack(*track.codec, track.timeBase, track.tags))),
          timeBase_(track.timeBase)
    {
        // An AVI's header gives these a size of block that other containers take amiss.
        if (track.codec->codec_id == AV_CODEC_ID_MP3 || track.codec->codec_id == AV_CODEC_ID_AC3)
            stream_.codecpar->block_align = 0;
    }

    void write(AVPacket& packet) override { muxer_.write(stream_, packet, timeBase_); }

private:
    Muxer& muxer_;
    AVStream& stream_;
    AVRational timeBase_;
};

class ConvertedSound final : public SideTrack
{
public:
    static std::unique_ptr<SideTrack> create(const Track& track, Muxer& muxer)
    {
        // The layouts that both AAC and Opus have.
        constexpr std::array layouts = {"mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1"};
        constexpr std::array aacRates = {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 88200, 96000};
        const AVCodecID id = muxer.container().audio;
        const AVCodec* codec = avcodec_find_encoder(id);
        const int channels = std::min<int>(track.codec->ch_layout.nb_channels, layouts.size());
        Av<AVCodecContext> decoder = openDecoder(track);
        if (!codec || !decoder || channels < 1)
            return nullptr;

        Av<AVCodecContext> encoder = own(avcodec_alloc_context3(codec));
        const int rate = track.codec->sample_rate;
        const bool keepsRate = id != AV_CODEC_ID_OPUS && std::count(aacRates.begin(), aacRates.end(), rate) > 0;
        encoder->sample_rate = keepsRate ? rate : 48000;
        encoder->sample_fmt = id == AV_CODEC_ID_AAC ? AV_SAMPLE_FMT_FLTP : AV_SAMPLE_FMT_S16;
        encoder->time_base = {1, encoder->sample_rate};
        encoder->bit_rate = 2 * std::min(encoder->sample_rate, 48000) * channels;
        encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
        av_channel_layout_from_string(&encoder->ch_layout, layouts[channels - 1]);
        if (avcodec_open2(encoder.get(), codec, nullptr) < 0)
            return nullptr;
        // With async, silence fills each gap in the times.
        std::string filters = text("aresample=async=1,aformat=f=", av_get_sample_fmt_name(encoder->sample_fmt),
                                   ":r=", encoder->sample_rate, ":cl=", layouts[channels - 1]);
        return std::make_unique<ConvertedSound>(track, muxer, std::move(decoder), std::move(encoder),
                                                std::move(filters));
    }

    ConvertedSound(const Track& track, Muxer& muxer, Av<AVCodecContext> decoder, Av<AVCodecContext> encoder,
                   std::string filters)
        : muxer_(muxer), stream_(withRoleOf(track, muxer.addTrack(*encoder, track.tags))), decoder_(std::move(decoder)),
          encoder_(std::move(encoder)), filters_(std::move(filters))
    {
    }

    void write(AVPacket& packet) override { decode(&packet); }

    void finish() override
    {
        decode(nullptr);
        if (chain_)
            resample(nullptr);
        encode(nullptr);
    }

private:
    /// A damaged packet leaves a gap.
    void decode(const AVPacket* packet)
    {
        avcodec_send_packet(decoder_.get(), packet);
        for (Av<AVFrame> frame; avcodec_receive_frame(decoder_.get(), (frame = own(av_frame_alloc())).get()) >= 0;)
        {
            frame->pts = frame->best_effort_timestamp;
            if (!chain_ || !chain_->takes(*frame))
                chain_.emplace(*frame, decoder_->pkt_timebase, filters_, encoder_->frame_size);
            resample(std::move(frame));
        }
    }

    void resample(Av<AVFrame> frame)
    {
        for (const Av<AVFrame>& result : chain_->run(std::move(frame)))
        {
            result->pts = std::max(av_rescale_q(result->pts, chain_->timeBase(), encoder_->time_base), nextSample_);
            nextSample_ = result->pts + result->nb_samples;
            encode(result.get());
        }
    }

    void encode(const AVFrame* frame)
    {
        for (const Av<AVPacket>& packet : encodeFrame(*encoder_, frame))
            muxer_.write(stream_, *packet, encoder_->time_base);
    }

    Muxer& muxer_;
    AVStream& stream_;
    Av<AVCodecContext> decoder_, encoder_;
    std::string filters_;
    std::optional<FilterChain> chain_;
    int64_t nextSample_ = 0;
};

class ConvertedSubtitles final : public SideTrack
{
public:
    static std::unique_ptr<SideTrack> create(const Track& track, Muxer& muxer)
    {
        const AVCodecDescriptor* kind = avcodec_descriptor_get(track.codec->codec_id);
        const AVCodec* codec = avcodec_find_encoder(muxer.container().subtitles);
        Av<AVCodecContext> decoder = openDecoder(track);
        if (!kind || (kind->props & AV_CODEC_PROP_TEXT_SUB) == 0 || !codec || !decoder || !decoder->subtitle_header)
            return nullptr;

        Av<AVCodecContext> encoder = own(avcodec_alloc_context3(codec));
        encoder->time_base = {1, 1000};
        encoder->subtitle_header = reinterpret_cast<uint8_t*>(
            av_strndup(reinterpret_cast<const char*>(decoder->subtitle_header), decoder->subtitle_header_size));
        encoder->subtitle_header_size = encoder->subtitle_header ? decoder->subtitle_header_size : 0;
        if (avcodec_open2(encoder.get(), codec, nullptr) < 0)
            return nullptr;
        return std::make_unique<ConvertedSubtitles>(track, muxer, std::move(decoder), std::move(encoder));
    }

    ConvertedSubtitles(const Track& track, Muxer& muxer, Av<AVCodecContext> decoder, Av<AVCodecContext> encoder)
        : muxer_(muxer), stream_(withRoleOf(track, muxer.addTrack(*encoder, track.tags))), decoder_(std::move(decoder)),
          encoder_(std::move(encoder))
    {
    }

    void write(AVPacket& packet) override
    {
        AVSubtitle subtitle{};
        const std::unique_ptr<AVSubtitle, void (*)(AVSubtitle*)> owner(&subtitle, avsubtitle_free);
        int isThere = 0;
        if (avcodec_decode_subtitle2(decoder_.get(), &subtitle, &isThere, &packet) < 0 || !isThere ||
            subtitle.num_rects == 0)
            return;
        constexpr int roomForStyles = 1 << 14;
        const Av<AVPacket> result = own(av_packet_alloc());
        check(av_new_packet(result.get(), roomForStyles + 4 * std::min(packet.size, 1 << 20)), "a subtitle");
        av_shrink_packet(result.get(),
                         check(avcodec_encode_subtitle(encoder_.get(), result->data, result->size, &subtitle),
                               "a subtitle cannot be converted"));
        result->pts = result->dts = packet.pts;
        result->duration = packet.duration;
        muxer_.write(stream_, *result, decoder_->pkt_timebase);
    }

private:
    Muxer& muxer_;
    AVStream& stream_;
    Av<AVCodecContext> decoder_, encoder_;
};

} // namespace

std::unique_ptr<SideTrack> SideTrack::create(const Track& track, Muxer& muxer)
{
    const AVCodecParameters& codec = *track.codec;
    const bool isSound = codec.codec_type == AVMEDIA_TYPE_AUDIO;
    // A transport stream's AAC describes itself in each packet, and not before the first.
    const bool isKnownInTime = !muxer.isStreaming() || codec.codec_id != AV_CODEC_ID_AAC || codec.extradata_size > 0;
    if (isSound && (codec.sample_rate <= 0 || codec.ch_layout.nb_channels <= 0))
        return nullptr; // it is announced, but none of it was seen
    if (muxer.container().copies(codec) && isKnownInTime)
        return std::make_unique<CopiedTrack>(track, muxer);
    if (isSound)
        return ConvertedSound::create(track, muxer);
    return codec.codec_type == AVMEDIA_TYPE_SUBTITLE ? ConvertedSubtitles::create(track, muxer) : nullptr;
}

} // namespace cv::oclnet::media
