#include "media/input.hpp"

#include "base/error.hpp"
#include "import/common/text.hpp"
#include "printing.hpp"

#include <cstdlib>
#include <fstream>
#include <opencv2/imgcodecs.hpp>
#include <utility>

namespace cv::oclnet::app {
namespace {

namespace fs = std::filesystem;

/// The name with its numbers padded, so that "frame9" comes before "frame10".
std::string sortKey(const fs::path& path)
{
    constexpr size_t width = 20;
    constexpr const char* digits = "0123456789";
    std::string key = path.filename().u8string();
    for (size_t start = 0; (start = key.find_first_of(digits, start)) != std::string::npos;)
    {
        const size_t length = std::min(key.find_first_not_of(digits, start), key.size()) - start;
        key.insert(start, width - std::min(width, length), '0');
        start += std::max(width, length);
    }
    return key;
}

std::vector<fs::path> picturesIn(const std::string& folder)
{
    std::vector<std::pair<std::string, fs::path>> sorted;
    int others = 0;
    std::error_code error, ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(fs::u8path(folder), error))
        if (entry.is_regular_file(ignored) && haveImageReader(entry.path().u8string()))
            sorted.emplace_back(sortKey(entry.path()), entry.path());
        else
            others += entry.path().filename().u8string().front() != '.';
    if (error)
        fail(folder, ": cannot be read: ", error.message());
    if (sorted.empty())
        fail(folder, ": holds no picture that OpenCV can read");
    if (others > 0)
        say(text(folder, ": leaving out ", others,
                 others == 1 ? " entry that is no picture" : " entries that are no pictures"));

    std::sort(sorted.begin(), sorted.end());
    std::vector<fs::path> pictures;
    pictures.reserve(sorted.size());
    for (auto& [key, path] : sorted)
        pictures.push_back(std::move(path));
    return pictures;
}

/// FFmpeg writes names to standard error as they are, past std::cerr. OpenCV reads this when it first opens a video.
void silenceFFmpeg()
{
#ifndef _WIN32
    setenv("OPENCV_FFMPEG_LOGLEVEL", "-8", 0);
#endif
}

} // namespace

std::string extensionOf(const fs::path& path)
{
    return toLowerCase(path.extension().u8string());
}

Input::Input(const MediaOptions& options, Pixels pixels)
    : name_(options.input.substr(importers::startsWith(options.input, "file://") ? std::strlen("file://") : 0)),
      pixels_(pixels), limit_(options.frames > 0 ? options.frames : SIZE_MAX)
{
    if (const std::string names = name_ + options.output; printable(names) != names)
        silenceFFmpeg();
    std::error_code ignored;
    const fs::path path = fs::u8path(name_);
    const fs::file_status status = fs::status(path, ignored);
    if (fs::is_regular_file(status) && !std::ifstream(path))
        fail(name_, ": cannot be read; check its permissions");
    isFolder_ = fs::is_directory(status);
    if (isFolder_)
        pictures_ = picturesIn(name_);
    else if (fs::is_regular_file(status) && haveImageReader(name_))
        pictures_ = {path};

    if (isVideo())
        openVideo(status);
    else
    {
        frameCount_ = static_cast<int64>(pictures_.size());
        first_ = readPicture(0);
    }
    frameCount_ = static_cast<int64>(std::min<size_t>(frameCount_, limit_));
}

void Input::openVideo(const fs::file_status& status)
{
    const int camera = fs::exists(status) ? -1 : importers::parseInteger(name_).value_or(-1);
    const bool isUrl = !fs::exists(status) && name_.find("://") != std::string::npos;
    isCamera_ = camera >= 0 || fs::is_character_file(status);
    if (!fs::exists(status) && !isCamera_ && !isUrl)
        fail(name_, ": there is no such file");

    // From 100 on, OpenCV takes a number to name one of its back ends.
    constexpr int mostCameras = 100;
    const QuietOpenCv quiet;
    if (camera >= 0 ? camera < mostCameras && video_.open(camera) : video_.open(isUrl ? name_ : videoFileName(name_)))
        video_.read(first_);
    if (first_.empty())
        fail(camera >= 0 ? "camera " : "", name_, ": ",
             isCamera_ ? "gives no frames; is it plugged in, and free?"
             : isUrl   ? "the stream cannot be opened, or gives no frames"
                       : "is no picture or video that OpenCV can read");

    // What has no length may state any number.
    constexpr double mostFrames = 1e10, highestRate = 1000;
    const double count = video_.get(CAP_PROP_FRAME_COUNT), rate = video_.get(CAP_PROP_FPS);
    frameCount_ = !isCamera_ && count > 0 && count < mostFrames ? static_cast<int64>(count) : 0;
    frameRate_ = rate > 0 && rate <= highestRate ? rate : frameRate_;
    isLive_ = isCamera_ || (isUrl && frameCount_ == 0);
}

Mat Input::readPicture(size_t index) const
{
    // IMREAD_UNCHANGED alone keeps alpha, but it does not turn a photo upright.
    const std::string name = pictures_[index].u8string();
    const bool isJpeg = extensionOf(pictures_[index]) == ".jpg" || extensionOf(pictures_[index]) == ".jpeg";
    Mat picture = imread(name, pixels_ == Pixels::Bgr8 ? IMREAD_COLOR : isJpeg ? IMREAD_ANYCOLOR : IMREAD_UNCHANGED);
    if (picture.empty())
        fail(name, ": is a damaged picture, or one that OpenCV cannot read");
    return picture;
}

bool Input::read(Mat& frame)
{
    const size_t index = next_++;
    if (index >= limit_)
        return false;
    if (index == 0)
        frame = std::exchange(first_, Mat());
    else if (isVideo())
        return video_.read(frame);
    else if (index < pictures_.size())
        frame = readPicture(index);
    else
        return false;
    return true;
}

std::string videoFileName(const std::string& name)
{
    return (fs::path(".") / fs::u8path(name)).u8string();
}

} // namespace cv::oclnet::app
