// The formats in which pictures are written, and what each of them holds.
#pragma once

#include "media/ffmpeg.hpp"
#include "media/pictures/metadata.hpp"

#include <filesystem>

namespace cv::oclnet::media {

struct PictureFormat
{
    /// What it holds beside 8-bit colour.
    enum Trait
    {
        Grey = 1,
        Alpha = 2,
        Words = 4, ///< 16 bits
        Floats = 8,
        Profile = 16,
        Exif = 32,
        OnlyGrey = 64,
        OnlyFloats = 128,
        Quality = 256 ///< it has a setting for that
    };

    const char* name;
    std::string_view extensions; ///< each with a space after it
    int traits;
    int longestSide;
    const char* saver;                       ///< libvips's suffix, with the default options
    AVCodecID plainCodec = AV_CODEC_ID_NONE; ///< where there is no saver

    bool has(Trait trait) const { return (traits & trait) != 0; }
    void checkSize(Size size) const;
    /// Reduces the picture to what the format holds. `quality` is from 1 to 100, or 0 for the default.
    std::string encode(const Mat& picture, const Metadata& metadata, int quality) const;
};

/// By the extension, or null.
const PictureFormat* findPictureFormat(const std::filesystem::path& path);

} // namespace cv::oclnet::media
