#pragma once

#include "media/video/containers.hpp"
#include "media/video/video_input.hpp"

namespace cv::oclnet::media {

/// By the name of an encoder or a codec, or with an empty one the container's own. Refuses one that FFmpeg lacks, or
/// that the container does not take.
const AVCodec& findVideoEncoder(const std::string& name, const Container& container);

/// Sends a frame, or null at the end, and returns the packets that are ready.
std::vector<Av<AVPacket>> encodeFrame(AVCodecContext& encoder, const AVFrame* frame);

struct EncoderParams
{
    const AVCodec* codec = nullptr;
    const Container* container = nullptr;
    int quality = 0; ///< 1 to 100, or 0 for the default
    Colours colours; ///< of the input
    AVRational timeBase{}, frameRate{};
    bool isLive = false;

    AVPixelFormat pixelFormat() const;
    /// Whether the output says how its colours are meant. If not, players go by its size.
    bool hasColourTags() const;
};

/// Turns pictures into the packets of a video of one size.
class Encoder
{
public:
    /// An odd side grows by a pixel where chroma has half the size. Refuses a size that the codec does not take.
    Encoder(const EncoderParams& params, Size size);

    const AVCodecContext& codec() const { return *codec_; }
    Size size() const { return {codec_->width, codec_->height}; }

    /// A picture of another size than the first is fitted into that. Times are in seconds.
    std::vector<Av<AVPacket>> encode(const Mat& picture, double time, double duration);
    std::vector<Av<AVPacket>> finish();

private:
    Mat fitted(const Mat& picture) const;
    std::vector<Av<AVPacket>> withDurations(std::vector<Av<AVPacket>> packets);

    Av<AVCodecContext> codec_;
    Size pictureSize_;
    Scaler scaler_;
    std::map<int64_t, int64_t> durations_; ///< by the time of each frame in the encoder, which would lose them
    int64_t lastTicks_ = -1;
};

} // namespace cv::oclnet::media
