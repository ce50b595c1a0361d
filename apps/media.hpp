// Pictures and videos as sequences of 8-bit BGR frames.
#pragma once

#include <opencv2/videoio.hpp>

namespace cv::oclnet::app {

class FrameReader
{
public:
    /// Refuses a file that has no frame.
    explicit FrameReader(const std::string& path);

    const std::string& path() const { return path_; }
    bool isVideo() const { return video_.isOpened(); }
    Size size() const { return size_; }
    double frameRate() const;

    /// False after the last one.
    bool read(Mat& frame);

private:
    std::string path_;
    VideoCapture video_;
    Mat first_;
    Size size_;
};

/// Writes a picture for a picture and a video for a video, in the format that the file's extension names.
class FrameWriter
{
public:
    /// Refuses at once a file that it could not write, and the source's own.
    FrameWriter(const std::string& path, const FrameReader& source);

    void write(const Mat& frame);

private:
    std::string path_;
    VideoWriter video_;
};

} // namespace cv::oclnet::app
