// Tensors as the public API takes them, for the tests of Net and Layer.
#pragma once

#include "net/arrays.hpp"
#include "runtime/counters.hpp"
#include "support/arrays.hpp"

#include <opencv2/oclnet.hpp>

namespace cv::oclnet::test {

inline Mat randomMat(const std::vector<int>& shape, int seed, int type = CV_32F, double low = -1, double high = 1)
{
    Mat values(shape, type);
    RNG(seed).fill(values, RNG::UNIFORM, low, high);
    return values;
}

inline Array arrayOf(InputArray tensor)
{
    return net::toTensor(tensor, "tensor");
}

inline UMat onDevice(const Mat& array)
{
    UMat copy;
    array.copyTo(copy);
    return copy;
}

inline testing::AssertionResult near(InputArray actual, const Array& expected, double tolerance = 1e-5)
{
    return matches(net::toTensor(actual, "actual"), expected, {tolerance});
}

inline testing::AssertionResult near(InputArray actual, const Mat& expected, double tolerance = 1e-5)
{
    return near(actual, arrayOf(expected), tolerance);
}

/// What `body` asks of OpenCL.
template <class Body>
runtime::Counters costOf(const Body& body)
{
    const runtime::Counters before = runtime::counters();
    body();
    return runtime::counters() - before;
}

} // namespace cv::oclnet::test
