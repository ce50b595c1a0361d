// Sound, subtitles and attachments on their way from the input into a video's file.
#pragma once

#include "media/video/muxer.hpp"

namespace cv::oclnet::media {

/// Copies a track's packets, or turns them into a codec that the container holds.
class SideTrack
{
public:
    /// Adds the track to the muxer. Null if the container cannot hold it.
    static std::unique_ptr<SideTrack> create(const Track& track, Muxer& muxer);

    virtual ~SideTrack() = default;

    /// Takes a packet of a track like the one that it was made for, with times in the base of that one.
    virtual void write(AVPacket& packet) = 0;
    virtual void finish() {}
};

} // namespace cv::oclnet::media
