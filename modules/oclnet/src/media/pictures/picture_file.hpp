#pragma once

#include "media/ffmpeg.hpp"
#include "media/input.hpp"

struct _VipsSource;

namespace cv::oclnet::media {

/// A file that may be a picture. Its content decides, not its name.
class PictureFile
{
public:
    struct Bytes
    {
        std::string_view view;
    };

    PictureFile(const std::filesystem::path& path, int64 maxPixels);
    /// Keeps a copy.
    PictureFile(Bytes bytes, int64 maxPixels);

    /// Whether it starts as a picture does.
    bool isPicture() const { return !loader_.empty() || plainCodec_ != AV_CODEC_ID_NONE; }
    /// Whether it goes on as an animated GIF or PNG, or with more pictures of its size, as Motion JPEG does.
    /// Without `looksForMore`, only the header is asked.
    bool isMovie(bool looksForMore = true) const;

    /// Refuses a header that is damaged or claims too much.
    PictureEntry readHeader();
    /// After readHeader(): how long each page of an animation lasts, in seconds. Empty if it is none.
    const std::vector<double>& delays() const { return delays_; }
    /// After readHeader(), and in rising order. Refuses a page that is damaged or cut short.
    Mat readPage(int page, Metadata& metadata);

private:
    using Image = std::shared_ptr<_VipsImage>;

    void identify(_VipsSource* source);
    std::string_view head(size_t most) const;
    bool hasMorePictures() const;
    Image load(int page, int count, bool isStrict = false) const;
    void tryStrip();
    Image pageImage(int page, bool isStrict) const;

    int64 maxPixels_;
    std::shared_ptr<_VipsSource> source_;
    std::string loader_; ///< libvips's
    AVCodecID plainCodec_ = AV_CODEC_ID_NONE;
    int pages_ = 1;
    std::vector<double> delays_;
    Image strip_; ///< all the pages, one below the other, if they are alike
};

} // namespace cv::oclnet::media
