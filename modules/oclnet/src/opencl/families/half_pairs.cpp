// Products in pairs of halves, on GPUs that have no matrix unit: kernels/conv/half_pairs.cl.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/product/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::opencl {
namespace {

// As in the kernel.
constexpr int chunkDepth = 8, stepDepth = 32;
constexpr float roomForRounding = 1.02f;

/// Divides each column of a group's packed weights by a power of two, and stores the exponents behind them. The weights
/// of a step then add up to less than 1, so their products with halves cannot overflow; and the largest such sum is
/// about 1/2, so the products of small inputs do not vanish.
void normalize(float* weights, size_t depth, size_t columns)
{
    std::vector<float> largest(columns);
    for (size_t step = 0; step < depth; step += stepDepth)
        for (size_t column = 0; column < columns; ++column)
        {
            float sum = 0;
            for (size_t chunk = step; chunk < step + stepDepth; chunk += chunkDepth)
                for (size_t i = 0; i < chunkDepth; ++i)
                    sum += std::abs(weights[chunk * columns + column * chunkDepth + i]);
            largest[column] = std::max(largest[column], sum);
        }

    std::vector<float> factors;
    for (size_t column = 0; column < columns; ++column)
    {
        const int exponent = std::clamp(std::ilogb(largest[column] * roomForRounding), -100, 100) + 1;
        weights[depth * columns + column] = static_cast<float>(exponent);
        factors.insert(factors.end(), chunkDepth, std::ldexp(1.f, -exponent));
    }
    for (size_t chunk = 0; chunk < depth; chunk += chunkDepth)
        for (size_t i = 0; i < factors.size(); ++i)
            weights[chunk * columns + i] *= factors[i];
}

class HalfPairs final : public ProductFamily
{
public:
    const char* name() const override { return "half-pairs"; }
    int chunk() const override { return chunkDepth; }
    int groupsAUnit() const override { return 4; }
    /// Each of its terms is whole steps, and at least one for each slice.
    bool hasWinograd1d(const ConvProblem& problem) const override
    {
        return problem.inChannels % stepDepth == 0 && problem.inChannels * problem.window.kernel.x >= 2 * stepDepth;
    }

    std::vector<TileShape> tiles(const ConvProblem& inner, Route route, const Target& target) const override
    {
        // clang-format off
        static const std::vector<TileShape> direct = {
            // rows columns  part      depth slices
            {    64,     64, 4, 8, stepDepth},
            {   128,     32, 4, 8, stepDepth},
            {    64,     32, 2, 8, stepDepth},
            {    32,     64, 2, 8, stepDepth,     2},
            {    32,     32, 2, 8, stepDepth,     4},
            {    32,     32, 1, 8, stepDepth},
            {    16,     32, 1, 8, stepDepth,     4},
        }, winograd = {
            {    64,     64, 4, 8, stepDepth},
            {   128,     32, 4, 8, stepDepth},
            {    32,     64, 4, 8, stepDepth,     2},
            {    32,     64, 2, 8, stepDepth},
        };
        // clang-format on
        std::vector<TileShape> fitting;
        // Computed weights have no bound by which to scale them.
        if (target.matrixUnit != MatrixUnit::HalfPairs || !inner.half || inner.matrices > 0)
            return fitting;
        for (const TileShape& tile : route == Route::Winograd1d ? winograd : direct)
        {
            const Footprint footprint = footprintOf(tile, route);
            const bool spills = target.hasFewRegisters() && (route == Route::Winograd1d || tile.partRows > 2);
            if (!spills && fits(inner, tile, footprint, chunk(), target) && footprint.localBytes <= target.localBytes &&
                (!inner.pooled || tile.partRows % 4 == 0))
                fitting.push_back(tile);
        }
        return fitting;
    }

    double microseconds(const ConvProblem& inner, const ConvChoice& choice, const Target& target) const override
    {
        constexpr Rates direct = {3.59, 0.0321, 0.0128, 0.113, 0.113, 2.5e-4, 2.39e-6, 3.35e-5, 1.94e-6, 4.3e-5};
        constexpr Rates winograd = {1.62, 0.144, 0.00478, 0.176, 0.176, 2.84e-4, 3.47e-6, 2.3e-5, 7.02e-7, 4.3e-5};
        return microsecondsOnGpu(inner, choice, choice.route == Route::Winograd1d ? winograd : direct,
                                 footprintOf(choice.tile, choice.route), target);
    }

    /// Within a chunk, neighbouring pairs are swapped, as include/pairs.cl wants them.
    PackedLayout layoutOf(const ConvProblem& inner, const ConvChoice& choice) const override
    {
        const size_t columns = padTo(inner.groupOut, 8), groupIn = padTo(inner.groupIn, chunkDepth);
        const size_t depth = static_cast<size_t>(choice.steps(inner)) * stepDepth;
        return {"normalized chunks",
                columns,
                (depth + 1) * columns,
                0,
                [](size_t column) { return column * chunkDepth; },
                [=](size_t tap, size_t in) {
                    const size_t at = tap * groupIn + in, inChunk = at % chunkDepth;
                    return (at - inChunk) * columns + (inChunk ^ 2);
                },
                [=](float* group) { normalize(group, depth, columns); }};
    }

    std::pair<Launch&, View> launch(const ProductJob& job) const override
    {
        const TileShape& tile = job.choice.tile;
        auto program = job.program("conv/half_pairs.cl", chunk()).define("MY_ROWS", tile.partRows);
        program.define("WINOGRAD", job.choice.route == Route::Winograd1d);
        program.define("EMULATED", job.builder.target().emulatedMatrixUnit);
        Launch& launch = job.launchTiles(program, footprintOf(tile, job.choice.route).sliceItems);
        kernel::Pixels output = pixelsOf(job.output.dst.shape);
        output.count *= job.output.pooled ? 4 : 1;
        job.builder.append(launch, output);
        return {launch, job.src};
    }

private:
    static Footprint footprintOf(const TileShape& tile, Route route)
    {
        const int spacedLines = (tile.rows + tile.columns) * 9 / 8 + 2;
        return {tile.rows / tile.partRows * (tile.columns / tile.partColumns),
                sizeof(uint16_t) * 2 * spacedLines * stepDepth * tile.slices, route == Route::Winograd1d ? 3.75 : 2.5,
                48};
    }
};

} // namespace

OCLNET_FAMILY(half_pairs, HalfPairs())

} // namespace cv::oclnet::opencl
