// Seeded random tensors, right answers in double precision, and the comparison of the two.
#pragma once

#include "graph/tensor.hpp"

#include <functional>
#include <gtest/gtest.h>

namespace cv::oclnet::test {

/// The same numbers for a seed on every platform.
class Random
{
public:
    explicit Random(uint64_t seed) : state_(seed) {}

    /// Both ends included.
    int between(int low, int high);
    float uniform(float low, float high);
    bool oneIn(int count) { return between(1, count) == 1; }
    template <class T>
    T pick(const std::vector<T>& choices)
    {
        return choices[between(0, static_cast<int>(choices.size()) - 1)];
    }

    graph::Tensor floats(const graph::Shape& shape, float low = -1, float high = 1);
    /// Multiples of 1/4 in [-limit, limit]: exact in half precision, and often equal or whole.
    graph::Tensor quarters(const graph::Shape& shape, int limit = 2);
    graph::Tensor ints(const graph::Shape& shape, int low, int high);
    /// Weights (out, ...) that keep the results near the size of the inputs.
    graph::Tensor weights(const graph::Shape& shape);
    /// The tensor with each of `values` in place of one element, taken at random.
    graph::Tensor sprinkled(const graph::Tensor& tensor, const std::vector<float>& values);

private:
    uint64_t next();

    uint64_t state_;
};

using Index = std::vector<int>;

/// Calls `visit` on each index of the shape, in row-major order.
void forEachIndex(const graph::Shape& shape, const std::function<void(const Index&)>& visit);

/// A row-major tensor of doubles.
struct Array
{
    graph::Shape shape;
    std::vector<double> values;

    Array() = default;
    Array(const graph::Tensor& tensor);
    Array(graph::Shape sizes, const std::function<double(const Index&)>& valueAt);

    /// The index may have more axes in front, and any position on an axis of size 1, as in broadcasting.
    double operator[](const Index& index) const;
    double at(int n, int c, int y, int x) const { return values[((n * shape[1] + c) * shape[2] + y) * shape[3] + x]; }
};

/// A result passes if |actual - expected| <= tolerance * (|expected| + scale).
struct Bound
{
    double tolerance = 0;
    double scale = 1; ///< the size of the terms that were added up, where they may cancel
};

/// Shapes must be equal, except that a scalar passes for a list of one. NaN only matches NaN, and infinity itself.
testing::AssertionResult matches(const graph::Tensor& actual, const Array& expected, const Bound& bound);

} // namespace cv::oclnet::test
