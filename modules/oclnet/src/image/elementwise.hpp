// Fills, copies and conversions. The arrays of a call have one shape and are not empty.
#pragma once

#include "runtime/device.hpp"

namespace cv::oclnet::image {

/// target = source * alpha + beta
struct Scaling
{
    double alpha = 1, beta = 0;

    bool changesValues() const { return alpha != 1 || beta != 0; }
    /// `beta`, but -0 for none: adding +0 would take the sign from a zero.
    double addend() const { return beta == 0 ? -0. : beta; }
};

/// Whether floats would get a conversion between these depths wrong.
bool needsDoubles(int sourceDepth, int targetDepth, const Scaling& scaling);

/// `pixel` is the bytes of one element. An empty mask selects everything. Inputs may overlap the target.
void fillElements(runtime::Device& device, const UMat& target, const uchar* pixel, const UMat& mask);
void copyElements(runtime::Device& device, const UMat& source, const UMat& target, const UMat& mask);
void convertElements(runtime::Device& device, const UMat& source, const UMat& target, const Scaling& scaling);

/// The source does not overlap the target, or is the same elements.
void convertElements(const Mat& source, const Mat& target, const Scaling& scaling);

/// Writes `count` values in `depth`, rounded as convertTo documents. It spoils `values`. CV_32S needs doubles.
void storeRounded(float* values, int count, int depth, uchar* target);
void storeRounded(double* values, int count, int depth, uchar* target);

/// Whether two arrays of one shape put each element in the same bytes, so that a call can work in place.
template <class Array>
bool sameLayout(const Array& a, const Array& b)
{
    return std::equal(a.step.p, a.step.p + a.dims, b.step.p);
}

} // namespace cv::oclnet::image
