#include "graph/rewrite/rewriter.hpp"
#include "graph/rewrite/rewrites.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace cv::oclnet::graph {
namespace {

/// Whether `next` is the slice that begins where `first`, which is `length` long, ends.
bool continues(const Step* first, int length, const Step* next, int axis)
{
    const auto* a = first ? std::get_if<prim::Strided>(&first->op) : nullptr;
    const auto* b = next ? std::get_if<prim::Strided>(&next->op) : nullptr;
    if (!a || !b || first->inputs != next->inputs || a->axes != b->axes)
        return false;
    std::vector<int> end = a->start;
    end[a->axes[axis].source] += length * a->axes[axis].step;
    return end == b->start;
}

/// The neighbouring pieces of a split become one piece.
void rejoinSlices(Rewriter& rewriter, Step& step, int axis)
{
    std::vector<ValueId> parts;
    for (size_t first = 0, end = 0; first < step.inputs.size(); first = end)
    {
        const Step* slice = rewriter.producer(step.inputs[first]);
        Shape shape = rewriter.shape(step.inputs[first]);
        for (end = first + 1;
             end < step.inputs.size() && continues(slice, shape[axis], rewriter.producer(step.inputs[end]), axis);
             ++end)
            shape[axis] += rewriter.shape(step.inputs[end])[axis];
        parts.push_back(end == first + 1
                            ? step.inputs[first]
                            : rewriter.strided(slice->inputs[0], std::get<prim::Strided>(slice->op), shape));
    }
    step.inputs = std::move(parts);
}

/// As when a decoder stacks the results of all its layers, and the model then takes the last.
void readPartInstead(Rewriter& rewriter, const Step& step, prim::Strided view)
{
    const Step* whole = rewriter.feeder(step.inputs[0]);
    const auto* concat = whole ? std::get_if<prim::Concat>(&whole->op) : nullptr;
    if (!concat)
        return;
    const Shape& shape = rewriter.shape(step.outputs[0]);
    int& start = view.start[concat->axis];
    int before = 0, after = 0; // how far the view reaches from its start
    for (size_t axis = 0; axis < shape.size(); ++axis)
        if (const auto [source, stride] = view.axes[axis]; source == concat->axis)
            (stride < 0 ? before : after) += std::abs(stride) * (shape[axis] - 1);
    for (const ValueId part : whole->inputs)
    {
        const int length = rewriter.shape(part)[concat->axis];
        if (start >= before && start + after < length && rewriter.type(part) == rewriter.type(step.outputs[0]) &&
            !rewriter.constant(part))
            return rewriter.replace(step.outputs[0], rewriter.strided(part, view, shape));
        start -= length;
    }
}

} // namespace

void simplifyConcatenations(Schedule& schedule, Constants& constants)
{
    // The last concatenation along an axis that began with a value. Each layer of a dense block adds a part to it.
    std::map<std::pair<int, ValueId>, Step> latest;
    Rewriter::run(schedule, constants, [&](Rewriter& rewriter, Step& step) {
        if (const auto* view = std::get_if<prim::Strided>(&step.op))
            return readPartInstead(rewriter, step, *view);
        const auto* concat = std::get_if<prim::Concat>(&step.op);
        if (!concat)
            return;
        rejoinSlices(rewriter, step, concat->axis);
        const Step earlier = std::exchange(latest[{concat->axis, step.inputs[0]}], step);
        const auto shared = static_cast<ptrdiff_t>(earlier.inputs.size());
        if (shared > 1 && earlier.inputs.size() <= step.inputs.size() && earlier.precision == step.precision &&
            std::equal(earlier.inputs.begin(), earlier.inputs.end(), step.inputs.begin()))
        {
            step.inputs.erase(step.inputs.begin() + 1, step.inputs.begin() + shared);
            step.inputs[0] = rewriter.current(earlier.outputs[0]);
        }
        if (step.inputs.size() == 1)
            rewriter.replace(step.outputs[0], step.inputs[0]);
    });
}

} // namespace cv::oclnet::graph
