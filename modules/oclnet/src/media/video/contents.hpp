// What a video's container says of itself. It outlives the connection that it came over.
#pragma once

#include "media/ffmpeg.hpp"

#include <optional>

namespace cv::oclnet::media {

struct Track
{
    Av<AVCodecParameters> codec;
    AVRational timeBase{};
    AVRational pixelAspect{}; ///< 0 if the container leaves it to the codec
    int disposition = 0;
    Tags tags;
    SideData sideData;
};

struct Chapter
{
    double start = 0, end = 0;
    Tags tags;
};

struct Contents
{
    std::vector<Track> tracks;
    int video = 0; ///< the track that is read
    Tags tags;
    std::vector<Chapter> chapters;
    AVRational frameRate{}; ///< 0 if none is stated
    int64_t frameCount = 0; ///< the same
    bool isLive = false;
    bool mayStartMidway = false; ///< with frames that refer to some before the start

    const Track& videoTrack() const { return tracks[video]; }
};

/// A packet, with times that count from the input's start, in the base of its track.
struct Packet
{
    std::shared_ptr<const Contents> contents;
    Av<AVPacket> data;

    const Track& track() const { return contents->tracks[data->stream_index]; }
    bool isVideo() const { return data->stream_index == contents->video; }
    /// When it is decoded, in seconds.
    std::optional<double> time() const
    {
        const int64_t ticks = data->dts != AV_NOPTS_VALUE ? data->dts : data->pts;
        return ticks == AV_NOPTS_VALUE ? std::nullopt : std::optional(ticks * av_q2d(track().timeBase));
    }
    double duration() const { return data->duration * av_q2d(track().timeBase); }
};

} // namespace cv::oclnet::media
