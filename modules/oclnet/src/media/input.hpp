// What the reader asks of pictures and of video alike, and what the writers learn of them.
#pragma once

#include "media/pictures/metadata.hpp"

#include <atomic>
#include <filesystem>
#include <opencv2/oclnet/media.hpp>

namespace cv::oclnet {

struct FrameInfo::Origin
{
    media::Metadata metadata;
    bool isReduced = false; ///< the frame was made PIXELS_BGR8
    Mat stored;             ///< from this, if a writer may want it
};

namespace media {

/// Of pictures, and of video that states none.
constexpr double defaultFrameRate = 25;

/// What a picture's header says.
struct PictureEntry
{
    std::filesystem::path path;
    Size size; ///< upright; empty if only decoding tells
    int pages = 1;
};

struct Description
{
    int kind = MEDIA_VIDEO;
    std::string name;
    int64 frameCount = 0;
    double frameRate = defaultFrameRate;
    Size size;                                ///< of the first frame
    YuvFormat yuv;                            ///< of the frames that have one channel
    std::vector<PictureEntry> pictures;       ///< of a folder, or the one file
    std::vector<std::filesystem::path> files; ///< that no output may replace
};

class Input
{
public:
    using Wanted = std::function<bool(const FrameInfo&)>;

    virtual ~Input() = default;

    /// The next frame that is `wanted`, as PIXELS_AS_STORED or in the description's `yuv`. `pixels` comes in as a place
    /// to write.
    virtual bool read(Mat& pixels, FrameInfo& info, Metadata& metadata, const Wanted& wanted) = 0;
    /// See MediaReader::getFirstFrame().
    virtual Mat firstFrame() const { return {}; }

    Description description;
    std::atomic<int64> lost = 0;
};

} // namespace media
} // namespace cv::oclnet
