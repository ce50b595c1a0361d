// Models of how long a convolution takes. They only have to rank the candidates for one layer.
//
// A GPU is bound by the chain of waits in a work-group, by the throughput of a compute unit, or by memory. The rates
// were fitted, by least squares on the logarithm, to what `oclnet tune --all` measures on Hopper for some 170 layers of
// nine networks. On other GPUs the same trade-offs hold roughly, and the tuner finds the rest.
#include "base/arithmetic.hpp"
#include "opencl/conv/selection.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::opencl {
namespace {

/// Microseconds.
struct Rates
{
    // The chain of waits: for a work-group, for each sum and each load of a work-item, for a step, and for a step's
    // trip to memory, which the stages share.
    double group, sum, load, step, trip;
    // The throughput: for each output, multiplication, element brought to local memory, and element read from there.
    double output, multiplication, copied, reread;
    double byte; ///< of global memory, for one compute unit
};

Rates ratesOf(Family family)
{
    switch (family)
    {
    case Family::Warpgroups: return {2.05, 0.0251, 0, 0.144, 0.789, 4.77e-6, 4.5e-7, 6.39e-6, 0, 4.2e-5};
    case Family::TensorCores: return {3.04, 0.0109, 0.00679, 0.08, 0.0964, 1.37e-5, 3.66e-7, 2.03e-5, 1.27e-7, 4.3e-5};
    case Family::FullyConnected: return {3, 0.00673, 0.00269, 0.0453, 0.0453, 3e-5, 3.01e-7, 1.2e-5, 1.02e-6, 3.2e-5};
    default: return {3.09, 0.0464, 0.0137, 0.216, 0.216, 8.73e-5, 4.39e-6, 4.74e-5, 3.73e-6, 4.3e-5};
    }
}

/// The work-groups that a compute unit holds at once, by its local memory and its registers.
double residentGroups(const ConvChoice& choice, double sumsAnItem)
{
    constexpr double localBytes = 224 << 10, registers = 64 << 10;
    const double registersAnItem = std::min(255.0, 56 + (choice.onTensorCores() ? 1.1 : 1.5) * sumsAnItem);
    const double groups = std::min(localBytes / static_cast<double>(localBytesOf(choice)),
                                   registers / (registersAnItem * sliceItemsOf(choice) * choice.tile.slices));
    return std::clamp(std::floor(groups), 1.0, 32.0);
}

double bytesMoved(const ConvProblem& inner, const ConvChoice& choice)
{
    const double element = inner.half ? 2 : 4;
    const bool bareSums = choice.splits > 1 || choice.route == Route::SumTaps;
    const double output = bareSums ? 4.0 * choice.splits : element * (inner.pooled ? 0.25 : inner.residual ? 2 : 1);
    return element * inner.batch * inner.input.y * inner.input.x * inner.inChannels +
           inner.outChannels * (output * inner.rows() + element * inner.taps() * inner.groupIn);
}

double familyOnGpu(const ConvProblem& inner, const ConvChoice& choice, const Target& target)
{
    const Tile& tile = choice.tile;
    const Rates rates = ratesOf(choice.family);
    const double groups = static_cast<double>(tileCountOf(inner, tile)) * inner.groups() * choice.splits;
    const double groupsAUnit = std::ceil(groups / target.computeUnits);
    const double steps = blocksOf(blocksOf(stepsOf(inner, choice), choice.splits), tile.slices);
    const double items = sliceItemsOf(choice), outputs = tile.rows * tile.columns;
    const double depth = tile.depth * tile.slices;
    // A depthwise layer in front makes each input many loads, of which the pipeline hides none.
    const double loadsAnInput = inner.afterDepthwise ? inner.window.kernel.y * inner.window.kernel.x : 1;
    const double copied = (tile.rows * loadsAnInput + tile.columns * tile.shifts) * depth;

    const double waitsAStep =
        rates.step + rates.load * copied / (items * tile.slices) + rates.trip / std::max(tile.stages - 1, 1);
    const double waits = std::ceil(groupsAUnit / residentGroups(choice, outputs / items)) *
                         (rates.group + rates.sum * outputs / items + steps * waitsAStep);
    const double aMultiplication = rates.multiplication + rates.reread * (1.0 / tile.partRows + 1.0 / tile.partColumns);
    const double work =
        groupsAUnit *
        (rates.output * outputs + steps * (aMultiplication * outputs * depth * tile.shifts + rates.copied * copied));
    const double memory = rates.byte * bytesMoved(inner, choice) / target.computeUnits;
    // The largest of the three, and somewhat more where they are close.
    return 2.5 + std::cbrt(waits * waits * waits + work * work * work + memory * memory * memory);
}

/// For two cores with AVX2; more cores change no ranking.
double familyOnCpu(const ConvProblem& inner, const ConvChoice& choice)
{
    constexpr double multiplicationsAMicrosecond = 70e3, weightsAMicrosecond = 5e3, depthOfTheEpilogue = 8;
    const Tile& tile = choice.tile;
    const double depth = static_cast<double>(inner.taps()) * inner.groupIn;
    const double columns = static_cast<double>(padTo(inner.groupOut, tile.columns)) * inner.groups();
    const double streaming = columns * depth / weightsAMicrosecond;
    if (choice.family == Family::FullyConnected)
        return inner.rows() * streaming;
    // One vector of columns needs a load for every multiplication.
    const double rate = multiplicationsAMicrosecond * (tile.columns == 8 ? 0.7 : 1);
    return padTo(inner.rows(), tile.partRows) * columns * (depth + depthOfTheEpilogue) / rate + streaming;
}

/// A launch that only moves so many bytes.
double pass(double bytes, const Target& target)
{
    return target.cpu ? 10 + bytes / 12e3 : 4.2 + bytes / (30e3 * target.computeUnits);
}

} // namespace

double estimateMicroseconds(const ConvProblem& problem, const ConvChoice& choice, const Target& target)
{
    if (choice.family == Family::Reference)
        return problem.flops();
    if (choice.family == Family::Depthwise) // a longer run loads less, but is a longer chain of waits
        return pass(bytesMoved(problem, choice) * (1 + 1.0 / choice.tile.rows), target) + 0.2 * choice.tile.rows;

    const ConvProblem inner = innerProblem(problem, choice.route, target.cpu);
    const double inputs = static_cast<double>(inner.batch) * inner.input.y * inner.input.x * inner.inChannels;
    const double outputs = static_cast<double>(inner.rows()) * inner.outChannels;
    double total = target.cpu ? familyOnCpu(inner, choice) : familyOnGpu(inner, choice, target);
    if (choice.splits > 1)
        total += pass(4 * outputs * choice.splits, target);
    switch (choice.route)
    {
    case Route::Direct: return total;
    case Route::Unfold: return total + pass(inputs * (problem.half ? 3 : 6), target);
    case Route::SumTaps: return total + pass(6 * outputs, target);
    case Route::Winograd: break;
    }
    const graph::Extent patches = patchesOf(problem);
    const double bands = static_cast<double>(problem.batch) * patches.y * patches.x / inner.rows();
    constexpr double bytesAValue = 4 * (36 + 16) / 36.0; // a transformed patch, and the map's part of it
    return bands * (total + pass(bytesAValue * inputs, target) + pass(bytesAValue * outputs, target));
}

} // namespace cv::oclnet::opencl
