#include "graph/rewrite/rewriter.hpp"
#include "graph/rewrite/rewrites.hpp"

namespace cv::oclnet::graph {
namespace {

/// The x of `value` = f(x), if `accepts` takes that call; else noValue, which may be passed on to the next of these.
template <class Accepts>
ValueId argumentOf(const Rewriter& rewriter, ValueId value, Accepts accepts)
{
    const std::optional<Call> call = callOn(rewriter.producer(value));
    return call && accepts(*call) ? call->x : noValue;
}

ValueId underRoot(const Rewriter& rewriter, ValueId value)
{
    return argumentOf(rewriter, value, [&](const Call& call) {
        return call.is(UnaryKind::Sqrt) ||
               (call.is(BinaryKind::Pow) && !call.swapped && numberIn(rewriter, call.other) == 0.5f);
    });
}

ValueId underInverseRoot(const Rewriter& rewriter, ValueId value)
{
    const ValueId base = argumentOf(rewriter, value, [&](const Call& call) {
        return call.is(BinaryKind::Pow) && !call.swapped && numberIn(rewriter, call.other) == -0.5f;
    });
    const ValueId root = argumentOf(rewriter, value, [&](const Call& call) {
        return call.is(UnaryKind::Reciprocal) ||
               (call.is(BinaryKind::Div) && call.swapped && numberIn(rewriter, call.other) == 1.f);
    });
    return base != noValue ? base : underRoot(rewriter, root);
}

const Step* meanStep(const Rewriter& rewriter, ValueId value)
{
    const Step* step = rewriter.producer(value);
    return step && step->is<prim::Reduce>() && std::get<prim::Reduce>(step->op).kind == ReduceKind::Mean ? step
                                                                                                         : nullptr;
}

/// x / sqrt(mean(x * x) + epsilon), where x may be y - mean(y).
void recogniseNorm(Rewriter& rewriter, Step& step)
{
    const std::optional<Call> last = callOn(&step);
    if (!last || last->term.unary())
        return;
    const ValueId shifted = last->is(BinaryKind::Mul)                     ? underInverseRoot(rewriter, last->other)
                            : last->is(BinaryKind::Div) && !last->swapped ? underRoot(rewriter, last->other)
                                                                          : noValue;
    const std::optional<Call> shift = callOn(rewriter.producer(shifted));
    const bool hasEpsilon = shift && shift->is(UnaryKind::Affine) && shift->term.unary()->alpha == 1;
    const Step* variance = meanStep(rewriter, hasEpsilon ? shift->x : shifted);
    const auto isSquare = [](const Call& call) { return call.is(BinaryKind::Mul) && call.other == call.x; };
    if (!variance || argumentOf(rewriter, variance->inputs[0], isSquare) != last->x)
        return;

    const auto& axes = std::get<prim::Reduce>(variance->op);
    const ValueId uncentred = argumentOf(rewriter, last->x, [&](const Call& call) {
        const Step* mean = call.is(BinaryKind::Sub) && !call.swapped ? meanStep(rewriter, call.other) : nullptr;
        return mean && mean->inputs[0] == call.x &&
               rewriter.shape(mean->outputs[0]) == rewriter.shape(variance->outputs[0]);
    });
    const prim::Normalize norm{axes.first, axes.last, hasEpsilon ? shift->term.unary()->beta : 0, uncentred != noValue};
    rewriter.replace(step.outputs[0],
                     rewriter.step(norm, {norm.centred ? uncentred : last->x}, rewriter.shape(last->x)));
}

/// A group normalisation comes as one over (batch, groups, the rest). Merging channels with rows would cost a map that
/// is channels last a copy each way, so they get their own axes back.
void splitGroups(Rewriter& rewriter, Step& step)
{
    const auto* norm = std::get_if<prim::Normalize>(&step.op);
    const Step* reshape = norm ? rewriter.producer(step.inputs[0]) : nullptr;
    if (!reshape || !reshape->is<prim::Reshape>() || norm->first != 2 || rewriter.rank(step.inputs[0]) != 3)
        return;
    const Shape &map = rewriter.shape(reshape->inputs[0]), &grouped = rewriter.shape(step.inputs[0]);
    if (map.size() != 4 || map[0] != grouped[0] || map[1] % grouped[1] != 0)
        return;
    const Shape split = {map[0], grouped[1], map[1] / grouped[1], map[2], map[3]};
    const ValueId result = rewriter.step(prim::Normalize{2, 5, norm->epsilon, norm->centred},
                                         {rewriter.reshape(reshape->inputs[0], split)}, split);
    rewriter.replace(step.outputs[0], rewriter.reshape(result, grouped));
}

} // namespace

void recogniseNorms(Schedule& schedule, Constants& constants)
{
    Rewriter::run(schedule, constants, recogniseNorm);
    Rewriter::run(schedule, constants, splitGroups);
}

} // namespace cv::oclnet::graph
