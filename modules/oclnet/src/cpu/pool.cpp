#include "base/arithmetic.hpp"
#include "cpu/rows.hpp"
#include "cpu/sliding_window.hpp"
#include "cpu/vector_math.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

/// What one window covers along one axis.
struct Cover
{
    Span cells;      ///< the first position in the input, and how many there are, a dilation apart
    int divisor = 1; ///< this axis's factor of an average's divisor
};

std::vector<Cover> coversAlong(int outputs, int size, int kernel, int stride, int dilation, int padBefore, int padAfter,
                               bool countPadding)
{
    std::vector<Cover> covers(outputs);
    for (int i = 0; i < outputs; ++i)
    {
        const int64_t start = int64_t(i) * stride - padBefore;
        const auto tapsBefore = [&](int64_t position) {
            return std::min<int64_t>(blocksOf(std::max<int64_t>(position - start, 0), dilation), kernel);
        };
        const int count = static_cast<int>(tapsBefore(size) - tapsBefore(0));
        covers[i].cells = {count > 0 ? static_cast<int>(start + tapsBefore(0) * dilation) : 0, count};
        covers[i].divisor = std::max(countPadding ? static_cast<int>(tapsBefore(int64_t(size) + padAfter)) : count, 1);
    }
    return covers;
}

struct PoolLayer : graph::prim::Pool
{
    MapShape in, out;
    std::vector<Cover> rows, columns;

    PoolLayer(const Pool& pool, const StepContext& step)
        : Pool(pool), in(step.inputs[0]), out(step.outputs[0]),
          rows(coversAlong(out.height, in.height, window.kernel.y, window.stride.y, window.dilation.y, window.pads.top,
                           window.pads.bottom, countPadding)),
          columns(coversAlong(out.width, in.width, window.kernel.x, window.stride.x, window.dilation.x,
                              window.pads.left, window.pads.right, countPadding))
    {
    }

    bool hasEmptyWindows() const
    {
        const auto isEmpty = [](const Cover& cover) { return cover.cells.count == 0; };
        return std::any_of(rows.begin(), rows.end(), isEmpty) || std::any_of(columns.begin(), columns.end(), isEmpty);
    }

    template <class Visit>
    void forEachCell(const float* plane, Span down, Span across, const Visit& visit) const
    {
        for (int y = 0; y < down.count; ++y)
            for (int x = 0; x < across.count; ++x)
                visit(plane[(down.first + y * window.dilation.y) * in.width + across.first + x * window.dilation.x]);
    }

    float maximum(const float* plane, const Cover& row, const Cover& column) const
    {
        float best = row.cells.count == 0 || column.cells.count == 0 ? std::numeric_limits<float>::lowest() : -infinity;
        forEachCell(plane, row.cells, column.cells, [&](float x) { best = larger(best, x); });
        return best;
    }

    float average(const float* plane, const Cover& row, const Cover& column) const
    {
        double sum = 0;
        if (row.cells.count == in.height && column.cells.count == in.width)
            sum = sumOfRow(plane, in.planeSize());
        else
            forEachCell(plane, row.cells, column.cells, [&](float x) { sum += x; });
        return static_cast<float>(sum / row.divisor / column.divisor);
    }
};

/// For windows that are few and large.
Routine poolEachWindow(const PoolLayer& layer)
{
    const auto run = [layer](const Operands& operands) {
        parallelTasks(layer.out.planes(), layer.in.planeSize(), [&](int plane) {
            const float* input = operands.inputs[0] + plane * layer.in.planeSize();
            float* output = operands.outputs[0] + plane * layer.out.planeSize();
            for (const Cover& row : layer.rows)
                for (const Cover& column : layer.columns)
                    *output++ = layer.kind == graph::PoolKind::Max ? layer.maximum(input, row, column)
                                                                   : layer.average(input, row, column);
        });
    };
    return {"pool_windows", run};
}

Routine poolInBands(const PoolLayer& layer)
{
    std::vector<float> ones, divisors;
    if (layer.kind == graph::PoolKind::Average)
    {
        ones.assign(layer.window.kernel.y * layer.window.kernel.x, 1);
        for (const Cover& row : layer.rows)
            for (const Cover& column : layer.columns)
                divisors.push_back(static_cast<float>(row.divisor * column.divisor));
    }
    const SlidingWindow window(layer.window, layer.in, layer.out);
    const auto run = [window, ones, divisors, size = layer.out.planeSize()](const Operands& operands) {
        const float zero = 0;
        const SlidingWindow::Filter filter{ones.empty() ? nullptr : ones.data(), &zero};
        window.run(filter, operands.inputs[0], operands.outputs[0], [&](Span planes, Span cells) {
            for (int plane = planes.first; plane < planes.end() && !divisors.empty(); ++plane)
            {
                float* sums = operands.outputs[0] + plane * size + cells.first;
                combineRows(graph::BinaryKind::Div, sums, &divisors[cells.first], sums, cells.count);
            }
        });
    };
    return {"pool_bands", run};
}

} // namespace

Routine prepare(const graph::prim::Pool& pool, const StepContext& step)
{
    const PoolLayer layer(pool, step);
    const bool inBands = layer.out.planeSize() >= maxLanes && !layer.hasEmptyWindows() &&
                         SlidingWindow::suits(layer.window, layer.in, layer.out);
    return inBands ? poolInBands(layer) : poolEachWindow(layer);
}

} // namespace cv::oclnet::cpu
