#include "media/video/demuxer.hpp"

#include "base/error.hpp"
#include "media/input.hpp"
#include "media/pixels.hpp"

namespace cv::oclnet::media {
namespace {

constexpr AVRational clockBase = {1, 90000};

bool mayJump(const AVFormatContext& format)
{
    return (format.iformat->flags & AVFMT_TS_DISCONT) != 0;
}

int videoTrackOf(AVFormatContext& format)
{
    const int best = av_find_best_stream(&format, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
    const auto isVideo = [&](int index) {
        const AVStream& stream = *format.streams[index];
        return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
               (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
    };
    if (best >= 0 && isVideo(best))
        return best;
    for (int index = 0; index < static_cast<int>(format.nb_streams); ++index)
        if (isVideo(index))
            return index;
    fail("is no picture or video: it has no track of frames");
}

Tags publicTags(const AVDictionary* dictionary, const Address& address)
{
    Tags tags;
    for (const auto& [key, value] : tagsOf(dictionary))
        if (address.kind != Address::Kind::Url || !givesAway(text(key, "=", value), address.location))
            tags[key] = value;
    return tags;
}

double startOf(const AVFormatContext& format)
{
    return format.start_time == AV_NOPTS_VALUE ? 0 : static_cast<double>(format.start_time) / AV_TIME_BASE;
}

double durationOf(const AVFormatContext& format, const AVStream& stream)
{
    return stream.duration > 0 ? stream.duration * av_q2d(stream.time_base)
                               : static_cast<double>(std::max<int64_t>(format.duration, 0)) / AV_TIME_BASE;
}

Contents contentsOf(const Connection& connection, const ConnectionParams& params)
{
    AVFormatContext& format = connection.format();
    Contents contents;
    contents.video = videoTrackOf(format);
    contents.tags = publicTags(format.metadata, params.address);
    contents.isLive = connection.isLive();
    contents.mayStartMidway = contents.isLive || mayJump(format) || (format.iformat->flags & AVFMT_NOTIMESTAMPS) != 0;
    for (unsigned index = 0; index < format.nb_streams; ++index)
    {
        const AVStream& stream = *format.streams[index];
        Track track{own(avcodec_parameters_alloc()),
                    connection.needsClock() ? clockBase : stream.time_base,
                    stream.sample_aspect_ratio,
                    stream.disposition,
                    publicTags(stream.metadata, params.address),
                    sideDataOf(stream)};
        check(avcodec_parameters_copy(track.codec.get(), stream.codecpar), "a track cannot be read");
        contents.tracks.push_back(std::move(track));
    }
    for (unsigned index = 0; index < format.nb_chapters; ++index)
    {
        const AVChapter& chapter = *format.chapters[index];
        const double tick = av_q2d(chapter.time_base);
        contents.chapters.push_back({chapter.start * tick - startOf(format), chapter.end * tick - startOf(format),
                                     publicTags(chapter.metadata, params.address)});
    }

    AVStream& video = *format.streams[contents.video];
    checkPixelCount({video.codecpar->width, video.codecpar->height}, params.maxPixels);
    constexpr double highestRate = 1000, mostFrames = 1e10;
    for (const AVRational rate : {video.avg_frame_rate, av_guess_frame_rate(&format, &video, nullptr)})
        if (!connection.needsClock() && rate.num > 0 && rate.den > 0 && av_q2d(rate) <= highestRate)
            contents.frameRate = rate;
    const double counted = video.nb_frames > 0      ? static_cast<double>(video.nb_frames)
                           : contents.frameRate.num ? durationOf(format, video) * av_q2d(contents.frameRate)
                                                    : 0;
    contents.frameCount = !contents.isLive && counted < mostFrames ? std::llround(counted) : 0;
    return contents;
}

} // namespace

Demuxer::Demuxer(const ConnectionParams& params, std::function<bool()> stop, const std::optional<End>& before)
    : connection_(params, std::move(stop)), contents_(std::make_shared<Contents>(contentsOf(connection_, params))),
      latest_(contents_->tracks.size())
{
    const AVFormatContext& format = connection_.format();
    indexedFrames_ = avformat_index_get_entries_count(format.streams[contents_->video]);
    if (before)
        startTime_ =
            before->shown +
            std::max(before->duration, std::chrono::duration<double>(connection_.start() - before->arrival).count());
    if (format.start_time != AV_NOPTS_VALUE && !connection_.needsClock())
        shift_ = startTime_ - startOf(format);
}

std::optional<Packet> Demuxer::read()
{
    constexpr int mostFailuresInARow = 1000;
    for (int failures = 0;;)
    {
        Packet packet{contents_, own(av_packet_alloc())};
        const Complaint complaint(&connection_.format());
        const int code = connection_.read(*packet.data);
        const bool isDamage = code == AVERROR_INVALIDDATA && !contents_->isLive;
        hasComplained_ = hasComplained_ || isDamage || (!complaint.text.empty() && !contents_->isLive);
        if (isDamage && ++failures < mostFailuresInARow)
            continue;
        if (code == AVERROR_EOF || isDamage)
        {
            missing_ += contents_->isLive ? 0 : missingAtTheEnd();
            return std::nullopt;
        }
        if (code == AVERROR(ETIMEDOUT))
            fail("nothing came for ", stallSeconds, " s");
        check(code, "the reading broke off");
        if (packet.data->stream_index >= static_cast<int>(contents_->tracks.size()))
            continue; // of a track that began on the way

        const bool hasJumped = place(packet);
        if (packet.isVideo())
        {
            if (!connection_.needsClock())
                watchForGap(packet, hasJumped);
            ++frames_;
            const double time = packet.time().value_or(end_ ? end_->time + end_->duration : startTime_);
            const double shown =
                packet.data->pts == AV_NOPTS_VALUE ? time : packet.data->pts * av_q2d(packet.track().timeBase);
            end_ = {time, std::max(shown, end_ ? end_->shown : shown),
                    packet.duration() > 0 ? packet.duration() : framePeriod(), Clock::now()};
        }
        return packet;
    }
}

bool Demuxer::place(const Packet& packet)
{
    AVPacket& data = *packet.data;
    const double tick = av_q2d(packet.track().timeBase);
    if (connection_.needsClock())
    {
        data.pts = data.dts = std::llround(secondsSince(connection_.start()) / tick);
        data.duration = 0;
        if (!shift_ && startTime_ > 0)
            shift_ = startTime_;
    }
    const std::optional<double> time = packet.time();
    if (!time)
        return false;
    if (!shift_)
        shift_ = startTime_ - *time;

    // Recordings are joined end to end, and a camera's clock is set. The track that sees it first moves them all.
    constexpr double longestStepBack = 0.1, longestGap = 10;
    const AVMediaType kind = packet.track().codec->codec_type;
    auto& latest = latest_[data.stream_index];
    const double step = latest ? *time + *shift_ - latest->first : 0;
    const bool hasJumped = (contents_->isLive || mayJump(connection_.format())) && !connection_.needsClock() &&
                           (packet.isVideo() || kind == AVMEDIA_TYPE_AUDIO) &&
                           (step < -longestStepBack || step > longestGap);
    if (latest && hasJumped)
        *shift_ += latest->second - step;
    latest = {*time + *shift_, packet.duration() > 0 ? packet.duration() : packet.isVideo() ? framePeriod() : 0};

    for (int64_t* ticks : {&data.pts, &data.dts})
        if (*ticks != AV_NOPTS_VALUE)
            *ticks = av_sat_add64(*ticks, std::llround(*shift_ / tick));
    return hasJumped;
}

/// A demuxer skips what it cannot read, and only the times tell how many frames that was.
void Demuxer::watchForGap(const Packet& packet, bool hasJumped)
{
    constexpr int reach = 3; // a parser moves the mark to a neighbour
    if (hasComplained_ || (packet.data->flags & AV_PKT_FLAG_CORRUPT) != 0)
        suspects_ = reach;
    int64_t skipped = 0;
    if (const std::optional<double> time = packet.time(); suspects_ > 0 && end_ && time && !hasJumped)
        skipped = std::llround((*time - end_->time) / end_->duration) - 1;
    missing_ += std::max<int64_t>(skipped, std::exchange(hasComplained_, false));
    frames_ += std::max<int64_t>(skipped, 0);
    suspects_ = skipped > 0 ? 0 : std::max(suspects_ - 1, 0);
}

int64_t Demuxer::missingAtTheEnd() const
{
    const AVFormatContext& format = connection_.format();
    const AVStream& video = *format.streams[contents_->video];
    const double reached = end_ ? end_->time + end_->duration : 0;
    if (indexedFrames_ > frames_)
        return indexedFrames_ - frames_;
    // An AVI's index is at its end, and its header counts ticks. One that was written into a pipe claims 2^30.
    constexpr int64_t unknownLength = 1 << 30;
    if (std::string_view(format.iformat->name) == "avi" && indexedFrames_ < frames_ && video.nb_frames < unknownLength)
        return std::max<int64_t>(std::llround((video.nb_frames * av_q2d(video.time_base) - reached) / framePeriod()),
                                 0);
    return hasComplained_ ? std::max<int64_t>(std::llround((durationOf(format, video) - reached) / framePeriod()), 1)
                          : 0;
}

double Demuxer::framePeriod() const
{
    return 1 / (contents_->frameRate.num > 0 ? av_q2d(contents_->frameRate) : defaultFrameRate);
}

} // namespace cv::oclnet::media
