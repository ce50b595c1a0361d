#include "opencl/product/problem.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/view.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

std::string toString(graph::Extent extent)
{
    return text(extent.y, 'x', extent.x);
}

ConvProblem pointwise(const ConvProblem& problem, graph::Extent size, int groups, int groupIn, int groupOut)
{
    return {problem.batch, groups * groupIn, groups * groupOut, groupIn, groupOut, size, size, {}, problem.half};
}

/// Transformed patches are 2.25 times the input and the output, so they are made a band at a time.
int patchesABand(const ConvProblem& problem, bool onCpu)
{
    const graph::Extent patches = patchesOf(problem);
    const int count = problem.batch * patches.y * patches.x;
    const double patchBytes = 36.0 * sizeof(float) * (problem.inChannels + problem.outChannels);
    const double weightBytes = 36.0 * sizeof(float) * problem.inChannels * problem.outChannels;
    // A CPU wants a band to stay in its cache, but reads all the weights for each. A GPU wants large launches.
    const double bandBytes = onCpu ? std::max(4e6, weightBytes) : std::max(64e6, count * patchBytes / 12);
    return blocksOf(count, blocksOf(count, std::max(1, static_cast<int>(bandBytes / patchBytes))));
}

} // namespace

int ConvProblem::groups() const
{
    return blocksOf(outChannels, groupOut);
}

int ConvProblem::rows() const
{
    return pooled ? batch * (output.y / 2) * (output.x / 2) * 4 : batch * output.y * output.x;
}

bool ConvProblem::isPointwise() const
{
    return taps() == 1 && window.stride.y == 1 && window.stride.x == 1 && window.pads.top == 0 &&
           window.pads.left == 0 && input.y == output.y && input.x == output.x && !pooled && !afterDepthwise;
}

bool ConvProblem::isFullyConnected() const
{
    const bool undilated = (input.y == 1 || window.dilation.y == 1) && (input.x == 1 || window.dilation.x == 1);
    return groups() == 1 && output.y == 1 && output.x == 1 && window.kernel.y == input.y &&
           window.kernel.x == input.x && window.pads.top == 0 && window.pads.left == 0 && undilated &&
           !afterDepthwise && !gathered && matrices <= 1;
}

std::string ConvProblem::key() const
{
    return text(half ? "fp16 " : "fp32 ", batch, 'x', inChannels, 'x', toString(input), " to ", outChannels, 'x',
                toString(output), " groups ", groups(), " window ", toString(window.kernel), " stride ",
                toString(window.stride), " dilation ", toString(window.dilation), " pad ",
                toString({window.pads.top, window.pads.left}), residual ? " residual" : "", pooled ? " pooled" : "",
                afterDepthwise ? " after depthwise" : "", gathered ? " gathered" : "", exact ? " exact" : "",
                matrices > 0 ? text(" matrices ", matrices) : "");
}

std::string nameOf(const char* family, const TileShape& tile)
{
    const auto unlessOne = [](const char* what, int count) { return count == 1 ? "" : text(' ', what, ' ', count); };
    return text(family, ' ', tile.rows, 'x', tile.columns, 'x', tile.depth, ' ', tile.partRows, 'x', tile.partColumns,
                unlessOne("slices", tile.slices), unlessOne("stages", tile.stages), unlessOne("shifts", tile.shifts));
}

ConvProblem withAlignedGroups(ConvProblem problem)
{
    int joined = 1;
    while (joined < problem.groups() &&
           (joined * problem.groupIn % channelAlignment != 0 || joined * problem.groupOut % channelAlignment != 0))
        ++joined;
    problem.groupIn *= joined;
    problem.groupOut *= joined;
    return problem;
}

graph::Extent patchesOf(const ConvProblem& problem)
{
    const auto patches = [&](int size) { return blocksOf(problem.pooled ? size / 2 * 2 : size, 4); };
    return {patches(problem.output.y), patches(problem.output.x)};
}

ConvProblem innerProblem(const ConvProblem& problem, Route route, bool onCpu)
{
    ConvProblem inner = problem;
    switch (route)
    {
    case Route::Direct: return withAlignedGroups(problem);
    case Route::Unfold:
        inner.inChannels = inner.groupIn = problem.inChannels * problem.window.kernel.x;
        inner.input.x = problem.output.x;
        inner.window.kernel.x = inner.window.stride.x = inner.window.dilation.x = 1;
        inner.window.pads.left = inner.window.pads.right = 0;
        break;
    case Route::SumTaps: return pointwise(problem, problem.input, 1, problem.inChannels, problem.taps() * 4);
    case Route::Winograd:
        inner = pointwise(problem, {1, patchesABand(problem, onCpu)}, 36, problem.inChannels,
                          padTo(problem.outChannels, channelAlignment));
        inner.batch = 1;
        inner.half = false;
        break;
    case Route::Winograd1d:
        inner.window.kernel.y = 4;
        inner.window.stride.y = 2;
        inner.output = problem.pooled ? graph::Extent{problem.output.y / 2, problem.output.x / 2 * 2}
                                      : graph::Extent{blocksOf(problem.output.y, 2), problem.output.x};
        inner.pooled = false;
        break;
    }
    return inner;
}

int computedRowsOf(const ConvProblem& inner, const TileShape& tile)
{
    return inner.rows() + (tile.shifts - 1) * inner.batch * inner.output.y;
}

int64_t tileCountOf(const ConvProblem& inner, const TileShape& tile)
{
    return int64_t{blocksOf(computedRowsOf(inner, tile), tile.rows - tile.shifts + 1)} *
           blocksOf(inner.groupOut, tile.columns);
}

} // namespace cv::oclnet::opencl
