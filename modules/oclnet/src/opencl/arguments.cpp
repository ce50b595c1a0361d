#include "opencl/arguments.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

// The host's enumerations are passed to kernels as numbers.
static_assert(kernel::MAX_AXES == graph::maxRank);
static_assert(kernel::TYPE_INT == static_cast<int>(ElementType::Int));
static_assert(kernel::REDUCE_L2 == static_cast<int>(graph::ReduceKind::L2));
static_assert(kernel::MAX_OPERANDS == graph::Expression::maxOperands);
static_assert(kernel::MAX_STAGES == graph::Expression::maxTerms);

struct Loop
{
    int size = 1;
    std::vector<int> strides; ///< one for each view
};

Loop loopAlong(const std::vector<View>& views, size_t axis)
{
    Loop loop{views.back().shape[axis], {}};
    for (const View& view : views)
        loop.strides.push_back(view.shape[axis] == 1 ? 0 : view.strides[axis]);
    return loop;
}

/// The fewest loops that cover all axes but [first, last), innermost first in the memory of the view `leader`.
std::vector<Loop> loopsOver(const std::vector<View>& views, int first, int last, size_t leader = 0)
{
    std::vector<Loop> loops;
    for (int axis = static_cast<int>(views[0].shape.size()) - 1; axis >= 0; --axis)
        if ((axis < first || axis >= last) && views[0].shape[axis] > 1)
            loops.push_back(loopAlong(views, axis));
    std::stable_sort(loops.begin(), loops.end(), [&](const Loop& a, const Loop& b) {
        return std::abs(a.strides[leader]) < std::abs(b.strides[leader]);
    });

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
    std::fill_n(walk.nest.sizes, kernel::MAX_AXES, divisor(1));
    for (const Loop& loop : loops)
    {
        walk.nest.sizes[walk.nest.rank++] = divisor(loop.size);
        walk.nest.count *= loop.size;
    }
    for (size_t view = 0; view < views.size(); ++view)
    {
        kernel::Layout layout{static_cast<int>(views[view].type), line.strides[view], 0, {}};
        for (size_t axis = 0; axis < loops.size(); ++axis)
            layout.strides[axis] = loops[axis].strides[view];
        walk.layouts.push_back(layout);
    }
    return walk;
}

/// The vectors of a line as a loop.
Loop inVectors(Loop line, int width)
{
    line.size = blocksOf(line.size, width);
    for (int& stride : line.strides)
        stride = line.size > 1 ? stride * width : 0;
    return line;
}

bool isWhole(const std::vector<View>& views, const Loop& line, const std::vector<Loop>& others, int width)
{
    const int alignment = std::min(width, channelAlignment);
    for (size_t view = 0; view < views.size(); ++view)
    {
        const bool repeats = line.strides[view] == 0 && view > 0 && view + 1 < views.size();
        const auto isAligned = [&](const Loop& loop) { return loop.strides[view] % alignment == 0; };
        if (!repeats && (line.strides[view] != 1 || views[view].offset % alignment != 0 ||
                         !std::all_of(others.begin(), others.end(), isAligned)))
            return false;
    }
    return line.size % width == 0;
}

/// The common case that all vectors are whole gets a program of its own, with the widest.
std::pair<int, bool> widthFor(const std::vector<View>& views, const Loop& line, const std::vector<Loop>& others,
                              const Target& target, bool mayBeWhole)
{
    const int widest = target.widestVector(target.half);
    const bool whole = mayBeWhole && isWhole(views, line, others, widest);
    return {whole ? widest : target.vectorWidth(), whole};
}

Walk makeVectorWalk(const std::vector<View>& views, const Loop& line, std::vector<Loop> loops, int vectorLoop,
                    const Target& target, bool mayBeWhole)
{
    const auto [width, whole] = widthFor(views, line, loops, target, mayBeWhole);
    loops.insert(loops.begin() + vectorLoop, inVectors(line, width));
    Walk walk = makeWalk(views, line, loops);
    walk.vectorLoop = vectorLoop;
    walk.width = width;
    walk.whole = whole;
    return walk;
}

/// The loop along which the last view's elements are neighbours, or else the end.
std::vector<Loop>::iterator sourceLine(std::vector<Loop>& loops)
{
    return std::find_if(loops.begin(), loops.end(), [](const Loop& loop) { return loop.strides.back() == 1; });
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

runtime::ProgramSpec Walk::program(const std::string& file, const Target& target) const
{
    return target.program(file, width).define("HALVES", target.half).define("WHOLE", whole);
}

Walk walkLines(const std::vector<View>& views, int axis)
{
    return makeWalk(views, loopAlong(views, axis), loopsOver(views, axis, axis + 1));
}

Walk walkElements(const std::vector<View>& views, const Target& target, bool mayBeWhole)
{
    std::vector<Loop> loops = loopsOver(views, 0, 0);
    if (loops.empty())
        loops.push_back({1, std::vector<int>(views.size(), 0)});

    // Where a GPU transposes, a vector goes along the shorter of the two sides' lines, and neighbouring work-items
    // along the other. Then both sides move whole sectors of memory. A CPU's vector goes along the lines that it
    // writes, and its inner loop along those that it reads.
    const auto other = sourceLine(loops);
    const bool transposes =
        other != loops.begin() && other != loops.end() && std::min(other->size, loops[0].size) >= target.vectorWidth();
    if (transposes)
    {
        std::rotate(loops.begin() + 1, other, other + 1);
        if (loops[1].size < loops[0].size && !target.cpu)
            std::swap(loops[0], loops[1]);
    }
    // A CPU pays for a vector however little is in it, so that goes along the first loop that fills one.
    const auto fills = [&](const Loop& loop) { return loop.size >= target.vectorWidth(); };
    if (const auto first = std::find_if(loops.begin(), loops.end(), fills);
        target.cpu && first != loops.begin() && first != loops.end())
    {
        std::rotate(loops.begin(), first, first + 1);
        return makeVectorWalk(views, loops[0], {loops.begin() + 1, loops.end()}, 1, target, mayBeWhole);
    }
    return makeVectorWalk(views, loops[0], {loops.begin() + 1, loops.end()}, transposes, target, mayBeWhole);
}

Walk walkVectors(const std::vector<View>& views, int axis, const Target& target, bool mayBeWhole)
{
    std::vector<Loop> loops;
    for (int other = static_cast<int>(views[0].shape.size()) - 1; other >= 0; --other)
        if (other != axis)
            loops.push_back(loopAlong(views, other));
    return makeVectorWalk(views, loopAlong(views, axis), loops, 0, target, mayBeWhole);
}

LinesWalk walkTurns(const std::vector<View>& views, int axis, const Target& target, bool mayBeWhole)
{
    const Loop line = loopAlong(views, axis);
    std::vector<Loop> loops = loopsOver(views, axis, axis + 1, views.size() - 1);
    const auto neighbours = sourceLine(loops);
    const bool across = line.strides.back() != 1 && neighbours != loops.end();
    const Loop vector = across ? *neighbours : line;
    if (across)
        loops.erase(neighbours);

    std::vector<Loop> others = loops;
    if (across)
        others.push_back(line);
    const auto [width, whole] = widthFor(views, vector, others, target, mayBeWhole);
    if (across)
        loops.insert(loops.begin(), inVectors(vector, width));
    const Loop turns = across ? line : inVectors(line, width);

    LinesWalk walk{makeWalk(views, vector, loops), across, {line.size, vector.size, turns.size, turns.size, 0}};
    walk.width = width;
    walk.whole = whole;
    for (size_t view = 0; view < views.size(); ++view)
        walk.layouts[view].advance = turns.strides[view];
    return walk;
}

Walk walkMatrices(const std::vector<View>& views)
{
    const int rank = static_cast<int>(views[0].shape.size());
    Walk walk = makeWalk(views, loopAlong(views, rank - 1), loopsOver(views, rank - 2, rank));
    const Loop rows = loopAlong(views, rank - 2);
    for (size_t view = 0; view < views.size(); ++view)
        walk.layouts[view].advance = rows.strides[view];
    return walk;
}

} // namespace cv::oclnet::opencl
