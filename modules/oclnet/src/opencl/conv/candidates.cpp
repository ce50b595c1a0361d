// Which kernels, tiles, routes and splits a convolution can have.
#include "base/arithmetic.hpp"
#include "opencl/conv/selection.hpp"
#include "opencl/view.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

struct Offer
{
    Family family;
    Tile tile;
};

// clang-format off
const Offer cpuOffers[] = {
    //                rows columns   part
    {Family::Vector, {  96,     16,  6, 16}},
    {Family::Vector, {  96,     24,  4, 24}},
    {Family::Vector, {  96,      8,  8,  8}},
};

const Offer gpuOffers[] = {
    //                     rows columns   part    depth slices stages shifts
    {Family::Gemm,        { 128,     64,  8,   8,    16}},
    {Family::Gemm,        { 128,     32,  8,   4,    16}},
    {Family::Gemm,        {  64,     64,  8,   4,    16}},
    {Family::Gemm,        {  32,     64,  4,   4,    16,     2}},
    {Family::Gemm,        {  32,     32,  4,   4,    16,     4}},
    {Family::Gemm,        {  32,     32,  4,   4,    16}},

    {Family::TensorCores, { 128,    128, 64,  64,    64,     1,     3}},
    {Family::TensorCores, { 256,     64, 64,  64,    64,     1,     2,     3}},
    {Family::TensorCores, { 128,     64, 32,  64,    64,     1,     2}},
    {Family::TensorCores, { 128,     32, 32,  32,    64,     1,     2}},
    {Family::TensorCores, {  64,     64, 32,  32,    64,     2,     4}},
    {Family::TensorCores, {  64,     32, 16,  32,    64,     1,     2}},
    {Family::TensorCores, {  32,     64, 16,  32,    64,     2,     4}},
    {Family::TensorCores, {  16,     32, 16,  32,    64,     8,     3}},

    {Family::Warpgroups,  { 128,    128, 32, 128,    64,     1,     3}},
    {Family::Warpgroups,  { 128,    128, 16, 128,    64,     1,     3}},
    {Family::Warpgroups,  {  64,     64, 16,  64,    64,     1,     4}},
    {Family::Warpgroups,  { 256,     64, 32,  64,    64,     1,     2,     3}},
    {Family::Warpgroups,  { 256,     32, 32,  32,    64,     1,     2,     3}},
    {Family::Warpgroups,  {  64,     64, 16,  64,    64,     1,     3,     3}},
};
// clang-format on

bool fits(const ConvChoice& choice, const ConvProblem& inner, const Target& target)
{
    const graph::Window& window = inner.window;
    const bool canShift = window.kernel.x == choice.tile.shifts && window.stride.x == 1 && window.dilation.x == 1 &&
                          !inner.pooled && !inner.afterDepthwise;
    // Each input that a work-item brings is then a depthwise window, unrolled.
    const int inputsAnItem =
        choice.tile.rows * choice.tile.depth / (choice.onTensorCores() ? 8 : 4) / sliceItemsOf(choice);
    const bool takesDepthwise = choice.family != Family::Warpgroups && inputsAnItem <= 4;
    const int rowsAnItem = choice.tile.partRows / (choice.onTensorCores() ? 8 : 1);
    return sliceItemsOf(choice) * choice.tile.slices <= target.maxGroupSize &&
           localBytesOf(choice) <= (choice.onTensorCores() ? target.tensorCores.localBytes : target.localBytes) &&
           (!inner.pooled || rowsAnItem % 4 == 0) && (choice.tile.shifts == 1 || canShift) &&
           (!inner.afterDepthwise || takesDepthwise);
}

std::vector<Route> routesFor(const ConvProblem& problem, const Target& target)
{
    std::vector<Route> routes = {Route::Direct};
    if (problem.groups() > 1 || problem.afterDepthwise)
        return routes;
    const graph::Window& window = problem.window;
    const bool unstrided = window.stride.y == 1 && window.stride.x == 1;
    const auto fitsABuffer = [&](Route route) {
        const ConvProblem inner = innerProblem(problem, route, target.cpu);
        const double channels =
            channelAlignment + std::max(inner.inChannels, route == Route::Unfold ? 0 : inner.outChannels);
        const double between = channels * inner.batch * inner.input.y * inner.input.x;
        constexpr double mostPadding = 64; // of a side of the weights, in any family
        const double weights =
            inner.groups() * (inner.groupOut + mostPadding) * (inner.groupIn + mostPadding) * inner.taps();
        return 4 * std::max(between, weights) <= static_cast<double>(target.maxBufferBytes);
    };
    if (!target.cpu && problem.inChannels <= 4 && window.kernel.x > 1 && fitsABuffer(Route::Unfold))
        return {Route::Unfold}; // a picture needs a launch to convert it in any case
    if (problem.outChannels <= 4 && problem.taps() > 1 && problem.inChannels >= 2 * channelAlignment && unstrided &&
        !problem.pooled && fitsABuffer(Route::SumTaps))
        routes.push_back(Route::SumTaps);
    // In half, the transforms would lose too much.
    if (!problem.half && window.kernel.y == 3 && window.kernel.x == 3 && unstrided && window.dilation.y == 1 &&
        window.dilation.x == 1 && problem.inChannels % channelAlignment == 0 &&
        problem.outChannels >= channelAlignment && fitsABuffer(Route::Winograd))
        routes.push_back(Route::Winograd);
    return routes;
}

std::vector<Offer> depthwiseOffers(const ConvProblem& problem, const Target& target)
{
    const graph::Window& window = problem.window;
    const int side = window.kernel.x, width = target.vectorWidth(problem.half);
    const bool common = window.kernel.y == side && (side == 3 || side == 5 || side == 7) && window.stride.x <= 2 &&
                        window.dilation.y == 1 && window.dilation.x == 1;
    if (!common)
        return {{Family::Depthwise, {1, width, 1, width}}};
    std::vector<Offer> offers;
    for (const int pixels : {1, 4})
        if (pixels > 1 || !target.cpu)
            offers.push_back({Family::Depthwise, {pixels, width, pixels, width, side * side}});
    return offers;
}

std::vector<Offer> offersFor(const ConvProblem& inner, Route route, const Target& target)
{
    std::vector<Offer> offers;
    if (target.cpu)
        offers.assign(std::begin(cpuOffers), std::end(cpuOffers));
    else
    {
        const bool tensorCores = inner.half && target.tensorCores.localBytes > 0;
        std::copy_if(std::begin(gpuOffers), std::end(gpuOffers), std::back_inserter(offers), [&](const Offer& offer) {
            return (offer.family != Family::Gemm) == tensorCores &&
                   (offer.family != Family::Warpgroups || target.tensorCores.warpgroups);
        });
    }
    if (route == Route::Direct && inner.isFullyConnected() && inner.batch <= 4)
    {
        const int width = target.vectorWidth(inner.half);
        offers.push_back({Family::FullyConnected, {1, width, 1, width, 1, target.lanes(256)}});
    }
    return offers;
}

/// Splitting the depth is for work that would leave compute units idle.
std::vector<int> splitsFor(const ConvProblem& inner, const ConvChoice& choice, const Target& target)
{
    std::vector<int> splits = {1};
    if (target.cpu || choice.route == Route::SumTaps || choice.route == Route::Winograd)
        return splits;
    const Tile& tile = choice.tile;
    const int64_t tiles = tileCountOf(inner, tile) * inner.groups();
    const int steps = stepsOf(inner, choice), groupsAUnit = choice.onTensorCores() ? 2 : 4;
    for (const int count : {2, 3, 4, 6, 8, 12, 16, 24, 32})
        if (tiles * count <= int64_t{groupsAUnit} * target.computeUnits && steps / count >= 2 * tile.slices &&
            (count - 1) * blocksOf(steps, count) < steps)
            splits.push_back(count);
    return splits;
}

} // namespace

std::vector<ConvCandidate> convCandidates(const ConvProblem& problem, const Target& target)
{
    std::vector<ConvCandidate> candidates;
    const auto add = [&](const ConvChoice& choice) {
        candidates.push_back({choice, estimateMicroseconds(problem, choice, target)});
    };
    if (problem.isDepthwise() && !problem.pooled)
    {
        for (const Offer& offer : depthwiseOffers(problem, target))
            add({Route::Direct, offer.family, offer.tile});
    }
    else
    {
        for (const Route route : routesFor(problem, target))
        {
            const ConvProblem inner = innerProblem(problem, route, target.cpu);
            for (const Offer& offer : offersFor(inner, route, target))
                if (const ConvChoice choice{route, offer.family, offer.tile}; fits(choice, inner, target))
                    for (const int splits : splitsFor(inner, choice, target))
                        add({route, offer.family, offer.tile, splits});
        }
    }
    // Work-groups too small for any tile.
    if (candidates.empty())
        add({});

    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const ConvCandidate& a, const ConvCandidate& b) { return a.microseconds < b.microseconds; });
    return candidates;
}

} // namespace cv::oclnet::opencl
