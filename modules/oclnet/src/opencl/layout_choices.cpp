#include "opencl/layout_choices.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

namespace cv::oclnet::opencl {
namespace {

using namespace graph;

/// Whether a function can turn values that half holds into ones that it does not: very large, or large whole numbers.
bool needsSingle(const Unary& unary)
{
    return functionOf(unary.kind).has(trait::Large);
}

bool needsSingle(const prim::Elementwise& chain, const Step& step)
{
    return std::any_of(chain.stages.begin(), chain.stages.end(), [&](const prim::Stage& stage) {
        if (const auto* unary = std::get_if<Unary>(&stage.function))
            return needsSingle(*unary);
        const BinaryKind kind = std::get<Binary>(stage.function).kind;
        const bool squares = &stage == &chain.stages.front() && step.inputs[stage.operand] == step.inputs[0];
        return functionOf(kind).has(trait::Large) || (kind == BinaryKind::Mul && squares);
    });
}

/// Convolutions make half, and feature maps stay half from there. Everything else is small, and single.
bool makesHalf(const Schedule& schedule, const Step& step, const std::vector<ValuePlan>& plans, HalfRanges& ranges)
{
    const auto isHalf = [&](ValueId value) { return plans[value].type == ElementType::Half; };
    const auto holds = [&](auto op) { return std::holds_alternative<decltype(op)>(step.op); };
    const SizedValue& result = schedule.values[step.outputs[0]];
    if (result.type != DataType::Float)
        return false;
    if (holds(prim::Reshape()) || holds(prim::Strided()))
        return isHalf(step.inputs[0]);
    if (step.precision == PrecisionHint::Single || result.shape.size() != 4)
        return false;

    const bool hinted = step.precision == PrecisionHint::Half;
    if (const auto* conv = std::get_if<prim::Conv>(&step.op))
        return ranges.fits(conv->weights) && (hinted || !needsSingle(conv->activation));
    if (const auto* chain = std::get_if<prim::Elementwise>(&step.op))
        return hinted || (std::any_of(step.inputs.begin(), step.inputs.end(), isHalf) && !needsSingle(*chain, step));
    if (holds(prim::Concat()))
        return hinted || std::all_of(step.inputs.begin(), step.inputs.end(), isHalf);
    const bool keepsRange = holds(prim::Pool()) || holds(prim::Lrn()) || holds(prim::Normalize()) ||
                            holds(prim::Softmax()) || holds(prim::Resample());
    return keepsRange && (hinted || isHalf(step.inputs[0]));
}

/// A part can be written in place if it starts on a vector, and its padding is not the next part's channels.
void planConcatenation(const Schedule& schedule, const Step& step, std::vector<ValuePlan>& plans)
{
    const ValueId whole = step.outputs[0];
    int firstChannel = 0;
    for (const ValueId part : step.inputs)
    {
        const int channels = schedule.shape(part)[1];
        const bool isLast = firstChannel + channels == schedule.shape(whole)[1];
        ValuePlan& plan = plans[part];
        if (plan.concatenation == noValue && plan.type == plans[whole].type && firstChannel % channelAlignment == 0 &&
            (isLast || channels % channelAlignment == 0))
        {
            plan.concatenation = whole;
            plan.firstChannel = firstChannel;
        }
        firstChannel += channels;
    }
}

} // namespace

bool HalfRanges::fits(const Tensor& weights)
{
    const auto [entry, isNew] = known_.try_emplace(weights.id());
    if (isNew)
    {
        constexpr double largestHalf = 65504, smallestNormalHalf = 0x1p-14;
        double low = 0, high = 0;
        minMaxIdx(weights.floats(), &low, &high);
        const double largest = std::max(-low, high);
        entry->second = largest <= largestHalf && (largest >= smallestNormalHalf || largest == 0);
    }
    return entry->second;
}

std::vector<ValuePlan> planValues(const Schedule& schedule, HalfRanges* halfRanges)
{
    std::vector<ValuePlan> plans(schedule.values.size());
    for (const Step& step : schedule.steps)
    {
        if (halfRanges && makesHalf(schedule, step, plans, *halfRanges))
            plans[step.outputs[0]].type = ElementType::Half;
        const auto* concat = std::get_if<prim::Concat>(&step.op);
        if (concat && concat->axis == 1 && schedule.shape(step.outputs[0]).size() == 4)
            planConcatenation(schedule, step, plans);
    }

    for (size_t output = 0; output < schedule.outputs.size(); ++output)
        if (schedule.values[schedule.outputs[output]].type == DataType::Float)
            plans[schedule.outputs[output]].output = static_cast<int>(output);
    for (auto step = schedule.steps.rbegin(); step != schedule.steps.rend(); ++step)
        if (std::holds_alternative<prim::Reshape>(step->op) && plans[step->inputs[0]].output < 0)
            plans[step->inputs[0]].output = plans[step->outputs[0]].output;
    return plans;
}

} // namespace cv::oclnet::opencl
