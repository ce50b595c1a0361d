#include "reports/deviation.hpp"

#include <cmath>

namespace cv::oclnet::app {
namespace {

/// Fewer values than this may all be small by chance.
constexpr size_t leastValues = 8;
/// A channel far below the others has weights that half holds with few digits.
constexpr float leastPartOfRange = 1.f / 1024;
/// The last axis of a map is usually its columns, and Winograd's method spreads errors to the neighbouring ones.
constexpr float leastPartForColumns = 1.f / 32;

Mat asFloats(const Mat& tensor)
{
    Mat floats = tensor;
    if (tensor.depth() != CV_32F)
        tensor.convertTo(floats, CV_32F);
    return floats;
}

/// A matrix has its channels on the last axis, which is looked at anyway.
int channelsOf(const Mat& tensor)
{
    return tensor.dims > 2 ? tensor.size[1] : 1;
}

int lastSize(const Mat& tensor)
{
    return tensor.size[tensor.dims - 1];
}

/// Calls visit(element, position on axis 1, position on the last axis) for each element.
template <class Visit>
void forEachElement(const Mat& tensor, const Visit& visit)
{
    const size_t length = lastSize(tensor), rows = tensor.total() / length;
    const size_t channels = channelsOf(tensor), rowsAChannel = rows / channels / tensor.size[0];
    for (size_t row = 0; row < rows; ++row)
    {
        const size_t channel = row / rowsAChannel % channels;
        for (size_t column = 0; column < length; ++column)
            visit(row * length + column, channel, column);
    }
}

} // namespace

template <class Magnitude>
void Scales::include(const Mat& reference, const Magnitude& magnitudeAt)
{
    forEachElement(reference, [&](size_t element, size_t channel, size_t column) {
        const float magnitude = magnitudeAt(element);
        if (!std::isfinite(magnitude))
            return;
        ofAxis1_[channel] = std::max(ofAxis1_[channel], magnitude);
        ofLastAxis_[column] = std::max(ofLastAxis_[column], magnitude);
    });
}

Scales::Scales(const Mat& reference) : ofAxis1_(channelsOf(reference)), ofLastAxis_(lastSize(reference))
{
    const Mat values = asFloats(reference);
    include(values, [first = values.ptr<float>()](size_t element) { return std::abs(first[element]); });
    range_ = *std::max_element(ofAxis1_.begin(), ofAxis1_.end());

    const auto raise = [&](std::vector<float>& scales, float leastPart) {
        const float least = reference.total() / scales.size() < leastValues ? range_ : range_ * leastPart;
        for (float& scale : scales)
            scale = std::max(scale, least);
    };
    raise(ofAxis1_, leastPartOfRange);
    raise(ofLastAxis_, reference.dims == 4 ? leastPartForColumns : leastPartOfRange);
}

void Scales::widen(const Mat& shakenResult, const Mat& reference)
{
    const Mat changed = asFloats(shakenResult), values = asFloats(reference);
    include(values, [this, a = changed.ptr<float>(), b = values.ptr<float>()](size_t element) {
        return std::min(std::abs(a[element] - b[element]), range_);
    });
}

double Scales::errorOf(const Mat& result, const Mat& reference, double leastScale) const
{
    const Mat results = asFloats(result), references = asFloats(reference);
    const float *actual = results.ptr<float>(), *expected = references.ptr<float>();
    double worst = 0;
    forEachElement(references, [&](size_t element, size_t channel, size_t column) {
        const double a = actual[element], b = expected[element], difference = std::abs(a - b);
        const double scale = std::max<double>(std::min(ofAxis1_[channel], ofLastAxis_[column]), leastScale);
        if (!std::isfinite(difference) && a != b && !(std::isnan(a) && std::isnan(b)))
            worst = INFINITY;
        else if (difference > worst * scale)
            worst = difference / scale;
    });
    return worst;
}

Mat shaken(const Mat& tensor, float by, int seed)
{
    if (tensor.depth() != CV_32F)
        return tensor;
    Mat result = tensor.clone();
    RNG random(seed + 1);
    std::for_each(result.ptr<float>(), result.ptr<float>() + result.total(),
                  [&](float& value) { value += value * by * (static_cast<float>(random.next() >> 15 & 2) - 1); });
    return result;
}

} // namespace cv::oclnet::app
