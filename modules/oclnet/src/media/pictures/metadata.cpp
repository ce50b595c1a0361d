#include "media/pictures/metadata.hpp"

#include "media/pictures/vips.hpp"
#include "media/pixels.hpp"

#include <array>

namespace cv::oclnet::media {
namespace {

/// Not the orientation, the thumbnail, or how the pixels were stored.
bool stays(std::string_view field)
{
    constexpr std::array<std::string_view, 8> beginnings = {"exif-",       "xmp-data",         "iptc-data",
                                                            "photoshop-",  "icc-profile-data", "png-comment-",
                                                            "resolution-", "image-description"};
    return field != "exif-ifd0-Orientation" &&
           std::any_of(beginnings.begin(), beginnings.end(), [&](auto start) { return field.rfind(start, 0) == 0; });
}

void copyFields(VipsImage* from, VipsImage* to)
{
    const VipsImageMapFn copy = [](VipsImage*, const char* field, GValue* value, void* target) -> void* {
        if (stays(field))
            vips_image_set(static_cast<VipsImage*>(target), field, value);
        return nullptr;
    };
    vips_image_map(from, copy, to);
    to->Xres = from->Xres;
    to->Yres = from->Yres;
}

std::string blobOf(VipsImage* image, const char* field)
{
    const void* bytes = nullptr;
    size_t size = 0;
    if (vips_image_get_typeof(image, field) == 0 || vips_image_get_blob(image, field, &bytes, &size) != 0)
        return {};
    return {static_cast<const char*>(bytes), size};
}

/// XMP may repeat the orientation, and a viewer would turn the picture again.
void setXmpUpright(VipsImage* image)
{
    std::string xmp = blobOf(image, VIPS_META_XMP_NAME);
    constexpr std::string_view name = "tiff:Orientation";
    const size_t found = xmp.find(name);
    const size_t digit = found == std::string::npos ? found : xmp.find_first_not_of("=\"'> ", found + name.size());
    if (digit == std::string::npos || xmp[digit] < '2' || xmp[digit] > '8')
        return;
    xmp[digit] = '1';
    vips_image_set_blob_copy(image, VIPS_META_XMP_NAME, xmp.data(), xmp.size());
}

} // namespace

Metadata::Metadata(VipsImage* loaded) : fields_(adopt(vips_image_new()))
{
    copyFields(loaded, fields_.get());
    setXmpUpright(fields_.get());
    if (Orientation::fromExif(vips_image_get_orientation(loaded)).transposes)
        std::swap(fields_->Xres, fields_->Yres);

    // Viewers ignore a profile that is broken, or is for other channels.
    const std::string profile = blobOf(loaded, profileField);
    constexpr size_t spaceOffset = 16;
    if (profile.size() < spaceOffset || profile.compare(spaceOffset, 3, "RGB") != 0 ||
        !vips_icc_is_compatible_profile(loaded, profile.data(), profile.size()))
        vips_image_remove(fields_.get(), profileField);
}

bool Metadata::has(const char* field) const
{
    return fields_ && vips_image_get_typeof(fields_.get(), field) != 0;
}

Metadata Metadata::withoutProfile() const
{
    if (!hasProfile())
        return *this;
    Metadata rest;
    rest.fields_ = adopt(vips_image_new());
    addTo(rest.fields_.get());
    vips_image_remove(rest.fields_.get(), profileField);
    return rest;
}

Mat Metadata::inSrgb(const Mat& picture) const
{
    if (!hasProfile() || picture.channels() == 1)
        return picture;
    const std::vector<int> colours = {0, 0, 1, 1, 2, 2};
    Mat result = withDepth(picture, picture.depth() == CV_8U ? CV_8U : CV_16U).clone();
    Mat bgr(result.size(), CV_MAKETYPE(result.depth(), 3));
    mixChannels(result, bgr, colours);
    const Image image = toImage(bgr);
    addTo(image.get());
    bgr = toMat(through(vips_icc_transform, image, "srgb", "embedded", TRUE, "depth", bgr.depth() == CV_8U ? 8 : 16));
    mixChannels(bgr, result, colours);
    return result;
}

void Metadata::addTo(VipsImage* image) const
{
    if (fields_)
        copyFields(fields_.get(), image);
    if (hasExif())
        vips_image_set_int(image, VIPS_META_ORIENTATION, 1);
}

void Metadata::renewExif(VipsImage* image)
{
    if (vips_image_get_typeof(image, VIPS_META_EXIF_NAME) == 0)
        return;
    // Its writer of JPEG does, so the EXIF takes a trip on a black picture.
    constexpr int longestSide = 65500;
    VipsImage *black = nullptr, *loaded = nullptr;
    vips_black(&black, std::min(image->Xsize, longestSide), std::min(image->Ysize, longestSide), nullptr);
    const Image carrier = through(vips_copy, adopt(black));
    copyFields(image, carrier.get());
    vips_image_remove(carrier.get(), profileField);
    vips_image_set_int(carrier.get(), VIPS_META_ORIENTATION, 1);
    void* jpeg = nullptr;
    size_t size = 0;
    if (vips_jpegsave_buffer(carrier.get(), &jpeg, &size, nullptr) == 0)
        vips_jpegload_buffer(jpeg, size, &loaded, nullptr);
    const std::unique_ptr<void, void (*)(void*)> owner(jpeg, g_free);
    const std::string exif = blobOf(adopt(loaded).get(), VIPS_META_EXIF_NAME);
    vips_image_remove(image, VIPS_META_EXIF_NAME);
    if (!exif.empty())
        vips_image_set_blob_copy(image, VIPS_META_EXIF_NAME, exif.data(), exif.size());
}

} // namespace cv::oclnet::media
