#include "media/pictures/picture_file.hpp"

#include "base/error.hpp"
#include "media/pictures/plain_formats.hpp"
#include "media/pictures/vips.hpp"
#include "media/pixels.hpp"

#include <utility>

namespace cv::oclnet::media {
namespace {

constexpr size_t none = std::string_view::npos;

/// The name of the demuxer that FFmpeg would take.
std::string_view probe(std::string_view head)
{
    std::vector<unsigned char> padded(head.begin(), head.end());
    padded.resize(head.size() + AVPROBE_PADDING_SIZE);
    const AVProbeData data{"", padded.data(), static_cast<int>(head.size()), nullptr};
    const AVInputFormat* format = av_probe_input_format(&data, 1);
    return format ? format->name : "";
}

/// Where the first picture ends, if something follows it.
size_t endOfFirstPicture(AVCodecID codec, std::string_view bytes)
{
    std::vector<uint8_t> padded(bytes.begin(), bytes.end());
    padded.resize(bytes.size() + AV_INPUT_BUFFER_PADDING_SIZE);
    const Av<AVCodecParserContext> parser(av_parser_init(codec));
    const Av<AVCodecContext> context = own(avcodec_alloc_context3(nullptr));
    context->codec_id = codec;
    uint8_t* first = nullptr;
    int size = 0;
    if (parser)
        av_parser_parse2(parser.get(), context.get(), &first, &size, padded.data(), static_cast<int>(bytes.size()), 0,
                         0, 0);
    return size > 0 && static_cast<size_t>(size) < bytes.size() ? size : none;
}

/// Whether a PNG's chunk for animations, which comes before its pixels, counts more than one frame.
bool isAnimatedPng(std::string_view head)
{
    const size_t chunk = head.substr(0, head.find("IDAT")).find("acTL");
    return chunk != none && head.substr(chunk + 4, 4) > std::string_view("\0\0\0\1", 4);
}

Size sizeOf(const Image& image)
{
    return {image->Xsize, image->Ysize};
}

Orientation orientationOf(const Image& image)
{
    return Orientation::fromExif(vips_image_get_orientation(image.get()));
}

bool hasGreyProfile(const Image& image)
{
    const void* profile = nullptr;
    size_t size = 0;
    return image->Bands <= 2 && image->BandFmt != VIPS_FORMAT_FLOAT &&
           vips_image_get_typeof(image.get(), VIPS_META_ICC_NAME) != 0 &&
           vips_image_get_blob(image.get(), VIPS_META_ICC_NAME, &profile, &size) == 0 &&
           vips_icc_is_compatible_profile(image.get(), profile, size);
}

/// As grey or RGB, with or without alpha, in samples that a Mat has. Only an RGB profile is left to apply.
Image inUsualForm(Image image)
{
    if (image->Coding == VIPS_CODING_RAD)
        return through(vips_rad2float, image);
    const int bits = image->BandFmt == VIPS_FORMAT_UCHAR ? 8 : 16;
    if (image->Type == VIPS_INTERPRETATION_CMYK)
        image = through(vips_icc_transform, image, "srgb", "embedded", TRUE, "input_profile", "cmyk", "depth", bits);
    else if (image->Coding == VIPS_CODING_LABQ || image->Type == VIPS_INTERPRETATION_LAB ||
             image->Type == VIPS_INTERPRETATION_LABS || image->Type == VIPS_INTERPRETATION_XYZ)
        image = through(vips_colourspace, image, bits == 8 ? VIPS_INTERPRETATION_sRGB : VIPS_INTERPRETATION_RGB16);
    else if (hasGreyProfile(image))
    {
        const bool hasAlpha = image->Bands == 2;
        image = through(vips_icc_transform, image, "srgb", "embedded", TRUE, "depth", bits);
        image = hasAlpha ? image : through(vips_extract_band, image, 1);
    }
    if (image->BandFmt == VIPS_FORMAT_DOUBLE)
        image = through(vips_cast, image, VIPS_FORMAT_FLOAT);
    return image;
}

void checkSamples(const Image& image)
{
    const VipsBandFormat format = image->BandFmt;
    if (format != VIPS_FORMAT_UCHAR && format != VIPS_FORMAT_USHORT && format != VIPS_FORMAT_FLOAT)
        fail("has samples of the type ", vips_enum_nick(VIPS_TYPE_BAND_FORMAT, format),
             ", which has no white; save it with 8 bits, 16 unsigned bits or floats");
    if (image->Bands > 4)
        fail("has ", image->Bands, " channels; save it as grey, RGB or RGBA");
}

/// Runs `read`, and words its failure as the picture's.
template <class Read>
auto asDamage(const Read& read)
{
    try
    {
        return read();
    }
    catch (const Exception& error)
    {
        if (error.code == Error::StsNoMem)
            throw;
        fail("is a damaged picture, or cut short (", error.err, ")");
    }
}

/// libjpeg only warns of missing pixels, as it does of the harmless oddities that many cameras write.
bool isHarmless(std::string_view warning)
{
    return warning.find("extraneous bytes") != none ||
           (warning.find("Corrupt JPEG") == none && warning.find("remature end") == none);
}

} // namespace

PictureFile::PictureFile(const std::filesystem::path& path, int64 maxPixels) : maxPixels_(maxPixels)
{
    startVips();
    identify(vips_source_new_from_file(path.c_str()));
    // Targa has no signature.
    if (!isPicture() && av_match_ext(path.c_str(), "tga"))
        plainCodec_ = AV_CODEC_ID_TARGA;
}

PictureFile::PictureFile(Bytes bytes, int64 maxPixels) : maxPixels_(maxPixels)
{
    startVips();
    if (bytes.view.empty())
        return;
    VipsBlob* blob = vips_blob_copy(bytes.view.data(), bytes.view.size());
    VipsSource* source = vips_source_new_from_blob(blob);
    vips_area_unref(VIPS_AREA(blob));
    identify(source);
}

void PictureFile::identify(VipsSource* source)
{
    if (!source)
        fail("cannot be read (", takeVipsError(), ")");
    source_.reset(source, g_object_unref);

    static const std::map<std::string_view, AVCodecID> plainCodecs = {
        {"bmp_pipe", AV_CODEC_ID_BMP}, {"pbm_pipe", AV_CODEC_ID_PBM}, {"pgm_pipe", AV_CODEC_ID_PGM},
        {"ppm_pipe", AV_CODEC_ID_PPM}, {"pam_pipe", AV_CODEC_ID_PAM}, {"sunrast_pipe", AV_CODEC_ID_SUNRAST},
        {"exr_pipe", AV_CODEC_ID_EXR}, {"qoi_pipe", AV_CODEC_ID_QOI}, {"sgi_pipe", AV_CODEC_ID_SGI},
        {"dpx_pipe", AV_CODEC_ID_DPX}, {"pcx_pipe", AV_CODEC_ID_PCX}, {"xwd_pipe", AV_CODEC_ID_XWD}};
    constexpr size_t probedBytes = 2048;
    const std::string_view demuxer = probe(head(probedBytes));
    if (const auto plain = plainCodecs.find(demuxer); plain != plainCodecs.end())
        plainCodec_ = plain->second;
    else if (demuxer == "tiff_pipe") // libvips does not know a TIFF whose end is missing
        loader_ = "tiff";
    // libvips's other loaders render documents, or hand any file to ImageMagick.
    for (const char* loader : {"jpeg", "png", "webp", "gif", "heif", "jxl", "jp2k", "rad", "ppm", "tiff"})
        if (!isPicture() && vips_source_rewind(source) == 0 &&
            vips_foreign_is_a_source(text(loader, "load_source").c_str(), source))
            loader_ = loader;
    // FFmpeg does not know a Netpbm header on one line, and libvips does not scale to its largest value.
    if (loader_ == "ppm" && head(2) != "PF" && head(2) != "Pf")
    {
        loader_.clear();
        plainCodec_ = AV_CODEC_ID_PPM;
    }
    vips_error_clear();
}

std::string_view PictureFile::head(size_t most) const
{
    const gint64 length = std::min<gint64>(vips_source_length(source_.get()), most);
    unsigned char* bytes = nullptr;
    const gint64 count = length > 0 ? vips_source_sniff_at_most(source_.get(), &bytes, length) : length;
    if (count < 0)
        fail("cannot be read (", takeVipsError(), ")");
    return {reinterpret_cast<const char*>(bytes), static_cast<size_t>(count)};
}

bool PictureFile::isMovie(bool looksForMore) const
{
    constexpr size_t longestPngHeader = 1 << 20;
    if (loader_ == "png" && isAnimatedPng(head(longestPngHeader)))
        return true;
    if (loader_ != "gif")
        return looksForMore && hasMorePictures();
    VipsImage* image = nullptr;
    const bool isRead = vips_gifload_source(source_.get(), &image, nullptr) == 0;
    vips_error_clear();
    return isRead && vips_image_get_n_pages(adopt(image).get()) > 1;
}

bool PictureFile::hasMorePictures() const
{
    const AVCodecID codec = loader_ == "jpeg" ? AV_CODEC_ID_MJPEG : loader_ == "png" ? AV_CODEC_ID_PNG : plainCodec_;
    if (codec == AV_CODEC_ID_NONE)
        return false;
    constexpr size_t longestTwoFrames = 1 << 26, longestHeader = 1 << 18;
    const std::string_view bytes = head(longestTwoFrames);
    const size_t end = endOfFirstPicture(codec, bytes);
    if (end == none)
        return false;
    const std::string firstHeader(bytes.substr(0, std::min(end, longestHeader)));
    const PictureFile next(Bytes{bytes.substr(end, longestHeader)}, maxPixels_);
    if (next.loader_ != loader_ || next.plainCodec_ != plainCodec_)
        return false;
    if (loader_ != "jpeg")
        return true;

    // Cameras append previews, gain maps and second views to a photo. Those are smaller, or announced as "MPF".
    try
    {
        return firstHeader.find(std::string_view("MPF\0", 4)) == none && sizeOf(next.load(0, 1)) == sizeOf(load(0, 1));
    }
    catch (const Exception&)
    {
        return false;
    }
}

Image PictureFile::load(int page, int count, bool isStrict) const
{
    const VipsFailOn failOn = isStrict ? VIPS_FAIL_ON_WARNING : VIPS_FAIL_ON_ERROR;
    VipsImage* image = nullptr;
    const auto call = [&](auto... options) {
        return vips_call((loader_ + "load_source").c_str(), source_.get(), &image, "access", VIPS_ACCESS_SEQUENTIAL,
                         "fail_on", failOn, options..., nullptr);
    };
    vips_error_clear();
    const int code = pages_ > 1 ? call("page", page, "n", count) : call();
    return adopt(code == 0 ? image : nullptr);
}

PictureEntry PictureFile::readHeader()
{
    if (plainCodec_ != AV_CODEC_ID_NONE)
        return {};
    const Image image = asDamage([&] { return load(0, 1); });
    checkPixelCount(sizeOf(image), maxPixels_);
    pages_ = vips_image_get_n_pages(image.get());

    int* milliseconds = nullptr;
    int count = 0;
    constexpr int shortestDelay = 11; // browsers show a frame with less for a tenth of a second
    if (pages_ > 1 && vips_image_get_typeof(image.get(), "delay") != 0 &&
        vips_image_get_array_int(image.get(), "delay", &milliseconds, &count) == 0 && count == pages_)
        for (int page = 0; page < count; ++page)
            delays_.push_back(milliseconds[page] < shortestDelay ? 0.1 : milliseconds[page] / 1000.);
    return {{}, orientationOf(image).of(sizeOf(image)), pages_};
}

/// To reach one page, a loader passes all those before it. So pages are read in one go where they are alike.
void PictureFile::tryStrip()
{
    try
    {
        strip_ = load(0, -1);
    }
    catch (const Exception&)
    {
        strip_.reset();
    }
}

Image PictureFile::pageImage(int page, bool isStrict) const
{
    if (!strip_)
        return load(page, 1, isStrict);
    const int height = strip_->Ysize / pages_;
    return through(vips_crop, strip_, 0, page * height, strip_->Xsize, height);
}

Mat PictureFile::readPage(int page, Metadata& metadata)
{
    metadata = {};
    if (plainCodec_ != AV_CODEC_ID_NONE)
        return decodePlain(plainCodec_, head(INT_MAX), maxPixels_);
    if (page == 0 && pages_ > 1 && (loader_ == "tiff" || loader_ == "webp"))
        tryStrip();

    for (bool isStrict = loader_ == "jpeg";; isStrict = false)
        try
        {
            const Image stored = asDamage([&] { return pageImage(page, isStrict); });
            checkPixelCount(sizeOf(stored), maxPixels_);
            const Image image = inUsualForm(stored);
            checkSamples(image);
            const Mat pixels = asDamage([&] { return toMat(image); });
            metadata = Metadata(stored.get());
            Mat upright;
            Orientation orientation = orientationOf(stored);
            orientation.mirrorsY = orientation.mirrorsY || (loader_ == "ppm" && turnsPfmOver());
            if (!orientation.isUpright())
                orientation.apply(pixels, upright);
            return upright.empty() ? pixels : upright;
        }
        catch (const Exception& error)
        {
            // The damage in a strip may be that of the next page.
            const bool wasInStrip = std::exchange(strip_, nullptr) != nullptr;
            if (!wasInStrip && (!isStrict || !isHarmless(error.err)))
                throw;
        }
}

} // namespace cv::oclnet::media
