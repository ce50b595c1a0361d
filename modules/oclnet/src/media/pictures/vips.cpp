#include "media/pictures/vips.hpp"

#include "base/error.hpp"

#include <mutex>
#include <opencv2/imgproc.hpp>

namespace cv::oclnet::media {
namespace {

/// An image on the memory of a continuous Mat, which it keeps alive.
Image imageOn(const Mat& pixels)
{
    const VipsBandFormat format = pixels.depth() == CV_8U    ? VIPS_FORMAT_UCHAR
                                  : pixels.depth() == CV_16U ? VIPS_FORMAT_USHORT
                                                             : VIPS_FORMAT_FLOAT;
    Image image = adopt(vips_image_new_from_memory(pixels.data, pixels.total() * pixels.elemSize(), pixels.cols,
                                                   pixels.rows, pixels.channels(), format));
    g_object_set_data_full(G_OBJECT(image.get()), "oclnet-pixels", new Mat(pixels),
                           [](void* kept) { delete static_cast<Mat*>(kept); });
    return image;
}

/// Row by row, since OpenCV would copy the whole picture first.
void swapRedAndBlue(Mat& pixels)
{
    Mat row;
    for (int y = 0; y < pixels.rows && pixels.channels() >= 3; ++y)
    {
        cvtColor(pixels.row(y), row, pixels.channels() == 3 ? COLOR_RGB2BGR : COLOR_RGBA2BGRA);
        row.copyTo(pixels.row(y));
    }
}

/// On this thread. libvips's own threads now and then lose an error in the last rows, which are then left as they were.
void readRows(const Image& image, Mat& pixels)
{
    constexpr int rowsAtOnce = 16;
    const std::unique_ptr<VipsRegion, void (*)(void*)> region(vips_region_new(image.get()), g_object_unref);
    for (int top = 0; top < pixels.rows; top += rowsAtOnce)
    {
        const VipsRect rows = {0, top, pixels.cols, std::min(rowsAtOnce, pixels.rows - top)};
        if (!region || vips_region_prepare(region.get(), &rows) != 0)
            fail(takeVipsError());
        Mat(rows.height, rows.width, pixels.type(), VIPS_REGION_ADDR(region.get(), 0, top),
            VIPS_REGION_LSKIP(region.get()))
            .copyTo(pixels.rowRange(top, top + rows.height));
    }
}

} // namespace

void startVips()
{
    static std::once_flag once;
    std::call_once(once, [] {
        g_log_set_handler(
            "VIPS", G_LOG_LEVEL_WARNING, [](const char*, GLogLevelFlags, const char*, void*) {}, nullptr);
        if (VIPS_INIT("oclnet") != 0)
            fail("libvips does not start: ", takeVipsError());
        vips_cache_set_max(0); // it would keep pictures and their files
    });
}

Image adopt(VipsImage* image)
{
    if (!image)
        fail(takeVipsError());
    return {image, g_object_unref};
}

std::string takeVipsError()
{
    const std::unique_ptr<char, void (*)(void*)> lines(vips_error_buffer_copy(), g_free);
    const std::string_view all = lines.get();
    return all.empty() ? "libvips gives no reason" : std::string(all.substr(0, all.find('\n')));
}

Mat toMat(const Image& image)
{
    const int depth = image->BandFmt == VIPS_FORMAT_UCHAR    ? CV_8U
                      : image->BandFmt == VIPS_FORMAT_USHORT ? CV_16U
                                                             : CV_32F;
    Mat pixels(image->Ysize, image->Xsize, CV_MAKETYPE(depth, image->Bands));
    readRows(image, pixels);
    swapRedAndBlue(pixels);
    if (pixels.channels() != 2)
        return pixels;
    Mat bgra(pixels.size(), CV_MAKETYPE(depth, 4));
    mixChannels(pixels, bgra, {0, 0, 0, 1, 0, 2, 1, 3});
    return bgra;
}

Image toImage(const Mat& picture)
{
    Mat pixels = picture.clone();
    swapRedAndBlue(pixels);
    const bool isGrey = pixels.channels() == 1;
    Image image = imageOn(pixels);
    if (pixels.depth() == CV_16U)
        image->Type = isGrey ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_RGB16;
    else if (isGrey)
        image->Type = VIPS_INTERPRETATION_B_W;
    else
        image->Type = pixels.depth() == CV_8U ? VIPS_INTERPRETATION_sRGB : VIPS_INTERPRETATION_scRGB;
    return image;
}

bool turnsPfmOver()
{
    static const bool turns = [] {
        constexpr std::string_view blackUnderWhite("Pf\n1 2\n-1\n\0\0\0\0\0\0\x80\x3f", 18);
        const std::shared_ptr<VipsSource> source(
            vips_source_new_from_memory(blackUnderWhite.data(), blackUnderWhite.size()), g_object_unref);
        VipsImage* image = nullptr;
        vips_call("ppmload_source", source.get(), &image, nullptr);
        return toMat(adopt(image)).at<float>(0) == 0;
    }();
    return turns;
}

} // namespace cv::oclnet::media
