#pragma once

#include "media/video/connection.hpp"
#include "media/video/contents.hpp"

#include <utility>

namespace cv::oclnet::media {

/// The packets of one connection, on a line of time without jumps.
class Demuxer
{
public:
    /// Where the connection before this one ended.
    struct End
    {
        double time = 0, shown = 0, duration = 0; ///< of its last frame: when it is decoded, shown, and for how long
        Clock::time_point arrival;
    };

    /// Refuses an input without video. Its times start at 0, or after `before` by as long as the gap lasted.
    Demuxer(const ConnectionParams& params, std::function<bool()> stop, const std::optional<End>& before);

    const std::shared_ptr<const Contents>& contents() const { return contents_; }
    /// The next packet, or none at the end. A failure to read is an exception.
    std::optional<Packet> read();
    /// The frames that have turned out to be missing since the last call.
    int64_t takeMissing() { return std::exchange(missing_, 0); }
    /// None until a frame has come.
    const std::optional<End>& end() const { return end_; }

private:
    /// Shifts its times, and returns whether they had jumped.
    bool place(const Packet& packet);
    void watchForGap(const Packet& packet, bool hasJumped);
    int64_t missingAtTheEnd() const;
    double framePeriod() const;

    Connection connection_;
    std::shared_ptr<const Contents> contents_;
    double startTime_ = 0;
    std::optional<double> shift_;
    std::vector<std::optional<std::pair<double, double>>> latest_; ///< each track's last time and duration
    std::optional<End> end_;
    int64_t indexedFrames_ = 0, frames_ = 0, missing_ = 0;
    int suspects_ = 0;           ///< the frames still to come, before each of which damage may have left a gap
    bool hasComplained_ = false; ///< the demuxer, of damage that has not been counted yet
};

} // namespace cv::oclnet::media
