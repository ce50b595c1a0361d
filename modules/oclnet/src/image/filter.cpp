// sepFilter and gaussianBlur: their arguments, and where they run.
#include "image/filter.hpp"

#include "base/error.hpp"
#include "base/two_axes.hpp"
#include "image/arrays.hpp"

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet {
namespace image {
namespace {

constexpr int maxTaps = 4096;
/// Keeps twice a side, and a row of floats in bytes, within 32 bits.
constexpr int maxSide = 1 << 26;

std::vector<float> weightsOf(const _InputArray& kernel, const char* name)
{
    if (kernel.empty())
        return {1};
    if (kernel.dims() > 2 || kernel.channels() != 1 || (kernel.rows() != 1 && kernel.cols() != 1) ||
        kernel.total() > maxTaps)
        fail(name, ": expected a row or column of 1 to ", maxTaps, " taps with one channel, not ", sizeText(kernel),
             " of ", typeToString(kernel.type()));
    const Mat taps = arrayOf<Mat>(kernel);
    std::vector<float> weights(taps.total());
    taps.convertTo(Mat(taps.size(), CV_32F, weights.data()), CV_32F);
    return weights;
}

int anchorOf(int anchor, const _InputArray& kernel, const char* name)
{
    const int taps = static_cast<int>(kernel.total());
    if (taps == 0 || anchor == -1)
        return taps / 2;
    if (anchor < 0 || anchor >= taps)
        fail(name, ": expected -1 or a tap from 0 to ", taps - 1, ", not ", anchor);
    return anchor;
}

int borderOf(int borderType)
{
    const int border = borderType & ~BORDER_ISOLATED;
    if (border < BORDER_CONSTANT || border > BORDER_REFLECT_101)
        fail("borderType: expected BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT, BORDER_WRAP or "
             "BORDER_REFLECT_101, not ",
             borderType);
    return border;
}

void checkImage(const _InputArray& src)
{
    if (src.empty())
        fail("src: is empty");
    requireTwoAxes(src, "src");
    if (src.dims() > 2 || src.channels() > 4)
        fail("src: expected an image with 1 to 4 channels, not ", sizeText(src), " of ", typeToString(src.type()));
    requirePixelDepth(src.depth(), "src");
}

/// Widens a ROI to all that may be read, and moves `start` along.
template <class Array>
Array readable(Array image, int borderType, Point& start)
{
    if (image.isSubmatrix() && !(borderType & BORDER_ISOLATED))
    {
        Size whole;
        Point corner;
        image.locateROI(whole, corner);
        image.adjustROI(corner.y, whole.height - corner.y - image.rows, corner.x, whole.width - corner.x - image.cols);
        start += corner;
    }
    if (image.cols > maxSide || image.rows > maxSide)
        fail("src: expected sides of at most ", maxSide, " pixels, not ", sizeText(image));
    return image;
}

Mat gaussianKernel(int taps, double sigma, int depth, const char* name)
{
    if (!std::isfinite(sigma) || taps < 0 || (taps == 0 && sigma <= 0))
        fail("ksize, ", name, ": expected a positive size or a positive sigma, not ", taps, " and ", sigma);
    const double wanted = taps ? taps : std::round(sigma * (depth == CV_8U ? 6 : 8) + 1);
    if (wanted > (taps ? maxTaps : maxTaps - 1))
        fail("ksize, ", name, ": expected at most ", maxTaps, " taps, not ", wanted);
    // OpenCV works the taps out in software floats, which takes longer than a GPU needs for the whole image.
    thread_local std::map<std::pair<int, double>, Mat> recent;
    if (recent.size() > 16)
        recent.clear();
    taps = taps ? taps : cvRound(sigma * (depth == CV_8U ? 6 : 8) + 1) | 1;
    Mat& kernel = recent[{taps, sigma}];
    if (kernel.empty())
        kernel = getGaussianKernel(taps, sigma, CV_32F);
    return kernel;
}

} // namespace
} // namespace image

void sepFilter(InputArray src, OutputArray dst, int ddepth, InputArray kernelX, InputArray kernelY, Point anchor,
               double delta, int borderType)
{
    using namespace image;
    checkImage(src);
    const int depth = ddepth == -1 ? src.depth() : ddepth, type = CV_MAKETYPE(depth, src.channels());
    requirePixelDepth(depth, "ddepth");
    if (kernelX.empty() && kernelY.empty())
        fail("kernelX, kernelY: expected taps in at least one");
    SeparableFilter filter;
    filter.weightsX = weightsOf(kernelX, "kernelX");
    filter.weightsY = weightsOf(kernelY, "kernelY");
    filter.start = -Point(anchorOf(anchor.x, kernelX, "anchor.x"), anchorOf(anchor.y, kernelY, "anchor.y"));
    filter.delta = static_cast<float>(delta);
    filter.border = borderOf(borderType);

    if (const auto device = deviceFor(dst))
    {
        const UMat source = src.isUMat() ? readable(inputOn(*device, src, "src"), borderType, filter.start)
                                         : arrayOf<UMat>(readable(arrayOf<Mat>(src), borderType, filter.start));
        applyFilter(*device, filter, source, create<UMat>(dst, src.size(), type));
    }
    else
    {
        const auto owners = ownersOf(src);
        const Mat source = src.isUMat() ? arrayOf<Mat>(readable(src.getUMat(), borderType, filter.start))
                                        : readable(arrayOf<Mat>(src), borderType, filter.start);
        applyFilter(filter, source, create<Mat>(dst, src.size(), type));
    }
}

void gaussianBlur(InputArray src, OutputArray dst, Size ksize, double sigmaX, double sigmaY, int borderType)
{
    image::checkImage(src);
    const Mat kernelX = image::gaussianKernel(ksize.width, sigmaX, src.depth(), "sigmaX");
    const Mat kernelY = image::gaussianKernel(ksize.height, sigmaY <= 0 ? sigmaX : sigmaY, src.depth(), "sigmaY");
    sepFilter(src, dst, -1, kernelX, kernelY, Point(-1, -1), 0, borderType);
}

} // namespace cv::oclnet
