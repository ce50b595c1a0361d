// OpenCV's conversions are vectorised, and right for values that fit their target. Here values are made to fit.
#include "base/arithmetic.hpp"
#include "image/elementwise.hpp"

#include <opencv2/core/hal/intrin.hpp>
#include <opencv2/core/utility.hpp>

namespace cv::oclnet::image {
namespace {

/// Replaces each value. Blocks of a fixed length are what compilers vectorise at -O2.
template <class Real, class Function>
void transformValues(Real* values, int count, Function function)
{
    constexpr int block = 16;
    for (; count >= block; count -= block, values += block)
        for (int index = 0; index < block; ++index)
            values[index] = function(values[index]);
    std::transform(values, values + count, values, function);
}

/// A float that rounds to a half as `value` does: an inexact one is given an odd last bit, so it is no tie.
double narrowed(double value)
{
    Cv32suf nearest;
    nearest.f = static_cast<float>(value);
    if (std::isfinite(nearest.f) && nearest.f != value)
        nearest.i = (nearest.i - (std::abs(nearest.f) > std::abs(value))) | 1;
    return nearest.f;
}

/// NaN becomes 0.
template <class Real>
void clampValues(Real* values, int count, Real low, Real high)
{
    int index = 0;
    if constexpr (std::is_same_v<Real, float>)
    {
        for (; index + 4 <= count; index += 4)
        {
            const v_float32x4 given = v_load(values + index),
                              numbers = v_select(v_not_nan(given), given, v_setall_f32(0));
            v_store(values + index, v_min(v_max(numbers, v_setall_f32(low)), v_setall_f32(high)));
        }
    }
    for (; index < count; ++index)
        values[index] = std::isnan(values[index]) ? 0 : std::clamp(values[index], low, high);
}

template <class Real>
void store(Real* values, int count, int depth, uchar* target)
{
    static constexpr double ranges[][2] = {
        {0, UCHAR_MAX}, {SCHAR_MIN, SCHAR_MAX}, {0, USHRT_MAX}, {SHRT_MIN, SHRT_MAX}, {INT_MIN, INT_MAX}};
    if (depth <= CV_32S)
        clampValues<Real>(values, count, ranges[depth][0], ranges[depth][1]);
    if constexpr (std::is_same_v<Real, double>)
    {
        // OpenCV goes from doubles to 16 bits and fewer through floats, which would round twice.
        if (CV_ELEM_SIZE1(depth) <= 2)
            transformValues(values, count, narrowed);
    }
    Mat(1, count, traits::Type<Real>::value, values).convertTo(Mat(1, count, depth, target), depth);
}

/// The address of value number `index`, counting through all channels of all elements.
uchar* valueAt(const Mat& array, size_t index)
{
    uchar* address = array.data + index % array.channels() * array.elemSize1();
    index /= array.channels();
    for (int axis = array.dims - 1; axis >= 0; index /= array.size[axis--])
        address += index % array.size[axis] * array.step[axis];
    return address;
}

template <class Real>
void convertThrough(const Mat& source, const Mat& target, const Scaling& scaling)
{
    constexpr size_t piece = 4096, piecesPerStripe = 16;
    const size_t total = source.total() * source.channels();
    const bool continuous = source.isContinuous() && target.isContinuous();
    const size_t rowLength = continuous ? total : static_cast<size_t>(source.size[source.dims - 1]) * source.channels();
    const Real alpha = scaling.alpha, beta = scaling.addend();

    const auto convertStripes = [&](const Range& stripes) {
        Real values[piece];
        const size_t end = std::min(total, stripes.end * piecesPerStripe * piece);
        for (size_t first = stripes.start * piecesPerStripe * piece; first < end;)
        {
            const int count = static_cast<int>(std::min({piece, end - first, rowLength - first % rowLength}));
            const Mat reals(1, count, traits::Type<Real>::value, values);
            Mat(1, count, source.depth(), valueAt(source, first)).convertTo(reals, reals.depth());
            if (scaling.changesValues())
                transformValues(values, count, [=](Real value) { return value * alpha + beta; });
            store(values, count, target.depth(), valueAt(target, first));
            first += count;
        }
    };
    parallel_for_(Range(0, static_cast<int>(blocksOf(total, piecesPerStripe * piece))), convertStripes);
}

} // namespace

void convertElements(const Mat& source, const Mat& target, const Scaling& scaling)
{
    if (source.depth() == target.depth() && !scaling.changesValues())
        source.copyTo(target);
    else if (target.depth() == CV_32S || needsDoubles(source.depth(), target.depth(), scaling))
        convertThrough<double>(source, target, scaling);
    else
        convertThrough<float>(source, target, scaling);
}

void storeRounded(float* values, int count, int depth, uchar* target)
{
    store(values, count, depth, target);
}

void storeRounded(double* values, int count, int depth, uchar* target)
{
    store(values, count, depth, target);
}

} // namespace cv::oclnet::image
