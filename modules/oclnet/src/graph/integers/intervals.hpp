// Bounds on the values of tensors, which say what kind of number can hold them.
#pragma once

#include "graph/schedule.hpp"

#include <algorithm>
#include <limits>

namespace cv::oclnet::graph {

struct Interval
{
    double low = -std::numeric_limits<double>::infinity(), high = std::numeric_limits<double>::infinity();

    static Interval around(double limit) { return {-limit, limit}; }
    static Interval ofInt32() { return {INT32_MIN, INT32_MAX}; }
    static Interval ofIntegers(ByteKind bytes);

    bool liesIn(Interval other) const { return low >= other.low && high <= other.high; }
    bool holdsZero() const { return low <= 0 && high >= 0; }
    double magnitude() const { return std::max(-low, high); }
};

/// Of a constant, if that holds integers or one number.
Interval intervalOf(const SizedValue& constant);

/// Of a step's first result, for a step that has not been fused.
Interval intervalOf(const Step& step, const std::vector<Interval>& inputs, const Shape& firstInput, int lastInputSize);

} // namespace cv::oclnet::graph
