#include "opencl/product/family.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/product/filter.hpp"
#include "opencl/product/routes.hpp"

namespace cv::oclnet::opencl {
namespace {

std::vector<Route> routesFor(const ConvProblem& problem, const ProductFamily& family, const Target& target)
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
    // Its products are in single precision, so they cannot keep up with a matrix unit.
    const bool halfIsMuchFaster = target.tensorCores.localBytes > 0 ||
                                  (target.matrixUnit != MatrixUnit::None && target.matrixUnit != MatrixUnit::HalfPairs);
    if (!(problem.half && halfIsMuchFaster) && !problem.exact && window.kernel.y == 3 && window.kernel.x == 3 &&
        unstrided && window.dilation.y == 1 && window.dilation.x == 1 && problem.inChannels % channelAlignment == 0 &&
        problem.outChannels >= channelAlignment && fitsABuffer(Route::Winograd))
        routes.push_back(Route::Winograd);
    if (family.hasWinograd1d(problem) && window.kernel.y == 3 && window.stride.y == 1 && window.dilation.y == 1 &&
        fitsABuffer(Route::Winograd1d))
        routes.push_back(Route::Winograd1d);
    return routes;
}

/// Splitting the depth is for work that would leave compute units idle.
std::vector<int> splitsFor(const ConvProblem& inner, const ConvChoice& choice, const Target& target)
{
    std::vector<int> splits = {1};
    if (target.cpu || (choice.route != Route::Direct && choice.route != Route::Unfold) || inner.matrices > 1)
        return splits;
    const int64_t tiles = tileCountOf(inner, choice.tile) * inner.groups();
    const int steps = choice.steps(inner);
    for (const int count : {2, 3, 4, 6, 8, 12, 16, 24, 32})
        if (tiles * count <= int64_t{choice.family->groupsAUnit()} * target.computeUnits &&
            steps / count >= 2 * choice.tile.slices && (count - 1) * blocksOf(steps, count) < steps)
            splits.push_back(count);
    return splits;
}

/// Whether a batch of computed matrices fits one launch, and one buffer once they are packed.
bool fitsMatrices(const ConvProblem& problem, const ConvChoice& choice, const Target& target)
{
    constexpr int mostMatrices = 65535; // a launch's third dimension
    const size_t elements = choice.family->layoutOf(problem, choice).groupSize * problem.matrices;
    return problem.matrices <= mostMatrices && elements * sizeof(float) <= target.maxBufferBytes;
}

/// The family's launch, and those that its route and its splits add.
double microsecondsOf(const ConvProblem& problem, const ConvChoice& choice, const Target& target)
{
    const ConvProblem inner = innerProblem(problem, choice.route, target.cpu);
    const double inputs = static_cast<double>(inner.batch) * inner.input.y * inner.input.x * inner.inChannels;
    const double outputs = static_cast<double>(inner.rows()) * inner.outChannels;
    const auto pass = [&](double bytes) { return target.passMicroseconds(bytes); };
    double total = choice.family->microseconds(inner, choice, target);
    if (choice.splits > 1)
        total += pass(4 * outputs * choice.splits);
    if (problem.matrices > 0)
        total += pass(24. * problem.matrices * problem.inChannels * problem.outChannels);
    switch (choice.route)
    {
    case Route::Direct:
    case Route::Winograd1d: return total;
    case Route::Unfold: return total + pass(inputs * (problem.half ? 3 : 6));
    case Route::SumTaps: return total + pass(6 * outputs);
    case Route::Winograd: break;
    }
    const graph::Extent patches = patchesOf(problem);
    const double bands = static_cast<double>(problem.batch) * patches.y * patches.x / inner.rows();
    constexpr double bytesAValue = 4 * (36 + 16) / 36.0; // a transformed patch, and the map's part of it
    return bands * (total + pass(bytesAValue * inputs) + pass(bytesAValue * outputs));
}

/// Names that are equal for the choices that share a program, as far as a problem tells.
std::vector<std::string> programNames(const ConvProblem& problem, const ConvChoice& choice)
{
    const bool finishes = choice.route != Route::SumTaps && choice.route != Route::Winograd;
    const std::string variant = text(' ', problem.half && choice.route != Route::Winograd, finishes && problem.pooled,
                                     problem.afterDepthwise, choice.route == Route::Winograd1d);
    std::vector<std::string> names;
    names.reserve(choice.family->builds() + 2);
    for (int build = 0; build < choice.family->builds(); ++build)
        names.push_back(text(nameOf(choice.family->name(), choice.tile), variant, ' ', build));
    if (choice.splits > 1)
        names.push_back("join" + variant);
    if (choice.route != Route::Direct && choice.route != Route::Winograd1d)
        names.push_back(text("route ", static_cast<int>(choice.route)));
    return names;
}

} // namespace

std::string ConvChoice::name() const
{
    constexpr const char* routes[] = {"", "unfold ", "sum-taps ", "winograd ", "winograd-1d "};
    return text(routes[static_cast<int>(route)], nameOf(family->name(), tile),
                splits == 1 ? "" : text(" split ", splits));
}

int ConvChoice::steps(const ConvProblem& inner) const
{
    return blocksOf(inner.taps() / tile.shifts * padTo(inner.groupIn, family->chunk()), tile.depth);
}

std::vector<ConvChoice> ProductFamily::choices(const ConvProblem& problem, const Target& target) const
{
    std::vector<ConvChoice> all;
    if (problem.isDepthwise() && !problem.pooled)
        return all;
    for (const Route route : routesFor(problem, *this, target))
    {
        const ConvProblem inner = innerProblem(problem, route, target.cpu);
        for (const TileShape& tile : tiles(inner, route, target))
            if (const ConvChoice choice{route, this, tile};
                problem.matrices == 0 || fitsMatrices(inner, choice, target))
                for (const int splits : splitsFor(inner, choice, target))
                    all.push_back({route, this, tile, splits});
    }
    return all;
}

std::vector<Candidate> ProductFamily::candidates(const Fusion& fusion, const Network& network) const
{
    const ConvProblem problem = problemOf(stepsOf(fusion), network);
    std::vector<Candidate> all;
    for (const ConvChoice& choice : choices(problem, network.target))
        all.push_back(candidateOf(problem, choice, network.target));
    return all;
}

Candidate candidateOf(const ConvProblem& problem, const ConvChoice& choice, const Target& target)
{
    return {choice.name(), microsecondsOf(problem, choice, target),
            [choice](Builder& builder, const Fusion& fusion) { launchProduct(builder, stepsOf(fusion), choice); },
            programNames(problem, choice)};
}

PackedLayout blockedLayout(const ConvProblem& inner, const ConvChoice& choice)
{
    const size_t block = choice.tile.columns, groupIn = inner.groupIn, depth = groupIn * inner.taps();
    const size_t columns = padTo<size_t>(inner.groupOut, block);
    return {text("blocks of ", block),
            columns,
            depth * columns,
            groupIn,
            [=](size_t column) { return column / block * block * depth + column % block; },
            [=](size_t tap, size_t in) { return (tap * groupIn + in) * block; }};
}

kernel::Product productOf(const ConvProblem& problem, const View& src, int chunk, const TileShape& tile)
{
    const int shrink = problem.pooled ? 2 : 1, matrices = std::max(problem.matrices, 1);
    kernel::Product product{};
    product.input = planesOf(src);
    product.window = slidingOf(problem.window);
    product.pixels = {computedRowsOf(problem, tile) * matrices, divisor(problem.output.y / shrink),
                      divisor(problem.output.x / shrink + tile.shifts - 1)};
    product.outputRows = problem.rows() * matrices;
    product.matrixRows = matrices > 1 ? problem.rows() : 0;
    product.groupIn = problem.groupIn;
    product.groupOut = problem.groupOut;
    product.chunksPerTap = divisor(blocksOf(problem.groupIn, chunk));
    product.tapsAcross = divisor(problem.filterSize().x / tile.shifts);
    product.tapsDown = problem.filterSize().y;
    product.columnTiles = divisor(blocksOf(problem.groupOut, tile.columns));
    return product;
}

runtime::ProgramSpec ProductJob::program(const char* file, int width) const
{
    return partProgram(builder.target(), file, width, problem.half, output.pooled);
}

kernel::Product ProductJob::product() const
{
    const TileShape& tile = choice.tile;
    kernel::Product product = productOf(problem, src, choice.family->chunk(), tile);
    product.packedOut = static_cast<int>(choice.family->layoutOf(problem, choice).columns);
    product.steps = choice.steps(problem);
    product.tiles = static_cast<int>(tileCountOf(problem, tile));
    product.splits = divisor(choice.splits);
    product.stepsPerSplit = blocksOf(product.steps, choice.splits);
    if (problem.afterDepthwise)
    {
        using graph::UnaryKind;
        const std::vector<graph::Term>& terms = before->epilogue.terms;
        const auto [kind, alpha, beta] = terms.empty() ? graph::Unary() : *terms[0].unary();
        product.firstSlope = kind == UnaryKind::LeakyRelu ? alpha : 1;
        product.firstLow = kind == UnaryKind::Clip ? alpha : kind == UnaryKind::Relu ? 0 : -INFINITY;
        product.firstHigh = kind == UnaryKind::Clip ? beta : INFINITY;
    }
    return product;
}

Launch& ProductJob::launchTiles(runtime::ProgramSpec spec, int items) const
{
    const TileShape& tile = choice.tile;
    spec.define("TILE_ROWS", tile.rows).define("TILE_COLUMNS", tile.columns).define("SLICES", tile.slices);
    spec.define("DEPTHWISE", problem.afterDepthwise ? problem.window.kernel.x : 0);
    return builder.launch(
        std::move(spec), "convolve",
        {{tileCountOf(problem, tile) * items, tile.slices, problem.filters() * choice.splits}, {items, tile.slices}},
        src, Builder::Beside{weights, src}, packFront(builder, before), product());
}

} // namespace cv::oclnet::opencl
