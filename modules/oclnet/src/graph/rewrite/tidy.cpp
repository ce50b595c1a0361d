#include "graph/rewrite/rewriter.hpp"
#include "graph/rewrite/rewrites.hpp"

#include <algorithm>
#include <cstring>
#include <map>

namespace cv::oclnet::graph {
namespace {

prim::Strided composed(const prim::Strided& first, const prim::Strided& second, const Shape& result)
{
    prim::Strided both{first.start, {}};
    for (size_t axis = 0; axis < first.axes.size(); ++axis)
        both.start[first.axes[axis].source] += second.start[axis] * first.axes[axis].step;
    for (size_t axis = 0; axis < result.size(); ++axis)
    {
        const prim::Strided::Axis &outer = second.axes[axis], &inner = first.axes[outer.source];
        both.axes.push_back({inner.source, result[axis] == 1 ? 1 : outer.step * inner.step});
    }
    return both;
}

void joinViews(const Rewriter& rewriter, Step& step)
{
    const Step* before = rewriter.producer(step.inputs[0]);
    if (!step.isView() || !before || before->op.index() != step.op.index())
        return;
    if (auto* order = std::get_if<prim::Strided>(&step.op))
        *order = composed(std::get<prim::Strided>(before->op), *order, rewriter.shape(step.outputs[0]));
    step.inputs = before->inputs;
}

/// An element-wise step broadcasts by itself.
void skipBroadcasts(const Rewriter& rewriter, Step& step)
{
    for (size_t input = 1; step.is<prim::Elementwise>() && input < step.inputs.size(); ++input)
    {
        const Step* before = rewriter.producer(step.inputs[input]);
        if (!before || !before->is<prim::Strided>())
            continue;
        const Shape &from = rewriter.shape(before->inputs[0]), &to = rewriter.shape(before->outputs[0]);
        const auto keptOrRepeated = [](int a, int b) { return a == b || a == 1; };
        if (std::equal(from.begin(), from.end(), to.begin(), to.end(), keptOrRepeated) &&
            rewriter.shape(step.inputs[0]) == rewriter.shape(step.outputs[0]) &&
            std::get<prim::Strided>(before->op).keepsOrder(from))
            step.inputs[input] = before->inputs[0];
    }
}

bool changesNothing(const Rewriter& rewriter, const Step& step)
{
    const ValueId x = step.inputs[0], y = step.outputs[0];
    if (!step.isView() || rewriter.shape(x) != rewriter.shape(y) || rewriter.type(x) != rewriter.type(y))
        return false;
    const auto* order = std::get_if<prim::Strided>(&step.op);
    return !order || order->keepsOrder(rewriter.shape(y));
}

int bitsOf(float value)
{
    int bits = 0;
    std::memcpy(&bits, &value, sizeof(bits));
    return bits;
}

/// Equal for steps that compute the same. Empty for the kinds that exporters do not repeat.
std::vector<int> fingerprintOf(const Rewriter& rewriter, const Step& step)
{
    std::vector<int> print;
    const auto add = [&](const std::vector<int>& numbers) {
        print.push_back(static_cast<int>(numbers.size()));
        print.insert(print.end(), numbers.begin(), numbers.end());
    };
    if (const auto* order = std::get_if<prim::Strided>(&step.op))
    {
        add(order->start);
        for (const prim::Strided::Axis& axis : order->axes)
            add({axis.source, axis.step});
    }
    else if (const auto* reduce = std::get_if<prim::Reduce>(&step.op))
        add({static_cast<int>(reduce->kind), reduce->first, reduce->last});
    else if (!step.is<prim::Reshape>() && !step.is<prim::Elementwise>())
        return {};

    for (const Term& term : step.epilogue.terms)
        if (const Unary* unary = term.unary())
            add({static_cast<int>(unary->kind), term.a, bitsOf(unary->alpha), bitsOf(unary->beta)});
        else
            add({static_cast<int>(std::get<Binary>(term.function).kind), term.a, term.b});
    add(step.inputs);
    add(rewriter.shape(step.outputs[0]));
    add({static_cast<int>(step.op.index()), static_cast<int>(step.precision),
         static_cast<int>(rewriter.type(step.outputs[0]))});
    return print;
}

} // namespace

void tidy(Schedule& schedule, Constants& constants)
{
    std::map<std::vector<int>, ValueId> computed;
    Rewriter::run(schedule, constants, [&](Rewriter& rewriter, Step& step) {
        joinViews(rewriter, step);
        skipBroadcasts(rewriter, step);
        if (changesNothing(rewriter, step))
            return rewriter.replace(step.outputs[0], step.inputs[0]);
        std::vector<int> print = fingerprintOf(rewriter, step);
        if (print.empty())
            return;
        if (const auto [earlier, isNew] = computed.emplace(std::move(print), step.outputs[0]); !isNew)
            rewriter.replace(step.outputs[0], earlier->second);
    });
}

} // namespace cv::oclnet::graph
