#include "opencl/product/ring.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace cv::oclnet::opencl {

PackedLayout RingFamily::layoutOf(const ConvProblem& inner, const ConvChoice& choice) const
{
    const size_t columns = padTo(inner.groupOut, 32), groupIn = padTo(inner.groupIn, 8), shifts = choice.tile.shifts;
    return {text("ring with shifts ", shifts),
            columns,
            size_t{64} * choice.steps(inner) * shifts * columns,
            0,
            [](size_t column) { return laneOrdered(column) * 64; },
            [=](size_t tap, size_t in) {
                const size_t at = tap / shifts * groupIn + in;
                return (at / 64 * shifts + tap % shifts) * 64 * columns + at % 64;
            }};
}

Footprint RingFamily::footprintOf(const TileShape& tile)
{
    const size_t stepElements = static_cast<size_t>(tile.rows + tile.columns * tile.shifts) * tile.depth * tile.slices;
    return {32 * (tile.rows / tile.partRows) * (tile.columns / tile.partColumns),
            stepElements * tile.stages * bytesOf(ElementType::Half), 1.1, tile.persistent ? 72. : 56.};
}

std::vector<TileShape> RingFamily::fitting(const std::vector<TileShape>& all, const ConvProblem& inner,
                                           const Target& target) const
{
    const graph::Window& window = inner.window;
    std::vector<TileShape> tiles;
    for (const TileShape& tile : all)
    {
        const bool canShift = window.kernel.x == tile.shifts && window.stride.x == 1 && window.dilation.x == 1 &&
                              !inner.pooled && !inner.afterDepthwise;
        if (inner.half && fits(inner, tile, footprintOf(tile), chunk(), target) &&
            footprintOf(tile).localBytes <= target.tensorCores.localBytes &&
            (!inner.pooled || tile.partRows % 32 == 0) && (tile.shifts == 1 || canShift))
            tiles.push_back(tile);
    }
    return tiles;
}

std::pair<Launch&, View> RingFamily::launchRing(const ProductJob& job, runtime::ProgramSpec program)
{
    const TileShape& tile = job.choice.tile;
    program.define("EMULATED", job.builder.target().emulatedTensorCores).define("SHIFTS", tile.shifts);
    program.define("WARP_ROWS", tile.partRows).define("WARP_COLUMNS", tile.partColumns).define("STAGES", tile.stages);
    return {job.launchTiles(std::move(program), footprintOf(tile).sliceItems), job.src};
}

} // namespace cv::oclnet::opencl
