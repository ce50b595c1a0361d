#include "base/arithmetic.hpp"
#include "opencl/conv/selection.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::opencl {
namespace {

double familyOnCpu(const ConvProblem& inner, const ConvChoice& choice)
{
    const Tile& tile = choice.tile;
    const double depth = static_cast<double>(inner.taps()) * inner.groupIn;
    const double columns = static_cast<double>(padTo(inner.groupOut, tile.columns)) * inner.groups();
    if (choice.family == Family::FullyConnected)
        return inner.rows() * columns * depth / 4e3;
    const double efficiency = tile.columns == 8 ? 0.7 : tile.columns == 16 ? 1 : 0.97;
    return padTo(inner.rows(), tile.partRows) * columns * (depth + 8) / (45e3 * efficiency) + columns * depth / 4e3;
}

double familyOnGpu(const ConvProblem& inner, const ConvChoice& choice, const Target& target)
{
    const Tile& tile = choice.tile;
    const double groups = static_cast<double>(blocksOf(inner.rows(), tile.rows)) * blocksOf(inner.groupOut, tile.columns) *
                          inner.groups() * choice.splits;
    const double steps = blocksOf(blocksOf(stepsOf(inner, choice), choice.splits), tile.slices);
    const double perUnit = std::ceil(groups / target.computeUnits);
    if (choice.family == Family::FullyConnected)
        return 2 + std::max(steps / 8, perUnit * steps * tile.slices * 16 / 25e3);
    const bool tensor = choice.family == Family::TensorCores;
    const double area = static_cast<double>(tile.rows) * tile.columns * tile.depth * tile.slices;
    const double edge = static_cast<double>(tile.rows + tile.columns) * tile.depth * tile.slices;
    const double throughput = tensor ? std::max(area / 1100, edge * 2 / 36) : area / 100 * (1 + 2.0 / tile.partRows + 2.0 / tile.partColumns - 0.5);
    const double serial = tensor ? std::max(tile.partRows * tile.partColumns / 5.0 + 250, 900.0 / (tile.stages - 1)) : std::max(700.0, tile.partRows * tile.partColumns * tile.depth * 1.5);
    return 2 + (1500 + steps * std::max(perUnit * throughput, serial) + perUnit * tile.rows * tile.columns / 12) / 1750;
}

} // namespace

double estimateMicroseconds(const ConvProblem& problem, const ConvChoice& choice, const Target& target)
{
    if (choice.family == Family::Reference)
        return problem.flops();
    if (choice.family == Family::Depthwise)
    {
        const double items = static_cast<double>(problem.rows()) * problem.outChannels / choice.tile.columns;
        return (target.cpu || items > 1000.0 * target.computeUnits) ? 1.0 / choice.tile.rows : choice.tile.rows;
    }
    const ConvProblem inner = innerProblem(problem, choice.route, target.cpu);
    const double family = target.cpu ? familyOnCpu(inner, choice) : familyOnGpu(inner, choice, target);
    const auto pass = [&](double bytes) { return target.cpu ? 10 + bytes / 8e3 : 3 + bytes / (18e3 * target.computeUnits); };
    const double inputPixels = static_cast<double>(inner.batch) * inner.input.y * inner.input.x;
    double total = family + (choice.splits > 1 ? pass(8.0 * choice.splits * inner.rows() * inner.outChannels) : 0);
    switch (choice.route)
    {
    case Route::Direct: return total + (!target.cpu && problem.inChannels <= 4 ? pass(inputPixels * 48) : 0);
    case Route::Unfold: return total + pass(inputPixels * 4 * inner.inChannels);
    case Route::SumTaps: return total + pass(inputPixels * 8 * inner.outChannels);
    case Route::Winograd: break;
    }
    const graph::Extent patches = patchesOf(problem);
    total += pass(inputPixels * 6 * inner.inChannels) + pass(inputPixels * 6 * inner.outChannels);
    return total * problem.batch * patches.y * patches.x / inputPixels;
}

} // namespace cv::oclnet::opencl
