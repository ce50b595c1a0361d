#include "opencl/arguments.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

// The host's enumerations are passed to kernels as numbers.
static_assert(kernel::MAX_AXES == graph::maxRank);
static_assert(kernel::TYPE_INT == static_cast<int>(ElementType::Int));
static_assert(kernel::REDUCE_L2 == static_cast<int>(graph::ReduceKind::L2));
static_assert(kernel::RESIDUAL_AFTER == static_cast<int>(graph::prim::Residual::AfterActivation));

struct Loop
{
    int size = 1;
    std::vector<int> strides; ///< one for each view
};

Loop loopAlong(const std::vector<View>& views, size_t axis)
{
    Loop loop{views.back().shape[axis], {}};
    for (const View& view : views)
        loop.strides.push_back(view.strides[axis]);
    return loop;
}

/// The fewest loops that cover all axes but `skipped`, innermost first.
std::vector<Loop> loopsOver(const std::vector<View>& views, int skipped)
{
    std::vector<Loop> loops;
    for (int axis = static_cast<int>(views[0].shape.size()) - 1; axis >= 0; --axis)
        if (axis != skipped && views[0].shape[axis] > 1)
            loops.push_back(loopAlong(views, axis));
    std::stable_sort(loops.begin(), loops.end(),
                     [](const Loop& a, const Loop& b) { return std::abs(a.strides[0]) < std::abs(b.strides[0]); });

    std::vector<Loop> merged;
    for (const Loop& loop : loops)
    {
        const auto continues = [&](int outer, int inner) { return outer == int64_t{inner} * merged.back().size; };
        if (!merged.empty() &&
            std::equal(loop.strides.begin(), loop.strides.end(), merged.back().strides.begin(), continues))
            merged.back().size *= loop.size;
        else
            merged.push_back(loop);
    }
    return merged;
}

Walk makeWalk(const std::vector<View>& views, const Loop& line, const std::vector<Loop>& loops)
{
    Walk walk;
    walk.length = line.size;
    walk.nest.count = 1;
    for (const Loop& loop : loops)
    {
        walk.nest.sizes[walk.nest.rank++] = divisor(loop.size);
        walk.nest.count *= loop.size;
    }
    for (size_t view = 0; view < views.size(); ++view)
    {
        kernel::Layout layout{static_cast<int>(views[view].type), line.strides[view], {}};
        for (size_t axis = 0; axis < loops.size(); ++axis)
            layout.strides[axis] = loops[axis].strides[view];
        walk.layouts.push_back(layout);
    }
    return walk;
}

} // namespace

kernel::Divisor divisor(int value)
{
    // Granlund and Montgomery's method, with the multiplier's 33rd bit as an addition.
    int shift = 0;
    while ((int64_t{1} << shift) < value)
        ++shift;
    const uint64_t multiplier = (((uint64_t{1} << shift) - value) << 32) / value + 1;
    return {value, static_cast<unsigned>(multiplier), shift};
}

kernel::Pixels pixelsOf(int batch, int height, int width)
{
    return {batch * height * width, divisor(height), divisor(width)};
}

kernel::Pixels pixelsOf(const Shape& shape)
{
    return pixelsOf(shape[0], shape[2], shape[3]);
}

kernel::Sliding slidingOf(const graph::Window& window)
{
    return {window.kernel.y,   window.kernel.x, window.stride.y,  window.stride.x,    window.dilation.y,
            window.dilation.x, window.pads.top, window.pads.left, window.pads.bottom, window.pads.right};
}

kernel::Planes planesOf(const View& view)
{
    const Shape& size = view.shape;
    const std::vector<int>& stride = view.strides;
    const int type = static_cast<int>(view.type);
    if (size.size() == 3)
        return {type, stride[0], 0, stride[1], stride[2], 1, size[1], size[2]};
    return {type, stride[0], stride[1], stride[2], stride[3], size[1], size[2], size[3]};
}

Walk walkLines(const std::vector<View>& views, int axis)
{
    return makeWalk(views, loopAlong(views, axis), loopsOver(views, axis));
}

Walk walkVectors(const std::vector<View>& views, int vectorWidth)
{
    std::vector<Loop> loops = loopsOver(views, -1);
    if (loops.empty())
        loops.push_back({1, std::vector<int>(views.size(), 0)});
    const Loop line = loops[0];
    loops[0].size = blocksOf(line.size, vectorWidth);
    for (int& stride : loops[0].strides)
        stride = loops[0].size > 1 ? stride * vectorWidth : 0;
    return makeWalk(views, line, loops);
}

} // namespace cv::oclnet::opencl
