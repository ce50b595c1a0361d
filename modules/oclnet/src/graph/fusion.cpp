#include "graph/fusion.hpp"

#include "graph/conv_fusion.hpp"
#include "graph/rewriter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cv::oclnet::graph {

namespace {

void becomeUnary(Step& step, const Unary& function, ValueId x)
{
    step.op = prim::Elementwise{{{function}}};
    step.inputs = {x};
}

/// The second argument of a binary step on floats, if it is one number that is the same for every input size.
std::optional<float> fixedNumber(const Rewriter& rewriter, const Constants& constants, const Step& step)
{
    const std::optional<Link> link = linkFrom(step, 0);
    if (!link || link->unary() || rewriter.value(step.outputs[0]).type != DataType::Float)
        return std::nullopt;
    const Tensor& known = rewriter.value(link->other).constant;
    if (!known || known.size() != 1 || !constants.isLasting(known) || std::isnan(known.floats()[0]))
        return std::nullopt;
    return known.floats()[0];
}

/// Writes the number into the function, which saves an input and lets the step be an activation.
void inlineNumber(const Rewriter& rewriter, const Constants& constants, Step& step)
{
    const std::optional<float> number = fixedNumber(rewriter, constants, step);
    if (!number)
        return;
    constexpr float infinity = std::numeric_limits<float>::infinity();
    prim::Stage& stage = std::get<prim::Elementwise>(step.op).stages[0];
    const ValueId x = step.inputs[0];
    switch (std::get<Binary>(stage.function).kind)
    {
    case BinaryKind::Add: return becomeUnary(step, {UnaryKind::Affine, 1, *number}, x);
    case BinaryKind::Mul: return becomeUnary(step, {UnaryKind::Affine, *number, 0}, x);
    case BinaryKind::Min: return becomeUnary(step, {UnaryKind::Clip, -infinity, *number}, x);
    case BinaryKind::Max: return becomeUnary(step, {UnaryKind::Clip, *number, infinity}, x);
    case BinaryKind::Sub:
        return becomeUnary(step, {UnaryKind::Affine, stage.swapped ? -1.f : 1.f, stage.swapped ? *number : -*number},
                           x);
    case BinaryKind::PRelu:
        if (!stage.swapped)
            becomeUnary(step, {UnaryKind::LeakyRelu, *number}, x);
        return;
    case BinaryKind::Pow:
        if (!stage.swapped && *number == 2)
        {
            stage.function = Binary{BinaryKind::Mul};
            step.inputs = {x, x};
        }
        return;
    default: return; // a division stays one: x / 41 can be whole where x * (1 / 41) is not
    }
}

/// A lower bound and then an upper bound are one clip.
void mergeClips(const Rewriter& rewriter, Step& step)
{
    const auto clipOf = [](const Step* candidate) -> std::optional<Unary> {
        const std::optional<Link> link = candidate ? linkFrom(*candidate, 0) : std::nullopt;
        const Unary* unary = link ? link->unary() : nullptr;
        return unary && unary->kind == UnaryKind::Clip ? std::optional(*unary) : std::nullopt;
    };
    const Step* feeder = rewriter.feeder(step.inputs[0], step);
    const std::optional<Unary> first = clipOf(feeder), second = clipOf(&step);
    if (!first || !second || second->alpha != -std::numeric_limits<float>::infinity())
        return;
    becomeUnary(step, {UnaryKind::Clip, first->alpha, std::min(first->beta, second->beta)}, feeder->inputs[0]);
    step.precision = feeder->precision;
}

/// An activation as exporters spell it out: x * gate(x) * factor.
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
    GateMatcher(const Rewriter& rewriter, const Constants& constants, const Step& last)
        : rewriter_(rewriter), constants_(constants), last_(last)
    {
    }

    /// The x of which the last step computes the form, or noValue.
    ValueId match(const GatedForm& form) const
    {
        const Step* product = &last_;
        if (form.factor != 1)
            product = computes(last_, {UnaryKind::Affine, form.factor}) ? feederOf(last_.inputs[0]) : nullptr;
        const std::optional<Link> link = product ? linkFrom(*product, 0) : std::nullopt;
        if (!link || !link->is(BinaryKind::Mul))
            return noValue;
        for (size_t side = 0; side < 2; ++side)
            if (sourceOf(product->inputs[1 - side], form.gate) == product->inputs[side])
                return product->inputs[side];
        return noValue;
    }

private:
    const Step* feederOf(ValueId value) const
    {
        const Step* feeder = rewriter_.feeder(value, last_);
        return feeder && feeder->precision == last_.precision ? feeder : nullptr;
    }

    bool computes(const Step& step, const Unary& wanted) const
    {
        const std::optional<Link> link = linkFrom(step, 0);
        if (!link)
            return false;
        Unary function = link->unary() ? *link->unary() : Unary();
        const std::optional<float> number = fixedNumber(rewriter_, constants_, step);
        if (number && link->is(BinaryKind::Div) && !link->stage.swapped)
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
    const Constants& constants_;
    const Step& last_;
};

void recogniseActivation(const Rewriter& rewriter, const Constants& constants, Step& step)
{
    const GateMatcher matcher(rewriter, constants, step);
    for (const GatedForm& form : gatedForms())
        if (const ValueId x = matcher.match(form); x != noValue)
            return becomeUnary(step, {form.activation}, x);
}

/// Makes an element-wise step the next stage of the chain that feeds it.
void extendChain(const Rewriter& rewriter, Step& step)
{
    for (size_t input = 0; input < 2; ++input)
    {
        std::optional<Link> link = linkFrom(step, input);
        const Step* feeder = link ? rewriter.feeder(step.inputs[input], step) : nullptr;
        const auto* chain = feeder ? std::get_if<prim::Elementwise>(&feeder->op) : nullptr;
        // A chain that is broadcast afterwards would be computed many times over.
        if (!link || !chain || rewriter.shape(step.inputs[input]) != rewriter.shape(step.outputs[0]))
            continue;
        Step merged = *feeder;
        if (!link->unary())
        {
            link->stage.operand = static_cast<int>(merged.inputs.size());
            merged.inputs.push_back(link->other);
        }
        if (chain->stages.size() == prim::Elementwise::maxStages || merged.inputs.size() > prim::Elementwise::maxInputs)
            continue;
        std::get<prim::Elementwise>(merged.op).stages.push_back(link->stage);
        merged.outputs = step.outputs;
        step = std::move(merged);
        return;
    }
}

} // namespace

void fuse(Schedule& schedule, Constants& constants)
{
    dropUnusedSteps(schedule);
    Rewriter::run(schedule, [&](Rewriter& rewriter, Step& step) {
        inlineNumber(rewriter, constants, step);
        mergeClips(rewriter, step);
        recogniseActivation(rewriter, constants, step);
    });
    fuseConvolutions(schedule, constants);
    Rewriter::run(schedule, extendChain);
}

void dropUnused(Schedule& schedule)
{
    dropUnusedSteps(schedule);
    std::vector<ValueId> newIds(schedule.values.size(), noValue);
    std::vector<SizedValue> kept;
    const auto keep = [&](std::vector<ValueId>& values) {
        for (ValueId& value : values)
        {
            if (newIds[value] == noValue)
            {
                newIds[value] = static_cast<ValueId>(kept.size());
                kept.push_back(std::move(schedule.values[value]));
            }
            value = newIds[value];
        }
    };
    keep(schedule.inputs);
    for (Step& step : schedule.steps)
    {
        keep(step.inputs);
        keep(step.outputs);
    }
    keep(schedule.outputs);
    schedule.values = std::move(kept);
}

} // namespace cv::oclnet::graph
