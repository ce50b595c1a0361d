// Makes files with the commands ffmpeg and vips, and looks at what oclnet::media makes of them.
#pragma once

#include "base/error.hpp"
#include "base/files.hpp"
#include "support/environment.hpp"

#include <opencv2/oclnet/media.hpp>

namespace cv::oclnet::test {

/// Runs a line of the shell in a folder, and returns what it prints. It must succeed.
inline std::string shellIn(const ScratchFolder& folder, const std::string& line)
{
    const int status = std::system(text("cd '", folder.path().string(), "' && { ", line, "; } >.out 2>.err").c_str());
    EXPECT_EQ(status, 0) << line << "\n" << tryReadFile(folder.path() / ".err").value_or("");
    const std::string printed = tryReadFile(folder.path() / ".out").value_or("");
    return printed.substr(0, printed.find_last_not_of('\n') + 1);
}

inline testing::AssertionResult holds(const std::string& whole, const std::vector<std::string>& parts)
{
    for (const std::string& part : parts)
        if (whole.find(part) == std::string::npos)
            return testing::AssertionFailure() << "\"" << part << "\" is not in\n" << whole;
    return testing::AssertionSuccess();
}

/// Red, green, blue and grey quarters, so that each turn and each matrix shows.
inline Mat quarters(Size size = {96, 64})
{
    Mat picture(size, CV_8UC3, Scalar::all(128));
    const Size half = size / 2;
    picture(Rect(Point(0, 0), half)) = Scalar(30, 40, 220);
    picture(Rect(Point(half.width, 0), half)) = Scalar(50, 200, 30);
    picture(Rect(Point(0, half.height), half)) = Scalar(210, 60, 40);
    return picture;
}

/// Whether the two have one size, and the middles of their quarters one colour, in levels of 8 bits.
inline testing::AssertionResult looksLike(const Mat& actual, const Mat& expected, double levels = 4)
{
    if (actual.size() != expected.size() || actual.channels() != expected.channels())
        return testing::AssertionFailure() << actual.size() << " of " << actual.channels() << " channels, not "
                                           << expected.size() << " of " << expected.channels();
    const auto colour = [](const Mat& picture, int x, int y) {
        const double white = picture.depth() == CV_8U ? 255 : picture.depth() == CV_16U ? 65535 : 1;
        return mean(picture(Rect(picture.cols * x / 4, picture.rows * y / 4, 2, 2))) * (255 / white);
    };
    for (const int x : {1, 3})
        for (const int y : {1, 3})
            if (norm(colour(actual, x, y) - colour(expected, x, y), NORM_INF) > levels)
                return testing::AssertionFailure() << colour(actual, x, y) << ", not " << colour(expected, x, y);
    return testing::AssertionSuccess();
}

class MediaTest : public testing::Test
{
protected:
    struct Frames
    {
        std::vector<Mat> pixels;
        std::vector<FrameInfo> infos;
        int64 lost = 0;
    };

    MediaTest()
    {
        reading.onNote = [this](const String& note) { notes += note + "\n"; };
    }

    std::string path(const std::string& name) const { return (folder.path() / name).string(); }
    std::string bytesOf(const std::string& name) const { return tryReadFile(path(name)).value_or(""); }
    std::string shell(const std::string& line) const { return shellIn(folder, line); }
    std::string ffmpeg(const std::string& arguments) const { return shell("ffmpeg -nostdin -v error -y " + arguments); }
    /// The values of entries such as "stream=width,height", a line for each stream.
    std::string probe(const std::string& file, const std::string& entries) const
    {
        return shell(text("ffprobe -v error -of csv=p=0 -show_entries ", entries, " ", file));
    }

    Ptr<MediaReader> open(const std::string& name, int pixels = PIXELS_BGR8)
    {
        reading.pixels = pixels;
        return MediaReader::open(name.find("://") == std::string::npos ? path(name) : name, reading);
    }

    Frames read(const std::string& name, int pixels = PIXELS_BGR8)
    {
        const Ptr<MediaReader> reader = open(name, pixels);
        Frames frames;
        Mat frame;
        for (FrameInfo info; reader->read(frame, info);)
        {
            frames.pixels.push_back(frame.clone());
            frames.infos.push_back(info);
        }
        frames.lost = reader->getLostCount();
        return frames;
    }

    Mat first(const std::string& name, int pixels = PIXELS_BGR8) { return read(name, pixels).pixels.at(0); }

    /// From file to file, with `work` on each frame.
    void copy(const std::string& from, const std::string& to, int pixels = PIXELS_AS_STORED,
              const std::function<void(Mat&)>& work = {})
    {
        const Ptr<MediaReader> reader = open(from, pixels);
        const Ptr<MediaWriter> writer = MediaWriter::create(path(to), reader, writing);
        Mat frame;
        for (FrameInfo info; reader->read(frame, info);)
        {
            if (work)
                work(frame);
            writer->write(frame, info);
        }
        writer->close();
    }

    const ScratchFolder folder;
    MediaReaderParams reading;
    MediaWriterParams writing;
    std::string notes;
};

} // namespace cv::oclnet::test
