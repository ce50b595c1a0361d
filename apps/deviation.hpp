#pragma once

#include <opencv2/core.hpp>

namespace cv::oclnet::app {

/// How far a tensor is from its reference.
struct Deviation
{
    double difference = 0; ///< the largest; infinite if a value that is not finite differs
    double range = 0;      ///< the largest finite magnitude of the reference

    /// The difference as a part of the range, which counts as at least `leastRange`.
    double relative(double leastRange) const { return difference / std::max(range, leastRange); }
};

/// Both are continuous, of one shape, and CV_32F or CV_32S. A NaN equals a NaN.
Deviation deviation(const Mat& result, const Mat& reference);

} // namespace cv::oclnet::app
