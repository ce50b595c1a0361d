#pragma once

#include "media/output_file.hpp"
#include "media/video/containers.hpp"
#include "media/video/contents.hpp"

namespace cv::oclnet::media {

/// Puts packets into a container's file. It takes a packet only if there is room for the index too, so what it has
/// taken plays even if the disk runs full.
class Muxer
{
public:
    /// A file that `isRecording` can be played at any moment, as can all that goes into a pipe.
    Muxer(const Container& container, OutputFile& file, std::string name, bool isRecording);

    const Container& container() const { return container_; }
    /// Whether all that a player needs of a track must be known at the start.
    bool isStreaming() const { return isStreaming_; }

    /// Before start(). The container may choose another base of time.
    AVStream& addTrack(const AVCodecParameters& codec, AVRational timeBase, const Tags& tags);
    AVStream& addTrack(const AVCodecContext& encoder, const Tags& tags);
    void start(const Tags& tags, const std::vector<Chapter>& chapters);
    /// Takes the packet's data. Its times are in `timeBase`.
    void write(const AVStream& track, AVPacket& packet, AVRational timeBase);
    /// Writes the index. Chapters are cut at `endTime`.
    void finish(double endTime);

private:
    void addChapters(double endTime);
    void checkWritten(int code, const Complaint& complaint) const;

    const Container& container_;
    OutputFile& file_;
    std::string name_;
    bool isStreaming_;
    Av<AVFormatContext> format_;
    std::vector<Chapter> chapters_;
    std::vector<int64_t> lastTicks_; ///< of each track
    uint64_t bytes_ = 0;             ///< that the finished file will have at most
};

} // namespace cv::oclnet::media
