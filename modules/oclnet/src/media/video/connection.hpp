// Opening a file, a pipe, a camera or a URL with FFmpeg.
#pragma once

#include "media/address.hpp"
#include "media/ffmpeg.hpp"
#include "media/pipe.hpp"

#include <chrono>
#include <opencv2/core/types.hpp>

namespace cv::oclnet::media {

using Clock = std::chrono::steady_clock;

inline double secondsSince(Clock::time_point start)
{
    return std::chrono::duration<double>(Clock::now() - start).count();
}

/// A camera or a stream that gives nothing for so many seconds has stalled.
constexpr double stallSeconds = 5;

struct ConnectionParams
{
    Address address;
    std::shared_ptr<Pipe> pipe; ///< if the address is one
    int64 maxPixels = 0;
    double reconnectSeconds = 0;
    Size cameraSize;
    double cameraRate = 0;
};

class Connection
{
public:
    /// Refuses what FFmpeg cannot open. Each wait ends once `stop` says so.
    Connection(const ConnectionParams& params, std::function<bool()> stop);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    AVFormatContext& format() const { return *format_; }
    /// Whether it has no end, and frames come at their own pace.
    bool isLive() const { return isLive_; }
    /// Whether it is live and its frames have no times, so that only their arrival tells.
    bool needsClock() const { return needsClock_; }
    /// When it began to give frames.
    Clock::time_point start() const { return start_; }

    /// As av_read_frame(). A stall is AVERROR(ETIMEDOUT).
    int read(AVPacket& packet);

private:
    int open(const std::string& url, const char* demuxer, const Tags& options, int flags = 0);
    void openLocal(const ConnectionParams& params);
    void openCamera(const ConnectionParams& params);
    void openUrl(const ConnectionParams& params);
    void findStreams(const ConnectionParams& params);
    bool hasStalled() const { return patience_ > 0 && secondsSince(waitingSince_) > patience_; }

    std::function<bool()> stop_;
    std::shared_ptr<Pipe> pipe_;
    Av<AVIOContext> pipeIo_;
    double patience_ = 0; ///< in seconds; 0 is endless
    Clock::time_point start_, waitingSince_;
    bool isLive_ = false, needsClock_ = false;
    decltype(AVFormatContext::io_open) usualOpen_ = nullptr;
    Av<AVFormatContext> format_; ///< last, since closing it uses the rest
};

} // namespace cv::oclnet::media
