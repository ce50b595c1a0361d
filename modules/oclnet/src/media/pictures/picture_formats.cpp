#include "media/pictures/picture_formats.hpp"

#include "base/error.hpp"
#include "media/output_file.hpp"
#include "media/pictures/plain_formats.hpp"
#include "media/pictures/vips.hpp"
#include "media/pixels.hpp"

namespace cv::oclnet::media {
namespace {

using F = PictureFormat;
constexpr int anySide = 1000000; // libpng's limit, which will do for the rest

constexpr PictureFormat formats[] = {
    {"PNG", ".png ", F::Grey | F::Alpha | F::Words | F::Profile | F::Exif, anySide, ".png[compression=3,filter=sub]"},
    {"JPEG", ".jpg .jpeg .jpe .jfif ", F::Grey | F::Profile | F::Exif | F::Quality, 65500, ".jpg[Q=95]"},
    {"WebP", ".webp ", F::Alpha | F::Profile | F::Exif | F::Quality, 16383, ".webp[lossless]"},
    {"TIFF", ".tif .tiff ", F::Grey | F::Alpha | F::Words | F::Floats | F::Profile, anySide, ".tif[compression=lzw]"},
    {"AVIF", ".avif ", F::Alpha | F::Words | F::Profile | F::Exif | F::Quality, 16384, ".avif[Q=90]"},
    {"HEIF", ".heic .heif ", F::Alpha | F::Words | F::Profile | F::Exif | F::Quality, 16384, ".heic[Q=90]"},
    {"JPEG XL", ".jxl ", F::Grey | F::Alpha | F::Words | F::Quality, anySide, ".jxl[lossless]"},
    {"JPEG 2000", ".jp2 ", F::Grey | F::Alpha | F::Words | F::Quality, anySide, ".jp2[lossless]"},
    {"GIF", ".gif ", F::Alpha, 65535, ".gif"},
    {"Radiance", ".hdr .pic ", F::OnlyFloats, anySide, ".hdr"},
    {"PFM", ".pfm ", F::Grey | F::OnlyFloats, anySide, ".pfm[strip]"},
    {"OpenEXR", ".exr ", F::Alpha | F::OnlyFloats, anySide, nullptr, AV_CODEC_ID_EXR},
    {"BMP", ".bmp .dib ", F::Grey, anySide, nullptr, AV_CODEC_ID_BMP},
    {"PBM", ".pbm ", F::OnlyGrey, anySide, nullptr, AV_CODEC_ID_PBM},
    {"PGM", ".pgm ", F::OnlyGrey | F::Words, anySide, nullptr, AV_CODEC_ID_PGM},
    {"PPM", ".ppm .pnm .pxm ", F::Words, anySide, nullptr, AV_CODEC_ID_PPM},
    {"PAM", ".pam ", F::Grey | F::Alpha | F::Words, anySide, nullptr, AV_CODEC_ID_PAM},
    {"Sun raster", ".sr .ras ", F::Grey, anySide, nullptr, AV_CODEC_ID_SUNRAST}};

int depthIn(const PictureFormat& format, int depth)
{
    if (format.has(F::OnlyFloats) || (depth == CV_32F && format.has(F::Floats)))
        return CV_32F;
    return depth != CV_8U && format.has(F::Words) ? CV_16U : CV_8U;
}

int channelsIn(const PictureFormat& format, int channels)
{
    if (format.has(F::OnlyGrey) || (channels == 1 && format.has(F::Grey)))
        return 1;
    return channels == 4 && format.has(F::Alpha) ? 4 : 3;
}

/// libpng 1.6.39 writes the chunk before the pixels and again after them, and then warns of that in each reader.
void removeRepeatedExif(std::string& png)
{
    constexpr size_t lengthBytes = 4, endChunkBytes = 12;
    const size_t first = png.find("eXIf"), last = png.rfind("eXIf");
    if (first == last)
        return;
    const size_t length = png.size() - endChunkBytes - (last - lengthBytes);
    if (png.compare(first - lengthBytes, length, png, last - lengthBytes, length) == 0)
        png.erase(last - lengthBytes, length);
}

} // namespace

void PictureFormat::checkSize(Size size) const
{
    if (std::max(size.width, size.height) > longestSide)
        fail("the picture would be ", size.width, "x", size.height, ", and a side of a ", name, " has at most ",
             longestSide, " pixels", longestSide < anySide ? "; write a .png" : "");
    // FFmpeg counts a picture's bytes in an int, at 8 for a pixel, with a margin.
    constexpr double mostPlainPixels = INT_MAX / 8., margin = 128;
    if (!saver && (size.width + margin) * (size.height + margin) >= mostPlainPixels)
        fail("the picture would be ", size.width, "x", size.height, ", which is too large for ", name,
             "; write a .png");
}

std::string PictureFormat::encode(const Mat& picture, const Metadata& metadata, int quality) const
{
    checkSize(picture.size());
    const int channels = channelsIn(*this, picture.channels());
    const bool keepsProfile = has(Profile) && channels > 1;
    const Mat stored = withDepth(withChannels(keepsProfile ? picture : metadata.inSrgb(picture), channels),
                                 depthIn(*this, picture.depth()));
    if (!saver)
        return encodePlain(plainCodec, stored);

    startVips();
    std::string options = saver;
    Image image = toImage(stored);
    if (options.rfind(".pfm", 0) == 0 && turnsPfmOver())
        image = through(vips_flip, image, VIPS_DIRECTION_VERTICAL);
    (keepsProfile ? metadata : metadata.withoutProfile()).addTo(image.get());
    if (options.rfind(".png", 0) == 0)
        Metadata::renewExif(image.get());
    if (quality > 0 && has(Quality))
        options = text(options.substr(0, options.find('[')), "[Q=", quality, "]");
    void* bytes = nullptr;
    size_t size = 0;
    if (vips_image_write_to_buffer(image.get(), options.c_str(), &bytes, &size, nullptr) != 0)
        fail("libvips cannot write this as ", name, " (", takeVipsError(), ")");
    const std::unique_ptr<void, void (*)(void*)> owner(bytes, g_free);
    std::string file(static_cast<const char*>(bytes), size);
    if (options.rfind(".png", 0) == 0 && metadata.hasExif())
        removeRepeatedExif(file);
    return file;
}

const PictureFormat* findPictureFormat(const std::filesystem::path& path)
{
    for (const PictureFormat& format : formats)
        if (path.has_extension() && format.extensions.find(extensionOf(path) + " ") != std::string_view::npos)
            return &format;
    return nullptr;
}

} // namespace cv::oclnet::media
