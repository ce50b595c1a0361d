#pragma once

#include "media/video/contents.hpp"
#include "media/video/filter_chain.hpp"

#include <deque>

namespace cv::oclnet::media {

struct DecodedFrame
{
    Av<AVFrame> data;
    std::shared_ptr<const Contents> contents;
    double time = 0;
    double duration = 0; ///< 0 if it is not known
};

/// Turns the video packets of one connection into whole frames, and counts the damaged ones.
class Decoder
{
public:
    /// Refuses a codec that FFmpeg lacks.
    Decoder(std::shared_ptr<const Contents> contents, int64_t maxPixels);

    /// Adds the frames that are ready to `frames`, and returns how many were damaged. Null ends the connection.
    int64_t decode(const AVPacket* packet, std::deque<DecodedFrame>& frames);

private:
    void receiveAll(std::deque<DecodedFrame>& frames);
    void deinterlace(Av<AVFrame> frame, std::deque<DecodedFrame>& frames);
    void drainDeinterlacer(Av<AVFrame> frame, std::deque<DecodedFrame>& frames);
    void noteFailure(int code);

    std::shared_ptr<const Contents> contents_;
    int64_t maxPixels_;
    Concealments concealments_; ///< before the codec, whose threads count in it
    Av<AVCodecContext> codec_;
    std::optional<FilterChain> deinterlacer_;
    std::deque<double> durations_; ///< of the frames in the deinterlacer
    int64_t nextTicks_ = 0;
    int64_t decoded_ = 0, failed_ = 0, flagged_ = 0, counted_ = 0;
};

} // namespace cv::oclnet::media
