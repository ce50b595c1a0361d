#include "media/video/muxer.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>
#include <set>

namespace cv::oclnet::media {
namespace {

/// Without those that describe the input's encoding, and would now be wrong.
Tags lasting(const Tags& tags)
{
    constexpr std::string_view beginnings[] = {"encoder",   "duration",      "bps",           "number_of_",
                                               "_statist",  "rotate",        "alpha_mode",    "major_brand",
                                               "vendor_id", "minor_version", "compatible_br", "variant_bitrate"};
    Tags kept;
    for (const auto& [key, value] : tags)
        if (std::none_of(std::begin(beginnings), std::end(beginnings),
                         [name = toLowerCase(key)](std::string_view start) { return name.rfind(start, 0) == 0; }))
            kept[key] = value;
    return kept;
}

/// An MP4 has boxes of its own for these, which players show. Others, such as a phone's, need a list of keys.
bool needsKeys(const Tags& tags)
{
    static const std::set<std::string> usual = {"title",    "artist",       "album",        "comment",
                                                "date",     "genre",        "copyright",    "description",
                                                "location", "location-eng", "creation_time"};
    return std::any_of(tags.begin(), tags.end(), [](const auto& tag) { return !usual.count(toLowerCase(tag.first)); });
}

} // namespace

Muxer::Muxer(const Container& container, OutputFile& file, std::string name, bool isRecording)
    : container_(container), file_(file), name_(std::move(name)), isStreaming_(isRecording || !file.isRegular())
{
    const std::string url = file.isRegular() ? "file:" + file.path().string() : text("pipe:", file.descriptor());
    AVFormatContext* format = nullptr;
    check(avformat_alloc_output_context2(&format, nullptr, container.muxer, url.c_str()),
          text(name_, ": this FFmpeg cannot write ", container.muxer));
    format_.reset(format);
}

AVStream& Muxer::addTrack(const AVCodecParameters& codec, AVRational timeBase, const Tags& tags)
{
    AVStream* track = avformat_new_stream(format_.get(), nullptr);
    if (!track || avcodec_parameters_copy(track->codecpar, &codec) < 0)
        throw std::bad_alloc();
    // Apple's players take HEVC under this tag alone.
    const bool isHevc = codec.codec_id == AV_CODEC_ID_HEVC && container_.isQuickTime();
    track->codecpar->codec_tag = isHevc ? MKTAG('h', 'v', 'c', '1') : 0;
    track->time_base = timeBase;
    addTags(track->metadata, lasting(tags));
    lastTicks_.push_back(INT64_MIN);
    bytes_ += codec.extradata_size;
    return *track;
}

AVStream& Muxer::addTrack(const AVCodecContext& encoder, const Tags& tags)
{
    const Av<AVCodecParameters> codec = own(avcodec_parameters_alloc());
    check(avcodec_parameters_from_context(codec.get(), &encoder), name_);
    return addTrack(*codec, encoder.time_base, tags);
}

void Muxer::start(const Tags& tags, const std::vector<Chapter>& chapters)
{
    const Tags kept = lasting(tags);
    addTags(format_->metadata, kept);
    chapters_ = chapters;
    if (isStreaming_)
        addChapters(HUGE_VAL);

    Tags options;
    if (container_.isQuickTime())
        options["movflags"] = text(isStreaming_ ? "empty_moov+frag_keyframe+default_base_moof" : "faststart",
                                   needsKeys(kept) ? "+use_metadata_tags" : "");
    if (isStreaming_) // a frame is in the file within a second
        options.insert({{"flush_packets", "1"},
                        {"frag_duration", "500000"},
                        {"cluster_time_limit", "500"},
                        {"max_interleave_delta", "500000"}});
    const Complaint complaint;
    checkWritten(avio_open(&format_->pb, format_->url, AVIO_FLAG_WRITE), complaint);
    checkWritten(avformat_write_header(format_.get(), Options(options).get()), complaint);

    constexpr uint64_t bytesForTrack = 2048, bytesForChapter = 512;
    bytes_ += avio_tell(format_->pb) + bytesForTrack * format_->nb_streams + bytesForChapter * chapters_.size();
    for (const auto& [key, value] : kept)
        bytes_ += 2 * (key.size() + value.size());
}

void Muxer::addChapters(double endTime)
{
    constexpr int ticksInSecond = 1000;
    for (const Chapter& chapter : chapters_)
    {
        const double start = std::max(chapter.start, 0.), end = std::min(chapter.end, endTime);
        if (start > end || start >= endTime)
            continue;
        auto* added = static_cast<AVChapter*>(av_mallocz(sizeof(AVChapter)));
        int count = static_cast<int>(format_->nb_chapters);
        if (!added || av_dynarray_add_nofree(static_cast<void*>(&format_->chapters), &count, added) < 0)
            throw std::bad_alloc();
        format_->nb_chapters = count;
        *added = {count, {1, ticksInSecond}, std::llround(start * ticksInSecond), std::llround(end * ticksInSecond)};
        addTags(added->metadata, chapter.tags);
    }
    chapters_.clear();
}

void Muxer::write(const AVStream& track, AVPacket& packet, AVRational timeBase)
{
    constexpr uint64_t bytesInIndex = 64;
    file_.reserve(bytes_ + packet.size + bytesInIndex);
    bytes_ += packet.size + bytesInIndex;

    av_packet_rescale_ts(&packet, timeBase, track.time_base);
    packet.stream_index = track.index;
    packet.pos = -1;
    // Rounding, or a seam between two recordings, may put a packet at the time of the one before it.
    int64_t& last = lastTicks_[track.index];
    if (packet.dts == AV_NOPTS_VALUE)
        packet.dts = packet.pts != AV_NOPTS_VALUE ? packet.pts : std::max<int64_t>(last, -1) + 1;
    const bool mayCoincide = track.codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE && !container_.isQuickTime();
    last = packet.dts = std::max(packet.dts, last + !mayCoincide);
    packet.pts = std::max(packet.pts, packet.dts);

    const Complaint complaint;
    checkWritten(av_interleaved_write_frame(format_.get(), &packet), complaint);
}

void Muxer::finish(double endTime)
{
    addChapters(endTime);
    const Complaint complaint;
    checkWritten(av_write_trailer(format_.get()), complaint);
    checkWritten(avio_closep(&format_->pb), complaint);
}

void Muxer::checkWritten(int code, const Complaint& complaint) const
{
    if (format_->pb && format_->pb->error < 0)
        fail(name_, ": cannot be written: ", errorText(format_->pb->error));
    if (code < 0)
        fail(name_, ": cannot be written: ", complaint.explain(code));
}

} // namespace cv::oclnet::media
