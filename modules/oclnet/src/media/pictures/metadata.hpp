#pragma once

#include <memory>
#include <opencv2/core.hpp>

struct _VipsImage;

namespace cv::oclnet::media {

/// What a picture's file says beside its pixels, once those are upright: an RGB profile, EXIF, XMP, IPTC, comments
/// and the resolution. Video has none.
class Metadata
{
public:
    Metadata() = default;
    explicit Metadata(_VipsImage* loaded);

    bool hasProfile() const { return has(profileField); }
    bool hasExif() const { return has("exif-data"); }
    Metadata withoutProfile() const;

    /// Applies the profile, if there is one.
    Mat inSrgb(const Mat& picture) const;
    /// Puts it all on an image that is about to be saved.
    void addTo(_VipsImage* image) const;
    /// Brings the size and the orientation in such an image's EXIF up to date. libvips's writer of PNG does not.
    static void renewExif(_VipsImage* image);

private:
    static constexpr const char* profileField = "icc-profile-data";

    bool has(const char* field) const;

    std::shared_ptr<_VipsImage> fields_; ///< on an image without pixels
};

} // namespace cv::oclnet::media
