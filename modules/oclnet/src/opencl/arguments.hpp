// Makes the structs that kernels take.
#pragma once

#include "graph/schedule.hpp"
#include "opencl/view.hpp"

namespace cv::oclnet::opencl {

namespace kernel {
#include "include/arguments.cl"
}

kernel::Divisor divisor(int value);
kernel::Pixels pixelsOf(int batch, int height, int width);
/// The pixels of an NCHW shape.
kernel::Pixels pixelsOf(const Shape& shape);
kernel::Sliding slidingOf(const graph::Window& window);
/// For an NCHW view, or for one of rank 3, which is taken to have one channel.
kernel::Planes planesOf(const View& view);

/// How a kernel goes through several views together: a line of each at every point of a nest.
struct Walk
{
    kernel::Nest nest{};
    int length = 1; ///< of a line
    std::vector<kernel::Layout> layouts;
};

/// Lines along `axis`, whose length is that of the last view. The views agree on the other axes.
Walk walkLines(const std::vector<View>& views, int axis);

/// All the elements of views of one shape, in the first one's memory order. The innermost loop of the nest counts the
/// vectors of a line.
Walk walkVectors(const std::vector<View>& views, int vectorWidth);

} // namespace cv::oclnet::opencl
