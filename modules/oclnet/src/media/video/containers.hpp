// The containers that video is written into, and what goes into each.
#pragma once

#include "media/ffmpeg.hpp"

#include <filesystem>

namespace cv::oclnet::media {

struct Container
{
    const char *extension, *muxer;
    AVCodecID video;
    /// What sound and subtitles are turned into, unless they can be copied. AV_CODEC_ID_NONE if there can be none.
    AVCodecID audio, subtitles;
    /// The codecs of sound that are copied. Empty: all that the muxer takes.
    std::vector<AVCodecID> copiedAudio;

    bool is(std::string_view name) const { return name == muxer; }
    bool isQuickTime() const { return is("mp4") || is("mov"); }
    bool takes(AVCodecID codec) const;
    bool copies(const AVCodecParameters& track) const;
};

/// By the extension, or null. Standard output gets Matroska.
const Container* findContainer(const std::filesystem::path& path);

} // namespace cv::oclnet::media
