#pragma once

#include "cpu/host.hpp"
#include "graph/tensor.hpp"

namespace cv::oclnet::cpu {

/// Reads a tensor in another order: a transpose, a slice or a broadcast.
class StridedReader
{
public:
    /// Element (i, j, ...) of a tensor of `shape` is source[i * strides[0] + j * strides[1] + ...].
    StridedReader(const graph::Shape& shape, const std::vector<int>& strides);

    /// A span of the elements in row-major order: in the source if they are neighbours there, or else in `buffer`.
    const float* read(const float* source, Span span, float* buffer) const;

private:
    struct Axis
    {
        int size, stride;
    };
    std::vector<Axis> axes_; ///< from the innermost out, and merged where they can be
};

} // namespace cv::oclnet::cpu
