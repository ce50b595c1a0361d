#pragma once

#include <opencv2/core.hpp>

namespace cv::oclnet::app {

/// How large each channel of a reference tensor is, so that a score is not judged by the coordinates beside it.
///
/// The channels may be on axis 1 or on the last, so each position on either has a scale, and a value takes the smaller
/// of its two. An axis whose positions have only a few values each says nothing. No scale is above the tensor's range,
/// or below a thousandth of it.
///
/// All tensors here are continuous, of one shape, and CV_32F or CV_32S.
class Scales
{
public:
    /// From the largest finite magnitudes.
    explicit Scales(const Mat& reference);

    /// A channel that is small because larger terms cancel, or because a ReLU cuts them off, has the rounding errors of
    /// those terms. So its scale is also as large as its change when the computation's inputs are shaken.
    void widen(const Mat& shakenResult, const Mat& reference);

    /// The largest finite magnitude of the reference.
    double range() const { return range_; }

    /// The largest difference as a part of its scale, which counts as at least `leastScale`. Infinite if a value that
    /// is not finite differs; a NaN equals a NaN.
    double errorOf(const Mat& result, const Mat& reference, double leastScale) const;

private:
    template <class Magnitude>
    void include(const Mat& reference, const Magnitude& magnitudeAt);

    float range_ = 0;
    std::vector<float> ofAxis1_, ofLastAxis_;
};

/// The tensor with each value larger or smaller by the part `by`, as the seed has it. The opposite `by` makes the
/// opposite changes. Integers stay as they are.
Mat shaken(const Mat& tensor, float by, int seed);

} // namespace cv::oclnet::app
