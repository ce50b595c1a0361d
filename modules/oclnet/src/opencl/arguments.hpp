// Makes the structs that kernels take.
#pragma once

#include "graph/schedule.hpp"
#include "opencl/target.hpp"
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

/// How a kernel on include/any_layout.cl goes through several views together. The first is what it writes, and the last
/// its main input.
struct Walk
{
    kernel::Nest nest{};
    int length = 1;     ///< of the axis that its vectors or lines run along
    int vectorLoop = 0; ///< which loop of the nest counts the vectors
    int width = 1;      ///< of a vector
    bool whole = false; ///< as the macro WHOLE
    std::vector<kernel::Layout> layouts;

    runtime::ProgramSpec program(const std::string& file, const Target& target) const;
};

/// A line along `axis` at each point of the nest, whose length is that of the last view. They agree on the other axes.
Walk walkLines(const std::vector<View>& views, int axis);

/// A vector at each point, for all the elements of views of one shape, in the order that suits memory best.
Walk walkElements(const std::vector<View>& views, const Target& target, bool mayBeWhole = true);

/// A vector along `axis` at each point. The nest's loops are the vectors, and then the other axes from the last one
/// back, none of them merged.
Walk walkVectors(const std::vector<View>& views, int axis, const Target& target, bool mayBeWhole);

/// A walk for include/lines.cl.
struct LinesWalk : Walk
{
    bool across = false;
    kernel::Lines lines{}; ///< in one part, and for one lane
};

LinesWalk walkTurns(const std::vector<View>& views, int axis, const Target& target, bool mayBeWhole);

/// A point for each matrix of views that agree on their leading axes. A Layout steps along a row.
Walk walkMatrices(const std::vector<View>& views);

} // namespace cv::oclnet::opencl
