#include "media/output.hpp"

#include "base/error.hpp"
#include "printing.hpp"

#include <fstream>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <set>

namespace cv::oclnet::app {
namespace {

namespace fs = std::filesystem;

bool hasExtension(const fs::path& path, std::initializer_list<const char*> extensions)
{
    return std::find(extensions.begin(), extensions.end(), extensionOf(path)) != extensions.end();
}

/// Codecs that every build of FFmpeg has. 0 if the name is not a video's.
int codecFor(const fs::path& path)
{
    if (hasExtension(path, {".avi"}))
        return VideoWriter::fourcc('M', 'J', 'P', 'G');
    return hasExtension(path, {".mp4", ".mov", ".mkv"}) ? VideoWriter::fourcc('m', 'p', '4', 'v') : 0;
}

/// Leaves things as they were.
bool isWritable(const fs::path& path)
{
    std::error_code ignored;
    const bool existed = fs::exists(fs::symlink_status(path, ignored));
    const bool opened = std::ofstream(path, std::ios::app).is_open();
    if (opened && !existed)
        fs::remove(path, ignored);
    return opened;
}

double whiteOf(int depth)
{
    return depth == CV_8U ? 255 : depth == CV_16U ? 65535 : 1;
}

Mat withDepth(const Mat& picture, int depth)
{
    if (picture.depth() == depth)
        return picture;
    Mat converted;
    picture.convertTo(converted, depth, whiteOf(depth) / whiteOf(picture.depth()));
    return converted;
}

/// imwrite would clamp what a format cannot hold, and turn the picture white.
int depthFor(const fs::path& path, int depth)
{
    if (hasExtension(path, {".exr", ".hdr", ".pfm"}))
        return CV_32F;
    if (depth == CV_8U || hasExtension(path, {".tif", ".tiff"}))
        return depth;
    return hasExtension(path, {".png", ".jp2", ".pgm", ".ppm", ".pnm", ".pam"}) ? CV_16U : CV_8U;
}

/// With the depth and the channels that the file's format holds.
Mat storedAs(const fs::path& path, const Mat& picture)
{
    Mat stored = withDepth(picture, depthFor(path, picture.depth()));
    if (hasExtension(path, {".pgm", ".pbm"}) && stored.channels() > 1)
        cvtColor(stored, stored, stored.channels() == 3 ? COLOR_BGR2GRAY : COLOR_BGRA2GRAY);
    else if (hasExtension(path, {".ppm"}) && stored.channels() != 3)
        cvtColor(stored, stored, stored.channels() == 1 ? COLOR_GRAY2BGR : COLOR_BGRA2BGR);
    return stored;
}

} // namespace

Mat asBgr8(const Mat& picture)
{
    Mat bytes = withDepth(picture, CV_8U);
    if (bytes.channels() == 3)
        return bytes;
    Mat bgr;
    cvtColor(bytes, bgr, bytes.channels() == 1 ? COLOR_GRAY2BGR : COLOR_BGRA2BGR);
    return bgr;
}

Output::Output(const std::string& name, const Input& input) : name_(name), path_(fs::u8path(name)), input_(input)
{
    std::error_code ignored;
    const bool isOnePicture = !input.isVideo() && !input.isFolder();
    isFolder_ = fs::is_directory(path_, ignored) || !path_.has_filename() || (!isOnePicture && !path_.has_extension());
    codec_ = isFolder_ || isOnePicture ? 0 : codecFor(path_);
    checkSparesTheInput();
    if (isFolder_)
        checkFolder();
    else if (isOnePicture && (!path_.has_extension() || !haveImageWriter(name)))
        fail(name, ": the input is a picture, so name the output .png, .jpg or the like");
    else if (!isOnePicture && codec_ == 0)
        fail(name,
             ": the input has many frames, so name the output .avi, .mp4, .mov or .mkv, or end a folder's name with /");
    else if (!isWritable(path_))
        fail(name, ": cannot be written");
}

void Output::checkFolder() const
{
    std::error_code error;
    const bool made = fs::create_directory(path_, error);
    const int64 known = std::max<int64>(1, static_cast<int64>(input_.pictures().size()));
    bool writable = !error;
    for (int64 index = 0; index < known && writable; ++index)
        writable = isWritable(pictureFor(index));
    if (made)
        fs::remove(path_, error);
    if (!writable)
        fail(name_, ": cannot be written");
}

void Output::checkSparesTheInput() const
{
    std::error_code ignored;
    if (fs::equivalent(path_, fs::u8path(input_.name()), ignored))
        fail(name_, ": is the input; name another place for the output");

    // Links may lead from one folder into the other.
    std::set<fs::path> inputs;
    for (const fs::path& picture : input_.pictures())
        inputs.insert(fs::canonical(picture, ignored));
    for (size_t index = 0; index < input_.pictures().size(); ++index)
    {
        const fs::path target = pictureFor(static_cast<int64>(index));
        if (fs::equivalent(target, input_.pictures()[index], ignored) || inputs.count(fs::canonical(target, ignored)))
            fail(target.u8string(), ": is the input; name another place for the output");
    }
}

fs::path Output::pictureFor(int64 index) const
{
    if (!isFolder_)
        return path_;
    if (input_.isVideo())
        return path_ / format("%06lld.png", static_cast<long long>(index));
    fs::path picture = path_ / input_.pictures()[index].filename();
    return picture.has_extension() && haveImageWriter(picture.u8string()) ? picture : picture += ".png";
}

void Output::write(int64 index, const Mat& picture)
{
    if (codec_ != 0)
        return writeVideo(index, picture);
    if (isFolder_)
        fs::create_directory(path_);

    // imwrite does not notice a full disk for every format.
    const fs::path path = pictureFor(index);
    std::vector<uchar> bytes;
    const auto encode = [&] { return imencode(extensionOf(path), storedAs(path, picture), bytes); };
    if (!withPlace(path.u8string(), encode) ||
        !std::ofstream(path, std::ios::binary)
             .write(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()))
             .flush())
        fail(path.u8string(), ": cannot be written");
}

void Output::writeVideo(int64 index, const Mat& picture)
{
    if (!video_.isOpened())
    {
        videoSize_ = picture.size();
        lastIndex_ = index - 1;
        if (!video_.open(videoFileName(name_), codec_, input_.frameRate(), videoSize_))
            fail(name_, ": OpenCV cannot write this kind of video at ", picture.cols, "x", picture.rows, "; try .avi");
        if (picture.cols % 2 != 0 || picture.rows % 2 != 0)
            say(text(name_, ": the frames are ", picture.cols, "x", picture.rows,
                     ", and the codec may cut an odd side by a pixel"));
    }
    if (picture.size() != videoSize_)
        fail(name_, ": frame ", index, " is ", picture.cols, "x", picture.rows,
             ", and a video keeps the size of its first, ", videoSize_.width, "x", videoSize_.height,
             "; write to a folder");

    // Repeats stand in for dropped frames, so that the video plays in real time. An encoder that is too slow for that
    // would cause ever more of them, hence the limit.
    const Mat frame = asBgr8(picture);
    for (int64 count = std::min<int64>(index - lastIndex_, cvCeil(input_.frameRate())); count > 0;
         --count, ++videoFrames_)
        video_.write(frame);
    lastIndex_ = index;
}

void Output::close()
{
    if (!video_.isOpened())
        return;
    video_.release();
    // VideoWriter reports no failure. Some containers count their frames from a rounded duration.
    const QuietOpenCv quiet;
    const double stated = VideoCapture(videoFileName(name_)).get(CAP_PROP_FRAME_COUNT);
    if (stated < 0.99 * static_cast<double>(videoFrames_) - 1)
        fail(name_, ": was not written to its end; is the disk full?");
}

} // namespace cv::oclnet::app
