// Products on any GPU: kernels/conv/gemm.cl.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/product/estimate.hpp"

namespace cv::oclnet::opencl {
namespace {

class PortableProducts final : public ProductFamily
{
public:
    const char* name() const override { return "gemm"; }
    int chunk() const override { return 4; }
    int groupsAUnit() const override { return 4; }

    std::vector<TileShape> tiles(const ConvProblem& inner, Route, const Target& target) const override
    {
        // clang-format off
        constexpr TileShape all[] = {
            // rows columns  part  depth slices
            {   128,     64, 8, 8,    16},
            {    64,     32, 8, 4,    16,     2},
            {   128,     32, 8, 4,    16},
            {    64,     64, 8, 4,    16},
            {    32,     64, 4, 4,    16,     2},
            {    32,     32, 4, 4,    16,     4},
            {    32,     32, 4, 4,    16},
        };
        // clang-format on
        std::vector<TileShape> fitting;
        if (target.cpu || (inner.half && target.tensorCores.localBytes > 0))
            return fitting;
        for (const TileShape& tile : all)
        {
            const Footprint footprint = footprintOf(tile);
            // Each vector of the next step's inputs waits in registers, with the place of its pixel.
            const bool bringsMany = tile.rows * tile.depth / chunk() > 2 * footprint.sliceItems;
            if (fits(inner, tile, footprint, chunk(), target) && footprint.localBytes <= target.localBytes &&
                !(bringsMany && target.hasFewRegisters()))
                fitting.push_back(tile);
        }
        return fitting;
    }

    double microseconds(const ConvProblem& inner, const ConvChoice& choice, const Target& target) const override
    {
        constexpr Rates rates = {3.09, 0.0464, 0.0137, 0.216, 0.216, 8.73e-5, 4.39e-6, 4.74e-5, 3.73e-6, 4.3e-5};
        return microsecondsOnGpu(inner, choice, rates, footprintOf(choice.tile), target);
    }

    PackedLayout layoutOf(const ConvProblem& inner, const ConvChoice& choice) const override
    {
        const size_t columns = padTo(inner.groupOut, 4), groupIn = padTo(inner.groupIn, 4);
        const size_t depth = static_cast<size_t>(choice.steps(inner)) * choice.tile.depth;
        return {text("rows to a depth of ", depth),
                columns,
                depth * columns,
                0,
                [](size_t column) { return column; },
                [=](size_t tap, size_t in) { return (tap * groupIn + in) * columns; }};
    }

    std::pair<Launch&, View> launch(const ProductJob& job) const override
    {
        const TileShape& tile = job.choice.tile;
        auto program = job.program("conv/gemm.cl", 4).define("TILE_DEPTH", tile.depth);
        program.define("PART_ROWS", tile.partRows).define("PART_COLUMNS", tile.partColumns);
        return {job.launchTiles(program, footprintOf(tile).sliceItems), job.src};
    }

private:
    static Footprint footprintOf(const TileShape& tile)
    {
        return {tile.rows / tile.partRows * (tile.columns / tile.partColumns),
                sizeof(float) * 2 * (tile.rows + tile.columns) * tile.depth * tile.slices, 1.5};
    }
};

} // namespace

OCLNET_FAMILY(gemm, PortableProducts())

} // namespace cv::oclnet::opencl
