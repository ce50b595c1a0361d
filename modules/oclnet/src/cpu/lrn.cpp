#include "cpu/host.hpp"
#include "cpu/routine.hpp"
#include "cpu/rows.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

using graph::BinaryKind;
using graph::Lrn;
using graph::UnaryKind;

/// The neighbours of `centre` on an axis of `length`.
Span regionAround(const Lrn& lrn, int centre, int length)
{
    const int before = std::min((lrn.size - 1) / 2, centre), after = std::min(lrn.size / 2, length - 1 - centre);
    return {centre - before, before + 1 + after};
}

/// The sums of the squares of `rows` rows that are `pitch` apart. `buffer` has room for one.
void sumSquares(const float* values, int rows, int pitch, int count, float* sums, float* buffer)
{
    combineRows(BinaryKind::Mul, values, values, sums, count);
    for (int row = 1; row < rows; ++row)
    {
        combineRows(BinaryKind::Mul, values + row * pitch, values + row * pitch, buffer, count);
        combineRows(BinaryKind::Add, sums, buffer, sums, count);
    }
}

/// Turns sums of squares over regions of `regionSize` into the results for `values`.
void scaleBySums(const Lrn& lrn, float regionSize, const float* values, float* sums, int count, float* buffer)
{
    mapRow({UnaryKind::Affine, lrn.alpha / regionSize, lrn.bias}, sums, sums, count);
    if (lrn.alpha >= 0 && lrn.bias > 0 && lrn.beta != 0) // then the power can go through the vectorised logarithm
    {
        for (const graph::Unary& function :
             {graph::Unary{UnaryKind::Log}, {UnaryKind::Affine, -lrn.beta}, {UnaryKind::Exp}})
            mapRow(function, sums, sums, count);
    }
    else
    {
        std::fill_n(buffer, count, -lrn.beta);
        combineRows(BinaryKind::Pow, sums, buffer, sums, count);
    }
    combineRows(BinaryKind::Mul, values, sums, sums, count);
}

void normalizeAcrossChannels(const Lrn& lrn, const MapShape& map, const Operands& operands)
{
    parallelChunks(map.planes(), map.planeSize(), rowChunk, lrn.size, [&](int plane, Span span) {
        const int channel = plane % map.channels, offset = plane * map.planeSize() + span.first;
        const Span region = regionAround(lrn, channel, map.channels);
        const float* values = operands.inputs[0] + offset;
        float *results = operands.outputs[0] + offset, buffer[rowChunk];
        sumSquares(values - (channel - region.first) * map.planeSize(), region.count, map.planeSize(), span.count,
                   results, buffer);
        scaleBySums(lrn, float(lrn.size), values, results, span.count, buffer);
    });
}

void normalizeWithinChannels(const Lrn& lrn, const MapShape& map, const Operands& operands)
{
    const int width = map.width;
    parallelTasks(map.planes() * map.height, 2. * lrn.size * width, [&](int row) {
        const int y = row % map.height;
        const Span rows = regionAround(lrn, y, map.height);
        const float* values = operands.inputs[0] + row * width;
        float *results = operands.outputs[0] + row * width, *columnSums = threadScratch(width);
        sumSquares(values - (y - rows.first) * width, rows.count, width, width, columnSums, results);

        std::fill_n(results, width, 0.f);
        for (int shift = -std::min((lrn.size - 1) / 2, width - 1); shift <= std::min(lrn.size / 2, width - 1); ++shift)
            addScaledRow(columnSums + std::max(shift, 0), 1, results + std::max(-shift, 0), width - std::abs(shift));
        scaleBySums(lrn, float(lrn.size) * float(lrn.size), values, results, width, columnSums);
    });
}

} // namespace

Routine prepare(const Lrn& lrn, const StepContext& step)
{
    const auto normalize =
        lrn.region == graph::LrnRegion::AcrossChannels ? normalizeAcrossChannels : normalizeWithinChannels;
    return {"lrn", [=, map = MapShape(step.inputs[0])](const Operands& operands) { normalize(lrn, map, operands); }};
}

} // namespace cv::oclnet::cpu
