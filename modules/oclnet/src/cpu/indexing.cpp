// The primitives that go by indices, or that make them.
#include "cpu/host.hpp"
#include "cpu/routine.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cv::oclnet::cpu {
namespace {

using graph::ScatterKind;

/// Indices of rank 3, which broadcast, into an axis of `size`.
struct Indices
{
    graph::Shape shape;
    int size;

    /// -1 for an index that is out of range.
    int positionAt(const float* indices, int outer, int row, int inner) const
    {
        const auto along = [&](int axis, int position) { return shape[axis] == 1 ? 0 : position; };
        const double index = indices[(along(0, outer) * shape[1] + along(1, row)) * shape[2] + along(2, inner)];
        return index >= -size && index < size ? static_cast<int>(index < 0 ? index + size : index) : -1;
    }
};

template <class Number>
Number joined(ScatterKind kind, Number old, Number update)
{
    switch (kind)
    {
    case ScatterKind::Replace: break;
    case ScatterKind::Add: return old + update;
    case ScatterKind::Mul: return old * update;
    case ScatterKind::Min: return std::isnan(update) ? update : std::min(old, update);
    case ScatterKind::Max: return std::isnan(update) ? update : std::max(old, update);
    }
    return update;
}

/// Of two boxes given by opposite corners.
float intersectionOverUnion(const float* a, const float* b)
{
    const auto common = [&](int axis) {
        const auto [lowA, highA] = std::minmax(a[axis], a[axis + 2]);
        const auto [lowB, highB] = std::minmax(b[axis], b[axis + 2]);
        return std::max(std::min(highA, highB) - std::max(lowA, lowB), 0.f);
    };
    const auto area = [](const float* box) { return std::abs((box[2] - box[0]) * (box[3] - box[1])); };
    const float both = common(0) * common(1);
    return both > 0 ? both / (area(a) + area(b) - both) : 0;
}

void suppressOneClass(const graph::prim::Suppress& op, const float* boxes, const float* scores, int count, float* kept,
                      int most)
{
    const bool takesAll = op.leastScore == -std::numeric_limits<float>::infinity();
    std::vector<int> order;
    for (int box = 0; box < count; ++box)
        if (takesAll ? !std::isnan(scores[box]) : scores[box] > op.leastScore)
            order.push_back(box);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return scores[a] > scores[b]; });

    float* end = kept;
    for (auto box = order.begin(); box != order.end() && end != kept + most; ++box)
        if (std::none_of(kept, end, [&](float other) {
                return intersectionOverUnion(boxes + 4 * static_cast<int>(other), boxes + 4 * *box) > op.overlap;
            }))
            *end++ = static_cast<float>(*box);
    std::fill(end, kept + most, -1.f);
}

} // namespace

Routine prepare(const graph::prim::GatherElements&, const StepContext& step)
{
    const AxisSplit in(step.inputs[0], 1, 2), out(step.outputs[0], 1, 2);
    const auto run = [in, out, indices = Indices{step.inputs[1], in.size}](const Operands& operands) {
        parallelTasks(out.outer * out.size, 4. * out.inner, [&](int task) {
            const int outer = task / out.size;
            for (int inner = 0; inner < out.inner; ++inner)
            {
                const int position = indices.positionAt(operands.inputs[1], outer, task % out.size, inner);
                operands.outputs[0][task * out.inner + inner] =
                    position < 0 ? std::numeric_limits<float>::quiet_NaN()
                                 : operands.inputs[0][in.offset(outer, position) + inner];
            }
        });
    };
    return {"gather_elements", run};
}

Routine prepare(const graph::prim::Scatter& scatter, const StepContext& step)
{
    const AxisSplit out(step.outputs[0], 1, 2), updates(step.inputs[2], 1, 2);
    const auto run = [scatter, out, updates, indices = Indices{step.inputs[1], out.size}](const Operands& operands) {
        parallelTasks(out.outer, (out.size + 4. * updates.size) * out.inner, [&](int outer) {
            float* output = operands.outputs[0] + out.offset(outer);
            std::copy_n(operands.inputs[0] + out.offset(outer), out.size * out.inner, output);
            const float* update = operands.inputs[2] + updates.offset(outer);
            for (int row = 0; row < updates.size; ++row)
                for (int inner = 0; inner < out.inner; ++inner, ++update)
                    if (const int position = indices.positionAt(operands.inputs[1], outer, row, inner); position >= 0)
                    {
                        float& target = output[position * out.inner + inner];
                        target = scatter.wide
                                     ? wordOf(joined<int64_t>(scatter.kind, integerIn(target), integerIn(*update)))
                                     : joined(scatter.kind, target, *update);
                    }
        });
    };
    return {"scatter", run};
}

Routine prepare(const graph::prim::CumSum& sum, const StepContext& step)
{
    const auto run = [sum, split = AxisSplit(step.inputs[0], 1, 2)](const Operands& operands) {
        constexpr int linesAtOnce = 256;
        parallelChunks(split.outer, split.inner, linesAtOnce, split.size, [&](int outer, Span lines) {
            double totals[linesAtOnce] = {};
            for (int i = 0; i < split.size; ++i)
            {
                const int first = split.offset(outer, sum.reverse ? split.size - 1 - i : i) + lines.first;
                for (int line = 0; line < lines.count; ++line)
                {
                    const double before = totals[line];
                    totals[line] += operands.inputs[0][first + line];
                    operands.outputs[0][first + line] = static_cast<float>(sum.exclusive ? before : totals[line]);
                }
            }
        });
    };
    return {"cum_sum", run};
}

Routine prepare(const graph::prim::Suppress& suppress, const StepContext& step)
{
    const auto run = [suppress, scores = step.inputs[1], most = step.outputs[0][2]](const Operands& operands) {
        const int classes = scores[1], count = scores[2];
        parallelTasks(scores[0] * classes, 4. * count, [&](int line) {
            suppressOneClass(suppress, operands.inputs[0] + line / classes * count * 4,
                             operands.inputs[1] + line * count, count, operands.outputs[0] + line * most, most);
        });
    };
    return {"suppress", run};
}

} // namespace cv::oclnet::cpu
