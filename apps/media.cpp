#include "media.hpp"

#include "base/error.hpp"

#include <filesystem>
#include <fstream>
#include <opencv2/imgcodecs.hpp>
#include <utility>

namespace cv::oclnet::app {
namespace {

namespace fs = std::filesystem;

/// Codecs that every build of FFmpeg has.
int codecFor(const std::string& path)
{
    const std::string extension = toLowerCase(fs::u8path(path).extension().u8string());
    if (extension == ".avi")
        return VideoWriter::fourcc('M', 'J', 'P', 'G');
    if (extension == ".mp4" || extension == ".mov" || extension == ".mkv")
        return VideoWriter::fourcc('m', 'p', '4', 'v');
    fail(path, ": the input is a video, so name the output .avi, .mp4, .mov or .mkv");
}

/// Leaves things as they were.
void checkWritable(const std::string& path)
{
    std::error_code ignored;
    const bool existed = fs::exists(fs::symlink_status(fs::u8path(path), ignored));
    if (!std::ofstream(fs::u8path(path), std::ios::app))
        fail(path, ": cannot be written");
    if (!existed)
        fs::remove(fs::u8path(path), ignored);
}

} // namespace

FrameReader::FrameReader(const std::string& path) : path_(path)
{
    std::error_code ignored;
    if (!fs::is_regular_file(fs::u8path(path), ignored))
        fail(path, ": there is no such file");
    if (haveImageReader(path))
        first_ = imread(path);
    else if (video_.open(path))
        video_.read(first_);
    if (first_.empty())
        fail(path, ": is no picture or video that OpenCV can read");
    size_ = first_.size();
}

double FrameReader::frameRate() const
{
    const double stated = video_.get(CAP_PROP_FPS);
    return stated > 0 ? stated : 25;
}

bool FrameReader::read(Mat& frame)
{
    if (first_.empty())
        return isVideo() && video_.read(frame);
    frame = std::exchange(first_, Mat());
    return true;
}

FrameWriter::FrameWriter(const std::string& path, const FrameReader& source) : path_(path)
{
    std::error_code ignored;
    if (fs::equivalent(fs::u8path(path), fs::u8path(source.path()), ignored))
        fail(path, ": is the input; name another file for the output");
    checkWritable(path);
    if (!source.isVideo() && !haveImageWriter(path))
        fail(path, ": the input is a picture, so name the output .png, .jpg or the like");
    if (source.isVideo() && !video_.open(path, codecFor(path), source.frameRate(), source.size()))
        fail(path, ": OpenCV cannot write this kind of video; try .avi");
}

void FrameWriter::write(const Mat& frame)
{
    if (video_.isOpened())
        video_.write(frame);
    else if (!imwrite(path_, frame))
        fail(path_, ": cannot be written");
}

} // namespace cv::oclnet::app
