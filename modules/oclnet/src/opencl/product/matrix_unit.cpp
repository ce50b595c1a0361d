#include "opencl/product/matrix_unit.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace cv::oclnet::opencl {
namespace {

// As in the kernel.
constexpr int items = 64, stepDepth = 16;

constexpr Footprint footprint = {items, 0, 1};

} // namespace

std::vector<TileShape> MatrixUnitFamily::tiles(const ConvProblem& inner, Route, const Target& target) const
{
    std::vector<TileShape> fitting;
    if (target.matrixUnit != instruction_.unit || !inner.half || inner.afterDepthwise)
        return fitting;
    for (const auto& [down, across] : instruction_.parts)
    {
        const int rows = down * instruction_.pixels, columns = across * instruction_.channels;
        const TileShape tile{items / instruction_.lanes * rows, columns, rows, columns, stepDepth};
        if (fits(inner, tile, footprint, chunk(), target) && (!inner.pooled || down % 4 == 0))
            fitting.push_back(tile);
    }
    return fitting;
}

double MatrixUnitFamily::microseconds(const ConvProblem& inner, const ConvChoice& choice, const Target& target) const
{
    // Those of the portable kernel, with the unit's gain, and with operands that come from the first cache.
    const Rates rates = {3.09, 0.0464, 0, 0.108, 0.108, 8.73e-5, 4.39e-6 / instruction_.gain, 0, 1e-5, 4.3e-5};
    return microsecondsOnGpu(inner, choice, rates, footprint, target);
}

PackedLayout MatrixUnitFamily::layoutOf(const ConvProblem& inner, const ConvChoice& choice) const
{
    const size_t width = choice.tile.columns, columns = padTo<size_t>(inner.groupOut, width);
    const size_t depth = static_cast<size_t>(choice.steps(inner)) * stepDepth, groupIn = padTo(inner.groupIn, chunk());
    return {text(name(), " in blocks of ", width),
            columns,
            depth * columns,
            0,
            [this, width, depth](size_t column) {
                const size_t channel = column % instruction_.channels;
                return column / width * width * depth + (column % width - channel) * stepDepth +
                       instruction_.ofChannel(static_cast<int>(channel));
            },
            [this, width, groupIn](size_t tap, size_t in) {
                const size_t at = tap * groupIn + in;
                return at / stepDepth * stepDepth * width + instruction_.ofDepth(static_cast<int>(at % stepDepth));
            }};
}

std::pair<Launch&, View> MatrixUnitFamily::launch(const ProductJob& job) const
{
    const TileShape& tile = job.choice.tile;
    auto program = job.program("conv/matrix_units.cl", chunk()).define(instruction_.macro, 1);
    program.define("EMULATED", job.builder.target().emulatedMatrixUnit);
    program.define("PART_ROWS", tile.partRows / instruction_.pixels);
    program.define("PART_VECTORS", tile.partColumns / instruction_.channels);
    return {job.launchTiles(std::move(program), items), job.src};
}

} // namespace cv::oclnet::opencl
