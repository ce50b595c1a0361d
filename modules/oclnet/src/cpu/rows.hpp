// Vectorised functions of `count` neighbouring floats. A destination is either one of the sources or apart from them.
#pragma once

#include "graph/ops.hpp"

namespace cv::oclnet::cpu {

/// How many floats to take through several of these functions at a time, so that they stay in the first cache.
constexpr int rowChunk = 1024;

void mapRow(const graph::Unary& function, const float* source, float* destination, int count);
void combineRows(graph::BinaryKind kind, const float* a, const float* b, float* destination, int count);

/// sums[i] += weight * source[i]
void addScaledRow(const float* source, float weight, float* sums, int count);

/// Its error does not grow with the row's length.
double sumOfRow(const float* row, int count);

} // namespace cv::oclnet::cpu
