#include "graph/lower/windows.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

#include <algorithm>

namespace cv::oclnet::graph {

namespace {

/// Bounds kernels, strides, dilations and pads, so that no sum or product of them and a size leaves 64 bits.
constexpr int maxWindow = 1 << 20;

/// Works out automatic pads, and returns how many windows lie along an axis of `size`.
int placeAlong(Sweep& sweep, int64_t size, AutoPad autoPad, bool ceil)
{
    if (autoPad != AutoPad::None)
        sharePadding(sweep, (blocksOf(size, sweep.stride) - 1) * sweep.stride + sweep.span() - size,
                     autoPad == AutoPad::SameUpper);
    const int64_t padded = size + sweep.before + sweep.after;
    checkedSize(padded + sweep.stride); // back ends count cells in 32 bits
    const int64_t room = padded - sweep.span() + (ceil ? sweep.stride - 1 : 0);
    if (room < 0)
        fail("a window of ", sweep.span(), " cells does not fit into ", padded, "; the input is too small");
    const int64_t last = room / sweep.stride;
    const bool startsInPadding = ceil && last * sweep.stride >= size + sweep.before;
    return checkedSize(startsInPadding ? last : last + 1);
}

} // namespace

void checkRange(const char* what, int64_t value, int least)
{
    if (value < least || value > maxWindow)
        fail(what, " of ", value, " is not between ", least, " and ", maxWindow);
}

Sweep checked(const Sweep& sweep)
{
    checkRange("a kernel size", sweep.kernel, 1);
    checkRange("a stride", sweep.stride, 1);
    checkRange("a dilation", sweep.dilation, 1);
    checkRange("a pad", sweep.before, 0);
    checkRange("a pad", sweep.after, 0);
    return sweep;
}

Sweep vertical(const Window& window)
{
    return checked({window.kernel.y, window.stride.y, window.dilation.y, window.pads.top, window.pads.bottom});
}

Sweep horizontal(const Window& window)
{
    return checked({window.kernel.x, window.stride.x, window.dilation.x, window.pads.left, window.pads.right});
}

Window windowOf(const Sweep& y, const Sweep& x)
{
    return {{checkedSize(y.kernel), checkedSize(x.kernel)},
            {checkedSize(y.stride), checkedSize(x.stride)},
            {checkedSize(y.dilation), checkedSize(x.dilation)},
            {checkedSize(y.before), checkedSize(x.before), checkedSize(y.after), checkedSize(x.after)}};
}

void sharePadding(Sweep& sweep, int64_t total, bool oddCellLast)
{
    total = std::max<int64_t>(total, 0);
    sweep.before = oddCellLast ? total / 2 : total - total / 2;
    sweep.after = total - sweep.before;
}

Shape placeWindows(Window& window, const Shape& input, AutoPad autoPad, bool ceil)
{
    Sweep y = vertical(window), x = horizontal(window);
    Shape result = {input[0], input[1], placeAlong(y, input[2], autoPad, ceil), placeAlong(x, input[3], autoPad, ceil)};
    window = windowOf(y, x);
    return result;
}

Shape asMap(Shape shape)
{
    if (shape.size() != 3 && shape.size() != 4)
        fail("works on 2-D maps (NCHW) and on sequences (NCL), not on a tensor of ", toString(shape));
    if (shape.size() == 3)
        shape.insert(shape.begin() + 2, 1);
    return shape;
}

ValueId withRankOf(ScheduleBuilder& builder, ValueId input, ValueId result)
{
    const Shape& shape = builder.shape(result);
    if (builder.rank(input) == 4)
        return result;
    if (shape[2] != 1)
        fail("has a 2-D window, but its input is ", toString(builder.shape(input)));
    return builder.reshape(result, {shape[0], shape[1], shape[3]});
}

} // namespace cv::oclnet::graph
