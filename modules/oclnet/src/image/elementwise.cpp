// setTo, copyMasked and convertTo: their arguments, and where they run.
#include "image/elementwise.hpp"

#include "base/error.hpp"
#include "base/two_axes.hpp"
#include "image/arrays.hpp"
#include "image/traits.hpp"

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet {
namespace image {
namespace {

void checkDepth(int depth, const char* name)
{
    if (depth < CV_8U || depth > CV_16F)
        fail(name, ": expected a depth from CV_8U to CV_64F, or CV_16F, not ", depthText(depth));
}

void checkArray(const _InputArray& array, const char* name)
{
    if (isVectorOfArrays(array))
        fail(name, ": expected one array, not a vector of them");
    if (array.channels() > 4)
        fail(name, ": expected 1 to 4 channels, not ", array.channels());
    checkDepth(array.depth(), name);
}

/// Whether its values are bytes, of which any but 0 selects.
bool holdsFlags(const _InputArray& mask)
{
#ifdef CV_Bool
    return mask.depth() == CV_8U || mask.depth() == CV_Bool;
#else
    return mask.depth() == CV_8U;
#endif
}

void checkMask(const _InputArray& mask, const _InputArray& array)
{
    if (mask.empty())
        return;
    if (!holdsFlags(mask) || (mask.channels() != 1 && mask.channels() != array.channels()))
        fail("mask: expected CV_8UC1", array.channels() > 1 ? " or " + typeToString(CV_8UC(array.channels())) : "",
             ", not ", typeToString(mask.type()));
    if (!mask.sameSize(array))
        fail("mask: expected the size ", sizeText(array), ", not ", sizeText(mask));
}

/// The bytes of one element.
struct alignas(double) Pixel : std::array<uchar, 4 * sizeof(double)>
{
};

Pixel pixelOf(const _InputArray& value, int type)
{
    const int channels = CV_MAT_CN(type),
              count = value.empty() ? 0 : static_cast<int>(value.total()) * value.channels();
    if (value.dims() > 2 || (count != 1 && count != channels && count != 4))
        fail("value: expected one number, one for each of ", channels, " channels, or a Scalar, not ", count,
             " numbers");
    const Mat given = arrayOf<Mat>(value);
    double numbers[4] = {};
    given.convertTo(Mat(given.size(), CV_64FC(given.channels()), numbers), CV_64F);
    if (count == 1)
        std::fill_n(numbers + 1, 3, numbers[0]);
    Pixel pixel{};
    storeRounded(numbers, channels, CV_MAT_DEPTH(type), pixel.data());
    return pixel;
}

/// `input`, or a copy of it if writing `target` would change what is still to be read.
Mat safeFrom(const Mat& target, const Mat& input)
{
    return overlap(input, target) && !(input.data == target.data && sameLayout(input, target)) ? input.clone() : input;
}

/// `source` is `src` as arrayOf() gives it, which may have more axes.
template <class Array>
Array createLike(const _InputArray& src, const Array& source, const _OutputArray& dst, int depth)
{
    const int type = CV_MAKETYPE(depth, source.channels());
    return lacksAxes(src) ? create<Array>(dst, src.dims(), &source.cols, type)
                          : create<Array>(dst, source.dims, source.size.p, type);
}

} // namespace

bool needsDoubles(int sourceDepth, int targetDepth, const Scaling& scaling)
{
    if (!scaling.changesValues())
        return sourceDepth != targetDepth && (sourceDepth == CV_64F || targetDepth == CV_64F);
    const auto fitsFloat = [](double number) { return number == 0 || std::isnormal(static_cast<float>(number)); };
    // A product that cancels a larger `beta` has lost the digits that a 16-bit result needs.
    constexpr double largestBeta = 1 << 20;
    return sourceDepth == CV_64F || targetDepth == CV_64F || targetDepth == CV_32S ||
           (sourceDepth == CV_32S && scaling.beta != 0) || !fitsFloat(scaling.alpha) || !fitsFloat(scaling.beta) ||
           std::abs(scaling.beta) > largestBeta;
}

} // namespace image

void setTo(InputOutputArray dst, InputArray value, InputArray mask)
{
    using namespace image;
    if (dst.empty())
        return;
    checkArray(dst, "dst");
    checkMask(mask, dst);
    Pixel pixel = pixelOf(value, dst.type());
    if (const auto device = deviceFor(dst))
        return fillElements(*device, arrayOf<UMat>(dst), pixel.data(), inputOn(*device, mask, "mask"));
    Mat target = withTwoAxes(dst.getMat());
    target.setTo(Mat(target.channels(), 1, target.depth(), pixel.data()), safeFrom(target, arrayOf<Mat>(mask)));
}

void copyMasked(InputArray src, InputOutputArray dst, InputArray mask)
{
    using namespace image;
    if (src.empty())
        return;
    checkArray(src, "src");
    checkMask(mask, src);
    const bool fresh = dst.empty();
    if (!fresh && (dst.type() != src.type() || !dst.sameSize(src)))
        fail("dst: expected ", sizeText(src), " of ", typeToString(src.type()), " like src, or an empty array, not ",
             sizeText(dst), " of ", typeToString(dst.type()));

    if (const auto device = deviceFor(dst))
    {
        const UMat source = inputOn(*device, src, "src"), flags = inputOn(*device, mask, "mask");
        const UMat target = createLike(src, source, dst, source.depth());
        if (fresh && !flags.empty())
            fillElements(*device, target, Pixel().data(), UMat());
        return copyElements(*device, source, target, flags);
    }
    const Mat source = arrayOf<Mat>(src), flags = arrayOf<Mat>(mask);
    Mat target = createLike(src, source, dst, source.depth());
    if (fresh && !flags.empty())
        target = Scalar();
    safeFrom(target, source).copyTo(target, safeFrom(target, flags));
}

void convertTo(InputArray src, OutputArray dst, int ddepth, double alpha, double beta)
{
    using namespace image;
    if (src.empty())
        return;
    checkArray(src, "src");
    // Like Mat::convertTo, take a whole type for its depth, and let a Mat_<T> say its own.
    const int depth = ddepth == -1                                    ? (dst.fixedType() ? dst : src).depth()
                      : ddepth == CV_MAKETYPE(ddepth, src.channels()) ? CV_MAT_DEPTH(ddepth)
                                                                      : ddepth;
    checkDepth(depth, "ddepth");
    const Scaling scaling{alpha, beta};

    if (const auto device = deviceFor(dst))
    {
        if (needsDoubles(src.depth(), depth, scaling) && !traitsOf(device->facts()).hasDoubles)
            fail("ddepth: converting ", depthText(src.depth()), " to ", depthText(depth), " with alpha ", alpha,
                 " and beta ", beta, " needs doubles, which ", device->facts().name, " lacks; convert into a Mat");
        const UMat source = inputOn(*device, src, "src");
        return convertElements(*device, source, createLike(src, source, dst, depth), scaling);
    }
    const auto owners = ownersOf(src);
    const Mat source = arrayOf<Mat>(src), target = createLike(src, source, dst, depth);
    convertElements(safeFrom(target, source), target, scaling);
}

} // namespace cv::oclnet
