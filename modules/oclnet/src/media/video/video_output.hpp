#pragma once

#include "media/output.hpp"
#include "media/video/encoder.hpp"
#include "media/video/side_tracks.hpp"

namespace cv::oclnet::media {

/// A video's file, with the input's other tracks. It is made when the first frame comes.
class VideoOutput final : public Output
{
public:
    /// `video` is null if the input is pictures. Both outlive the output.
    VideoOutput(const std::string& name, const Description& input, VideoInput* video, const MediaWriterParams& params,
                Note note);

    void checkSize(Size2d scale) const override;
    void write(const Mat& picture, const FrameInfo& info, const Metadata& metadata) override;
    void close(bool isComplete) override;
    void abandon() override;

private:
    void noteLossOfColours() const;
    void open(Size size);
    void addSideTracks();
    void writeFrames(const std::vector<Av<AVPacket>>& packets);
    void writeSidePackets(double untilTime);
    /// Writes what the encoders hold, and the other tracks up to the last frame's end.
    void flush(bool mayReadOn);
    /// Writes the index, once.
    void finishFile();

    std::filesystem::path path_;
    std::string name_;
    const Description& input_;
    VideoInput* video_;
    bool keepsAudio_;
    Note note_;
    EncoderParams encoding_;
    std::shared_ptr<SidePackets> sidePackets_;

    std::optional<OutputFile> file_;
    std::optional<Encoder> encoder_;
    std::optional<Muxer> muxer_;
    AVStream* stream_ = nullptr;
    std::map<int, std::unique_ptr<SideTrack>> sideTracks_; ///< by the input's track
    Size firstSize_;
    double origin_ = 0; ///< the input's time at which the output starts
    FrameInfo last_;
    int64 written_ = 0;
    bool isStarted_ = false, isFlushed_ = false, isFinished_ = false, hasNotedSize_ = false;
};

/// Notes what of a video a folder of pictures does not get.
void noteWhatPicturesLack(const VideoInput& video, const std::string& folder, bool wantsAudio, const Note& note);

} // namespace cv::oclnet::media
