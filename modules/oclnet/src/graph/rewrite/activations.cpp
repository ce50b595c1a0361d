#include "graph/rewrite/rewriter.hpp"
#include "graph/rewrite/rewrites.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cv::oclnet::graph {

namespace {

void becomeUnary(Step& step, const Unary& function, ValueId x)
{
    step.epilogue = {{{function}}};
    step.inputs = {x};
}

/// The other argument of a binary function on floats, if it is one number that is the same for every input size.
std::optional<float> fixedNumber(const Rewriter& rewriter, const Step& step)
{
    const std::optional<Call> call = callOn(&step);
    if (!call || call->term.unary() || rewriter.type(step.outputs[0]) != DataType::Float)
        return std::nullopt;
    const std::optional<float> number = numberIn(rewriter, call->other);
    const bool fixed = number && !std::isnan(*number) && rewriter.constants().isLasting(rewriter.constant(call->other));
    return fixed ? number : std::nullopt;
}

/// Writes the number into the function, which saves an input.
void inlineNumber(const Rewriter& rewriter, Step& step)
{
    const std::optional<float> number = fixedNumber(rewriter, step);
    const std::optional<Call> call = callOn(&step);
    if (!number || !call)
        return;
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const ValueId x = call->x;
    switch (std::get<Binary>(call->term.function).kind)
    {
    case BinaryKind::Add: return becomeUnary(step, {UnaryKind::Affine, 1, *number}, x);
    case BinaryKind::Mul: return becomeUnary(step, {UnaryKind::Affine, *number, 0}, x);
    case BinaryKind::Min: return becomeUnary(step, {UnaryKind::Clip, -infinity, *number}, x);
    case BinaryKind::Max: return becomeUnary(step, {UnaryKind::Clip, *number, infinity}, x);
    case BinaryKind::Sub:
        return becomeUnary(step, {UnaryKind::Affine, call->swapped ? -1.f : 1.f, call->swapped ? *number : -*number},
                           x);
    case BinaryKind::PRelu:
        if (!call->swapped)
            becomeUnary(step, {UnaryKind::LeakyRelu, *number}, x);
        return;
    case BinaryKind::Pow:
        if (!call->swapped && *number == 2)
        {
            step.epilogue = {{{Binary{BinaryKind::Mul}, Expression::result, Expression::result}}};
            step.inputs = {x};
        }
        return;
    default: return; // a division stays one: x / 41 can be whole where x * (1 / 41) is not
    }
}

/// A lower bound and then an upper bound are one clip.
void mergeClips(const Rewriter& rewriter, Step& step)
{
    const Step* feeder = rewriter.feeder(step.inputs[0]);
    const std::optional<Call> first = callOn(feeder), second = callOn(&step);
    if (!first || !second || !first->is(UnaryKind::Clip) || !second->is(UnaryKind::Clip))
        return;
    const Unary &lower = *first->term.unary(), &upper = *second->term.unary();
    if (upper.alpha != -std::numeric_limits<float>::infinity())
        return;
    becomeUnary(step, {UnaryKind::Clip, lower.alpha, std::min(lower.beta, upper.beta)}, first->x);
    step.precision = feeder->precision;
}

/// An activation as exporters spell it out: x * gate(x) * factor, in any order.
struct GatedForm
{
    UnaryKind activation;
    std::vector<Unary> gate;
    float factor = 1;
};

const std::vector<GatedForm>& gatedForms()
{
    using Kind = UnaryKind;
    constexpr Unary plusThree{Kind::Affine, 1, 3}, relu6{Kind::Clip, 0, 6}, plusOne{Kind::Affine, 1, 1};
    constexpr Unary byRootOfTwo{Kind::Affine, 0.70710678f};
    static const std::vector<GatedForm> forms = {
        {Kind::Swish, {{Kind::Sigmoid}}},
        {Kind::Mish, {{Kind::Softplus}, {Kind::Tanh}}},
        {Kind::HardSwish, {{Kind::HardSigmoid, 1.f / 6, 0.5f}}},
        {Kind::HardSwish, {plusThree, relu6, {Kind::Affine, 1.f / 6}}},
        {Kind::HardSwish, {plusThree, relu6}, 1.f / 6},
        {Kind::Gelu, {byRootOfTwo, {Kind::Erf}, plusOne, {Kind::Affine, 0.5f}}},
        {Kind::Gelu, {byRootOfTwo, {Kind::Erf}, plusOne}, 0.5f},
    };
    return forms;
}

class GateMatcher
{
public:
    GateMatcher(const Rewriter& rewriter, const Step& last) : rewriter_(rewriter), last_(last) {}

    /// The x of which the last step computes the form, or noValue.
    ValueId match(const GatedForm& form) const
    {
        const Unary factor{UnaryKind::Affine, form.factor};
        const bool factorLast = form.factor != 1 && computes(last_, factor);
        const Step* product = factorLast ? feederOf(last_.inputs[0]) : &last_;
        for (size_t side = 0; side < 2; ++side)
        {
            const std::optional<Call> call = callOn(product, side);
            if (!call || !call->is(BinaryKind::Mul))
                continue;
            const ValueId x = form.factor == 1 || factorLast ? call->x : sourceOf(call->x, {factor});
            if (x != noValue && sourceOf(call->other, form.gate) == x)
                return x;
        }
        return noValue;
    }

private:
    const Step* feederOf(ValueId value) const
    {
        const Step* feeder = rewriter_.feeder(value);
        return feeder && feeder->precision == last_.precision ? feeder : nullptr;
    }

    bool computes(const Step& step, const Unary& wanted) const
    {
        const std::optional<Call> call = callOn(&step);
        if (!call)
            return false;
        Unary function = call->term.unary() ? *call->term.unary() : Unary();
        const std::optional<float> number = fixedNumber(rewriter_, step);
        if (number && call->is(BinaryKind::Div) && !call->swapped)
            function = {UnaryKind::Affine, 1 / *number};
        const auto near = [](float a, float b) { return std::abs(a - b) <= 1e-6f * std::abs(b); };
        return function.kind == wanted.kind && near(function.alpha, wanted.alpha) && near(function.beta, wanted.beta);
    }

    /// What `functions` were applied to in turn to give `value`, or noValue.
    ValueId sourceOf(ValueId value, const std::vector<Unary>& functions) const
    {
        for (auto function = functions.rbegin(); function != functions.rend(); ++function)
        {
            const Step* feeder = feederOf(value);
            if (!feeder || !computes(*feeder, *function))
                return noValue;
            value = feeder->inputs[0];
        }
        return value;
    }

    const Rewriter& rewriter_;
    const Step& last_;
};

void recogniseGate(const Rewriter& rewriter, Step& step)
{
    const GateMatcher matcher(rewriter, step);
    for (const GatedForm& form : gatedForms())
        if (const ValueId x = matcher.match(form); x != noValue)
            return becomeUnary(step, {form.activation}, x);
}

} // namespace

void recogniseActivations(Schedule& schedule, Constants& constants)
{
    Rewriter::run(schedule, constants, [](Rewriter& rewriter, Step& step) {
        inlineNumber(rewriter, step);
        mergeClips(rewriter, step);
        recogniseGate(rewriter, step);
    });
}

} // namespace cv::oclnet::graph
