// Convolutions and matrix products of bytes. They run on floats, whose sums are exact only up to maxExactInteger.
#pragma once

#include "graph/integers/intervals.hpp"
#include "graph/integers/wide_builder.hpp"

namespace cv::oclnet::graph {

/// A byte less its zero point.
const Interval byteFactors = Interval::around(255);

/// The largest sum of the magnitudes of one output's weights. None unless they are byteFactors, and the bias is 0.
std::optional<double> gainOf(const prim::Conv& conv);

/// The step's result as 32-bit integers, from a product for each digit of its first input. `inputs` hold floats. The
/// first has whole numbers up to `magnitude`, and no sum is more than `gain` times as large as the largest of them.
ValueId multiplyByDigits(WideBuilder& builder, const Step& product, std::vector<ValueId> inputs, double magnitude,
                         double gain);

} // namespace cv::oclnet::graph
