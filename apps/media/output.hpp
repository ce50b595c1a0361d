#pragma once

#include "media/input.hpp"

namespace cv::oclnet::app {

/// A picture, a folder of pictures or a video, as the name says, for what comes of an input's frames.
class Output
{
public:
    /// Refuses at once a place that it could not write, and one that would overwrite the input. It changes nothing
    /// until the first picture comes.
    Output(const std::string& name, const Input& input);

    /// `index` is that of the input's frame.
    void write(int64 index, const Mat& picture);
    /// Fails if the video is not complete. Destruction closes it too.
    void close();

private:
    void checkFolder() const;
    void checkSparesTheInput() const;
    std::filesystem::path pictureFor(int64 index) const;
    void writeVideo(int64 index, const Mat& picture);

    std::string name_;
    std::filesystem::path path_;
    const Input& input_;
    bool isFolder_ = false;
    int codec_ = 0; ///< of a video
    VideoWriter video_;
    Size videoSize_;
    int64 lastIndex_ = 0, videoFrames_ = 0;
};

/// Grey, BGR or BGRA of any depth, as 8-bit BGR.
Mat asBgr8(const Mat& picture);

} // namespace cv::oclnet::app
