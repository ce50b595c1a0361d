#include "opencl/product/estimate.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::opencl {
namespace {

double bytesMoved(const ConvProblem& inner, const ConvChoice& choice)
{
    const double element = inner.half ? 2 : 4;
    const bool bareSums = choice.splits > 1 || choice.route == Route::SumTaps;
    const double output = bareSums ? 4.0 * choice.splits : element * (inner.pooled ? 0.25 : inner.residual ? 2 : 1);
    return element * inner.batch * inner.input.y * inner.input.x * inner.inChannels +
           inner.outChannels * (output * inner.rows() + element * inner.taps() * inner.groupIn);
}

double registersAnItem(const Footprint& footprint, const TileShape& tile)
{
    return footprint.otherRegisters + footprint.registersASum * tile.rows * tile.columns / footprint.sliceItems;
}

} // namespace

int residentGroups(const Footprint& footprint, const TileShape& tile, const Architecture& architecture)
{
    const double registers = std::min<double>(architecture.registersAnItem, registersAnItem(footprint, tile));
    const double groups =
        std::min(1024. * architecture.localKiB / std::max(static_cast<double>(footprint.localBytes), 1.),
                 256. * architecture.registersKiB / (registers * footprint.sliceItems * tile.slices));
    return std::clamp(static_cast<int>(groups), 1, 32);
}

bool fits(const ConvProblem& inner, const TileShape& tile, const Footprint& footprint, int chunk, const Target& target)
{
    // Behind a depthwise layer, each input that a work-item brings is a window, unrolled.
    const int inputsAnItem = tile.rows * tile.depth / chunk / footprint.sliceItems;
    return footprint.sliceItems * tile.slices <= target.maxGroupSize &&
           registersAnItem(footprint, tile) <= target.architecture->registersAnItem &&
           (!inner.afterDepthwise || inputsAnItem <= 4);
}

double microsecondsOnGpu(const ConvProblem& inner, const ConvChoice& choice, const Rates& rates,
                         const Footprint& footprint, const Target& target)
{
    const Architecture &own = *target.architecture, &fitted = referenceArchitecture();
    const TileShape& tile = choice.tile;
    const double groups = static_cast<double>(tileCountOf(inner, tile)) * inner.filters() * choice.splits;
    const double groupsAUnit = std::ceil(groups / target.computeUnits);
    const double steps = blocksOf(blocksOf(choice.steps(inner), choice.splits), tile.slices);
    const double items = footprint.sliceItems, outputs = tile.rows * tile.columns;
    const double depth = tile.depth * tile.slices;
    // A depthwise layer in front makes each input many loads, of which the pipeline hides none.
    const double loadsAnInput = inner.afterDepthwise ? inner.window.kernel.y * inner.window.kernel.x : 1;
    const double copied = (tile.rows * loadsAnInput + tile.columns * tile.shifts) * depth;

    const double waitsAStep =
        rates.step + rates.load * copied / (items * tile.slices) + rates.trip / std::max(tile.stages - 1, 1);
    const double rounds = std::ceil(groupsAUnit / residentGroups(footprint, tile, own));
    const double starts = tile.persistent ? 1 + 0.2 * (rounds - 1) : rounds;
    const double waits = starts * rates.group + rounds * (rates.sum * outputs / items + steps * waitsAStep);
    const double aMultiplication = rates.multiplication + rates.reread * (1.0 / tile.partRows + 1.0 / tile.partColumns);
    const double work =
        groupsAUnit * (fitted.multiplications / own.multiplications) *
        (rates.output * outputs + steps * (aMultiplication * outputs * depth * tile.shifts + rates.copied * copied));
    const double memory = rates.byte * (fitted.bytes / own.bytes) * bytesMoved(inner, choice) *
                          std::max(inner.matrices, 1) / target.computeUnits;
    // The largest of the three, and somewhat more where they are close.
    return 2.5 + std::cbrt(waits * waits * waits + work * work * work + memory * memory * memory);
}

} // namespace cv::oclnet::opencl
