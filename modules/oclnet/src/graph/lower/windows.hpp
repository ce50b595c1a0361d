// The geometry of a sliding window, which convolution and pooling share.
#pragma once

#include "graph/lower/rules.hpp"

namespace cv::oclnet::graph {

/// A window along one axis.
struct Sweep
{
    int64_t kernel, stride, dilation, before, after;

    int64_t span() const { return (kernel - 1) * dilation + 1; }
};

/// Fails unless a kernel size, stride or the like lies between `least` and the limit on those.
void checkRange(const char* what, int64_t value, int least);

/// Each checks the numbers of its axis.
Sweep checked(const Sweep& sweep);
Sweep vertical(const Window& window);
Sweep horizontal(const Window& window);
Window windowOf(const Sweep& y, const Sweep& x);

/// Splits `total` cells of padding between the two ends.
void sharePadding(Sweep& sweep, int64_t total, bool oddCellLast);

/// Works out automatic pads for an NCHW input, and returns the output's shape.
Shape placeWindows(Window& window, const Shape& input, AutoPad autoPad, bool ceil);

/// NCHW, in which a sequence (n, c, length) is one row.
Shape asMap(Shape shape);
/// Undoes asMap() on the result for `input`.
ValueId withRankOf(ScheduleBuilder& builder, ValueId input, ValueId result);

} // namespace cv::oclnet::graph
