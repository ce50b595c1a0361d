#pragma once

#include "graph/tensor.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::graph {

/// Such weights give exact sums of whole inputs, as ConvInteger needs, unless a back end transforms them.
inline bool areWholeNumbers(const Tensor& weights)
{
    return std::all_of(weights.floats().begin(), weights.floats().end(),
                       [](float weight) { return weight == std::trunc(weight); });
}

} // namespace cv::oclnet::graph
