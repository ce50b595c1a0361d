#pragma once

#include "media/media.hpp"

#include <filesystem>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/videoio.hpp>

namespace cv::oclnet::app {

/// A picture, a folder of pictures, a video, a camera or a stream, as a sequence of frames.
class Input
{
public:
    /// Refuses one that has no frame.
    Input(const MediaOptions& options, Pixels pixels);

    const std::string& name() const { return name_; }
    bool isVideo() const { return pictures_.empty(); }
    bool isFolder() const { return isFolder_; }
    /// Whether frames come at their own pace, read or not.
    bool isLive() const { return isLive_; }
    bool isCamera() const { return isCamera_; }
    /// In the order of their frames; none for video.
    const std::vector<std::filesystem::path>& pictures() const { return pictures_; }
    /// As the input states them, or the options limit them. The count is 0 if it is not known.
    int64 frameCount() const { return frameCount_; }
    double frameRate() const { return frameRate_; }

    /// Until it has been read.
    const Mat& firstFrame() const { return first_; }
    /// False after the last one.
    bool read(Mat& frame);

private:
    void openVideo(const std::filesystem::file_status& status);
    Mat readPicture(size_t index) const;

    std::string name_;
    Pixels pixels_;
    bool isFolder_ = false, isLive_ = false, isCamera_ = false;
    std::vector<std::filesystem::path> pictures_;
    VideoCapture video_;
    int64 frameCount_ = 0;
    double frameRate_ = 25;
    Mat first_;
    size_t next_ = 0, limit_;
};

/// While one lives, OpenCV logs nothing. To open a video it tries its back ends in turn, and each complains.
class QuietOpenCv
{
public:
    QuietOpenCv() = default;
    QuietOpenCv(const QuietOpenCv&) = delete;
    QuietOpenCv& operator=(const QuietOpenCv&) = delete;
    ~QuietOpenCv() { utils::logging::setLogLevel(level_); }

private:
    utils::logging::LogLevel level_ = utils::logging::setLogLevel(utils::logging::LOG_LEVEL_SILENT);
};

/// With the dot, in lower case.
std::string extensionOf(const std::filesystem::path& path);

/// A file's name as it must be given to videoio, where FFmpeg takes what comes before a colon for a protocol.
std::string videoFileName(const std::string& name);

} // namespace cv::oclnet::app
