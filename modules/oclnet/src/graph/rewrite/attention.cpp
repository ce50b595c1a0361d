// softmax(q k^T * scale + bias) v, as exporters write it: with the scale on the scores or on either factor, with any
// number of biases and masks, with the leading axes reshaped on the way, or all transposed.
#include "graph/rewrite/rewriter.hpp"
#include "graph/rewrite/rewrites.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cv::oclnet::graph {
namespace {

/// How many steps may lie between two of attention's.
constexpr int longestDetour = 8;

std::vector<int> lastAxesSwapped(int rank)
{
    std::vector<int> order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[rank - 2], order[rank - 1]);
    return order;
}

/// `leading`, with the last two axes of `matrices` in place of its own.
Shape withMatrices(Shape leading, const Shape& matrices)
{
    std::copy(matrices.end() - 2, matrices.end(), leading.end() - 2);
    return leading;
}

struct Bias
{
    ValueId value;
    Shape scores; ///< as they were shaped where it was added
    float factor;
};

/// What lies between the first product and the softmax.
struct Scores
{
    const Step* product = nullptr;
    float scale = 1;
    std::vector<Bias> biases;
    std::vector<ValueId> rowFactors; ///< scales that differ from head to head, or from query to query
};

class AttentionFinder
{
public:
    explicit AttentionFinder(Rewriter& rewriter) : rewriter_(rewriter) {}

    /// The value that can take the place of the product of `weights` with `v`, or noValue.
    /// If `transposed`, v and the result have their last axes swapped.
    ValueId find(ValueId weights, ValueId v, bool transposed)
    {
        const ValueId unguarded = withoutNanGuard(beforeReshapes(weights));
        const bool guarded = unguarded != noValue;
        const Step* softmax = guarded ? rewriter_.producer(unguarded) : rewriter_.feeder(beforeReshapes(weights));
        const auto* op = softmax ? std::get_if<prim::Softmax>(&softmax->op) : nullptr;
        if (!op || op->log || op->axis != rewriter_.rank(softmax->inputs[0]) - 1)
            return noValue;
        const std::optional<Scores> scores = traceScores(softmax->inputs[0], {}, longestDetour);
        const std::optional<Shape> shape = scores ? shapeForAll(*scores) : std::nullopt;
        if (!shape || std::max(rewriter_.shape(scores->product->inputs[0]).back(),
                               rewriter_.shape(v).end()[transposed ? -2 : -1]) > prim::Attention::maxDepth)
            return noValue;

        const ValueId result = build(*scores, *shape, transposed ? swapLastAxes(v) : v, guarded);
        const ValueId asGiven = rewriter_.reshape(result, withMatrices(rewriter_.shape(v), rewriter_.shape(result)));
        return transposed ? swapLastAxes(asGiven) : asGiven;
    }

private:
    bool reshapesLeadingAxes(const Step* step) const
    {
        if (!step || !step->is<prim::Reshape>() || rewriter_.type(step->inputs[0]) != DataType::Float)
            return false;
        const Shape &from = rewriter_.shape(step->inputs[0]), &to = rewriter_.shape(step->outputs[0]);
        return from.size() >= 2 && to.size() >= 2 && withMatrices(from, to) == from;
    }

    ValueId beforeReshapes(ValueId value) const
    {
        const Step* step = rewriter_.feeder(value);
        return reshapesLeadingAxes(step) ? step->inputs[0] : value;
    }

    ValueId beforeAnyReshape(ValueId value) const
    {
        const Step* step = rewriter_.producer(value);
        return step && step->is<prim::Reshape>() ? step->inputs[0] : value;
    }

    /// Below a reshape of the leading axes, so that it meets the transposition that it undoes.
    ValueId swapLastAxes(ValueId x)
    {
        const Step* step = rewriter_.producer(x);
        const ValueId source = reshapesLeadingAxes(step) ? step->inputs[0] : x;
        const ValueId swapped = rewriter_.transpose(source, lastAxesSwapped(rewriter_.rank(source)));
        return rewriter_.reshape(swapped, withMatrices(rewriter_.shape(x), rewriter_.shape(swapped)));
    }

    /// For a step that keeps a value where a condition holds, or where it does not: the call, seen from that value.
    std::optional<Call> keeping(ValueId value) const
    {
        for (size_t input = 0; input < 2; ++input)
            if (const auto call = callOn(rewriter_.producer(value), input);
                call && !call->swapped && (call->is(BinaryKind::KeepIf) || call->is(BinaryKind::KeepUnless)))
                return call;
        return std::nullopt;
    }

    /// The p of where(isnan(p), 0, p), with which a query that may look at no key gives zeros; else noValue.
    ValueId withoutNanGuard(ValueId value) const
    {
        const std::optional<Call> sum = callOn(rewriter_.feeder(value));
        const auto zeros = sum && sum->is(BinaryKind::Add) ? keeping(sum->x) : std::nullopt;
        const auto kept = zeros ? keeping(sum->other) : std::nullopt;
        if (!kept || !zeros->is(BinaryKind::KeepIf) || !kept->is(BinaryKind::KeepUnless) ||
            numberIn(rewriter_, zeros->x) != 0.f || zeros->other != kept->other)
            return noValue;
        // isnan(p) is written as not (p == p).
        const std::optional<Call> negation = callOn(rewriter_.producer(kept->other));
        const bool negates =
            negation && (negation->term == Term{Unary{UnaryKind::Affine, -1, 1}} ||
                         (negation->is(BinaryKind::Equal) && numberIn(rewriter_, negation->other) == 0.f));
        const std::optional<Call> test = negates ? callOn(rewriter_.producer(negation->x)) : std::nullopt;
        return test && test->is(BinaryKind::Equal) && test->x == kept->x && test->other == kept->x ? kept->x : noValue;
    }

    /// Whether `bias` is so low that it drowns any score, wherever `keep` drops one. Adding it is then the whole mask.
    bool drownsTheDropped(ValueId bias, const Call& keep) const
    {
        constexpr float drowning = -1e30f;
        const Tensor &values = rewriter_.constant(bias), &condition = rewriter_.constant(keep.other);
        if (values && condition && values.shape() == condition.shape())
            return std::equal(values.floats().begin(), values.floats().end(), condition.floats().begin(),
                              [&](float value, float holds) {
                                  return (holds != 0) == keep.is(BinaryKind::KeepIf) || value <= drowning;
                              });
        const std::optional<Call> fill = keeping(beforeAnyReshape(bias));
        return fill && fill->is(BinaryKind::KeepIf) != keep.is(BinaryKind::KeepIf) &&
               numberIn(rewriter_, fill->x).value_or(0) <= drowning &&
               rewriter_.shape(bias) == rewriter_.shape(keep.other) &&
               beforeAnyReshape(fill->other) == beforeAnyReshape(keep.other);
    }

    std::optional<float> factorOf(const Call& call) const
    {
        std::optional<float> factor;
        if (call.is(UnaryKind::Affine) && call.term.unary()->beta == 0)
            factor = call.term.unary()->alpha;
        else if (call.is(BinaryKind::Mul))
            factor = numberIn(rewriter_, call.other);
        else if (call.is(BinaryKind::Div) && !call.swapped)
            factor = 1 / numberIn(rewriter_, call.other).value_or(0);
        return factor && std::isnormal(*factor) ? factor : std::nullopt;
    }

    /// Goes up from `value` to the product of queries and keys. `scores` is what was met on the way so far.
    std::optional<Scores> traceScores(ValueId value, Scores scores, int stepsLeft) const
    {
        const Step* step = stepsLeft > 0 ? rewriter_.feeder(value) : nullptr;
        if (step && step->is<prim::MatMul>())
        {
            scores.product = step;
            return scores;
        }
        if (reshapesLeadingAxes(step) && scores.rowFactors.empty())
            return traceScores(step->inputs[0], scores, stepsLeft - 1);
        for (size_t input = 0; input < 2; ++input)
        {
            const std::optional<Call> call = callOn(step, input);
            if (!call || rewriter_.shape(call->x) != rewriter_.shape(value))
                continue;
            Scores further = scores;
            ValueId from = call->x;
            if (const std::optional<float> factor = factorOf(*call))
                further.scale *= *factor;
            else if (call->is(BinaryKind::Mul) && rewriter_.shape(call->other).back() == 1)
                further.rowFactors.push_back(call->other);
            else if (call->is(BinaryKind::Add) && scores.rowFactors.empty())
            {
                further.biases.push_back({call->other, rewriter_.shape(value), scores.scale});
                const std::optional<Call> keep = rewriter_.feeder(from) ? keeping(from) : std::nullopt;
                if (keep && rewriter_.shape(keep->x) == rewriter_.shape(value) && drownsTheDropped(call->other, *keep))
                    from = keep->x;
            }
            else if (!call->is(UnaryKind::Affine) || call->term.unary()->alpha != 1 || call->term.unary()->beta != 0)
                continue;
            if (std::optional<Scores> found = traceScores(from, further, stepsLeft - 1))
                return found;
        }
        return std::nullopt;
    }

    /// A shape of the scores to which all the biases broadcast.
    std::optional<Shape> shapeForAll(const Scores& scores) const
    {
        std::vector<Shape> shapes = {rewriter_.shape(scores.product->outputs[0])};
        for (const Bias& bias : scores.biases)
            shapes.push_back(bias.scores);
        for (const Shape& shape : shapes)
            if (std::all_of(scores.biases.begin(), scores.biases.end(), [&](const Bias& bias) {
                    return reshapedOperand(rewriter_.shape(bias.value), bias.scores, shape).has_value();
                }))
                return shape;
        return std::nullopt;
    }

    /// x without the number that it was multiplied by, which goes into `scale`.
    ValueId unscaled(ValueId x, float& scale)
    {
        std::vector<const Step*> views;
        const Step* step = rewriter_.feeder(x);
        for (; step && step->isView() && views.size() < longestDetour; step = rewriter_.feeder(step->inputs[0]))
            views.insert(views.begin(), step);
        const std::optional<Call> call = callOn(step);
        const std::optional<float> factor = call ? factorOf(*call) : std::nullopt;
        if (!factor || rewriter_.type(call->x) != DataType::Float)
            return x;
        scale *= *factor;
        return rewriter_.view(call->x, views);
    }

    ValueId sumOf(const std::vector<Bias>& biases, const Shape& shape)
    {
        ValueId sum = noValue;
        for (const Bias& bias : biases)
        {
            const Tensor& known = rewriter_.constant(bias.value);
            if (known && std::all_of(known.floats().begin(), known.floats().end(), std::logical_not<>()))
                continue;
            ValueId term = rewriter_.reshape(
                bias.value, reshapedOperand(rewriter_.shape(bias.value), bias.scores, shape).value_or(Shape()));
            if (bias.factor != 1)
                term = rewriter_.unary(rewriter_.cast(term, DataType::Float), {UnaryKind::Affine, bias.factor});
            sum = sum == noValue ? term : rewriter_.binary(BinaryKind::Add, sum, term);
        }
        return sum;
    }

    ValueId build(const Scores& scores, const Shape& shape, ValueId v, bool guarded)
    {
        prim::Attention attention{scores.scale, guarded};
        ValueId q = unscaled(scores.product->inputs[0], attention.scale);
        for (const ValueId factor : scores.rowFactors)
            q = rewriter_.binary(BinaryKind::Mul, q, factor);
        std::vector<ValueId> inputs = {q, swapLastAxes(unscaled(scores.product->inputs[1], attention.scale)), v};
        for (ValueId& input : inputs)
            input = rewriter_.reshape(input, withMatrices(shape, rewriter_.shape(input)));
        if (const ValueId bias = sumOf(scores.biases, shape); bias != noValue)
            inputs.push_back(bias);
        Shape result = shape;
        result.back() = rewriter_.shape(v).back();
        return rewriter_.step(attention, inputs, result);
    }

    Rewriter& rewriter_;
};

} // namespace

void recogniseAttention(Schedule& schedule, Constants& constants)
{
    Rewriter::run(schedule, constants, [](Rewriter& rewriter, Step& step) {
        if (!step.is<prim::MatMul>())
            return;
        AttentionFinder finder(rewriter);
        ValueId result = finder.find(step.inputs[0], step.inputs[1], false);
        const Step* swap = rewriter.feeder(step.inputs[1]);
        if (result == noValue && swap && swap->is<prim::Strided>() &&
            std::get<prim::Strided>(swap->op).asTransposition(rewriter.shape(swap->inputs[0]),
                                                              rewriter.shape(swap->outputs[0])) ==
                lastAxesSwapped(rewriter.rank(step.inputs[1])))
            result = finder.find(swap->inputs[0], step.inputs[0], true);
        if (result != noValue)
            rewriter.replace(step.outputs[0], result);
    });
}

} // namespace cv::oclnet::graph
