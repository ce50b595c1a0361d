// Resizing and padding by tables: input rows are blended first, in vectors, and the result is then sampled.
#include "cpu/host.hpp"
#include "cpu/routine.hpp"
#include "cpu/rows.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

using graph::prim::Resample;
using graph::prim::ResampleAxis;

/// Output row `y`, still at the input's width: a row of the plane, or `buffer`.
const float* blendRows(const ResampleAxis& rows, int y, const float* plane, int width, float* buffer)
{
    if (rows.taps == 1)
        return plane + rows.positions[y] * width;
    std::fill_n(buffer, width, 0.f);
    for (size_t tap = size_t(y) * rows.taps; tap < size_t(y + 1) * rows.taps; ++tap)
        if (rows.weights[tap] != 0)
            addScaledRow(plane + rows.positions[tap] * width, rows.weights[tap], buffer, width);
    return buffer;
}

void sampleRow(const ResampleAxis& columns, float fill, const float* row, float* output)
{
    if (columns.taps == 1)
    {
        for (const int position : columns.positions)
            *output++ = position < 0 ? fill : row[position];
        return;
    }
    for (size_t first = 0; first < columns.positions.size(); first += columns.taps)
    {
        float sum = 0;
        for (size_t tap = first; tap < first + columns.taps; ++tap)
            if (columns.weights[tap] != 0)
                sum += columns.weights[tap] * row[columns.positions[tap]];
        *output++ = sum;
    }
}

void resampleRows(const Resample& resample, const MapShape& in, const MapShape& out, const Operands& operands,
                  int first, int last)
{
    const ResampleAxis& rows = resample.rows;
    float* buffer = threadScratch(in.width);
    for (int row = first; row < last; ++row)
    {
        const int y = row % out.height;
        const float* plane = operands.inputs[0] + row / out.height * in.planeSize();
        float* output = operands.outputs[0] + row * out.width;
        if (rows.taps == 1 && rows.positions[y] < 0)
            std::fill_n(output, out.width, resample.fill);
        else if (rows.taps == 1 && row > first && y > 0 && rows.positions[y] == rows.positions[y - 1])
            std::copy_n(output - out.width, out.width, output);
        else
            sampleRow(resample.columns, resample.fill, blendRows(rows, y, plane, in.width, buffer), output);
    }
}

} // namespace

Routine prepare(const Resample& resample, const StepContext& step)
{
    const auto run = [resample, in = MapShape(step.inputs[0]),
                      out = MapShape(step.outputs[0])](const Operands& operands) {
        parallelRanges(out.planes() * out.height, 1. * out.width * resample.columns.taps,
                       [&](int first, int last) { resampleRows(resample, in, out, operands, first, last); });
    };
    return {"resample", run};
}

} // namespace cv::oclnet::cpu
