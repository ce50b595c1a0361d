// Where a frame's pixels lie in a tensor that covers the net's input.
#pragma once

#include "image/placement.hpp"

namespace cv::oclnet::image {

/// One picture's planes in a tensor, addressed in the frame's directions. A kernel's argument: see tasks/planes.cl.
struct Planes
{
    int start = 0, planeStep = 0, rowStep = 0, columnStep = 1;
    int count = 1, height = 0, width = 0;
    /// Pixel x of the frame has its centre at `left + x * across`, where the cells have theirs at whole numbers.
    float left = 0, top = 0, across = 1, down = 1;

    int index(int plane, int y, int x) const { return start + plane * planeStep + y * rowStep + x * columnStep; }

    /// For planes that were described in the input's directions.
    Planes seenFrom(Size frame, const InputParams& input) const
    {
        Planes planes = *this;
        Size room = input.size;
        if (input.transpose)
        {
            std::swap(planes.rowStep, planes.columnStep);
            std::swap(planes.height, planes.width);
            std::swap(room.height, room.width);
        }
        const auto line = [](const Axis& axis, double cellsInPixel, float& first, float& step) {
            step = static_cast<float>(cellsInPixel / axis.ratio());
            first = static_cast<float>((0.5 / axis.ratio() + axis.offset) * cellsInPixel - 0.5);
        };
        const Placement placement = place(frame, input.size, input);
        line(placement.across, 1. * planes.width / room.width, planes.left, planes.across);
        line(placement.down, 1. * planes.height / room.height, planes.top, planes.down);
        return planes;
    }
};

/// The two cells between which a position lies, along one direction. Past the edge, both are the edge's.
struct Between
{
    int before, after;
    float share; ///< of the second

    Between(float position, int cells)
    {
        position = std::clamp(position, 0.f, static_cast<float>(cells - 1));
        before = static_cast<int>(position);
        after = std::min(before + 1, cells - 1);
        share = position - static_cast<float>(before);
    }

    static Between columns(const Planes& planes, int x)
    {
        return {planes.left + static_cast<float>(x) * planes.across, planes.width};
    }
    static Between rows(const Planes& planes, int y)
    {
        return {planes.top + static_cast<float>(y) * planes.down, planes.height};
    }

    template <class Value>
    Value blend(const Value& first, const Value& second) const
    {
        return first * (1 - share) + second * share;
    }
};

/// Linear interpolation of `cell(y, x)`.
template <class Cell>
auto interpolate(const Between& y, const Between& x, const Cell& cell)
{
    return y.blend(x.blend(cell(y.before, x.before), cell(y.before, x.after)),
                   x.blend(cell(y.after, x.before), cell(y.after, x.after)));
}

} // namespace cv::oclnet::image
