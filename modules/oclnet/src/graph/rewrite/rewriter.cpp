#include "graph/rewrite/rewriter.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

namespace cv::oclnet::graph {

void dropUnusedSteps(Schedule& schedule)
{
    std::vector<bool> needed(schedule.values.size());
    for (const ValueId output : schedule.outputs)
        needed[output] = true;
    std::vector<Step> kept;
    for (auto step = schedule.steps.rbegin(); step != schedule.steps.rend(); ++step)
    {
        if (std::none_of(step->outputs.begin(), step->outputs.end(), [&](ValueId output) { return needed[output]; }))
            continue;
        for (const ValueId input : step->inputs)
            needed[input] = true;
        kept.push_back(std::move(*step));
    }
    std::reverse(kept.begin(), kept.end());
    schedule.steps = std::move(kept);
}

Rewriter::Rewriter(Schedule& schedule, Constants& constants)
    : ScheduleBuilder(constants, true), readers_(readerCounts(schedule))
{
    adopt(std::move(schedule.values));
}

void Rewriter::run(Schedule& schedule, Constants& constants, const Rule& rule)
{
    Rewriter rewriter(schedule, constants);
    const auto update = [&](std::vector<ValueId>& values) {
        for (ValueId& value : values)
            value = rewriter.current(value);
    };
    for (Step& step : schedule.steps)
    {
        update(step.inputs);
        rewriter.enter(step.name, step.precision);
        rewriter.precision_ = step.precision;
        rewriter.firstNew_ = rewriter.nextValue();
        if (rewriter.current(step.outputs[0]) == step.outputs[0])
            rule(rewriter, step);
        rewriter.append(std::move(step));
        rewriter.noteNewSteps();
    }
    update(schedule.outputs);
    schedule = rewriter.finish(std::move(schedule.inputs), std::move(schedule.outputs));
    dropUnusedSteps(schedule);
}

void Rewriter::noteNewSteps()
{
    readers_.resize(nextValue(), 1);
    producers_.resize(nextValue());
    for (; noted_ < steps().size(); ++noted_)
        for (const ValueId output : steps()[noted_].outputs)
            producers_[output] = &steps()[noted_];
}

const Step* Rewriter::producer(ValueId value) const
{
    const Step* step = static_cast<size_t>(value) < producers_.size() ? producers_[value] : nullptr;
    return step && (precision_ == PrecisionHint::None || precision_ == step->precision) ? step : nullptr;
}

const Step* Rewriter::feeder(ValueId value) const
{
    const Step* step = producer(value);
    return step && readers_[value] == 1 ? step : nullptr;
}

ValueId Rewriter::current(ValueId value) const
{
    const auto found = replacements_.find(value);
    return found == replacements_.end() ? value : found->second;
}

void Rewriter::replace(ValueId old, ValueId with)
{
    noteNewSteps();
    readers_[with] = readers_[old] + (with < firstNew_ ? readers_[with] : 0);
    replacements_[old] = with;
    offerName(with, name(old));
}

ValueId Rewriter::repeat(Step step, DataType type)
{
    const ValueId result = addValue(shape(step.outputs[0]), type);
    step.outputs = {result};
    append(std::move(step));
    return result;
}

ValueId Rewriter::view(ValueId x, const std::vector<const Step*>& views)
{
    for (const Step* step : views)
    {
        const Shape& result = shape(step->outputs[0]);
        const auto* order = std::get_if<prim::Strided>(&step->op);
        x = order ? strided(x, *order, result) : reshape(x, result);
    }
    return x;
}

std::optional<Call> callOn(const Step* step, size_t input)
{
    if (!step || !step->is<prim::Elementwise>() || step->epilogue.size() != 1 || input >= step->inputs.size())
        return std::nullopt;
    Call call{step->epilogue.terms[0], step->inputs[input]};
    if (!call.term.unary())
    {
        call.other = step->inputs[call.term.a == call.term.b ? input : 1 - input];
        call.swapped = (call.term.a != Expression::result) != (input == 1);
    }
    return call;
}

std::optional<float> numberIn(const ScheduleBuilder& builder, ValueId value)
{
    const Tensor& known = builder.constant(value);
    return known && known.size() == 1 ? std::optional(known.floats()[0]) : std::nullopt;
}

std::optional<Shape> reshapedOperand(const Shape& operand, const Shape& from, const Shape& to)
{
    // From the innermost axis out, each new axis is cut from a run of old ones, along all or none of which it varies.
    Shape result(to.size(), 1);
    size_t old = from.size();
    int64_t left = 1;
    bool varies = false;
    for (size_t axis = to.size(); axis-- > 0;)
    {
        while (left % to[axis] != 0)
        {
            if (from[--old] == 1)
                continue;
            if (left != 1 && varies != (operand[old] != 1))
                return std::nullopt;
            varies = operand[old] != 1;
            left *= from[old];
        }
        result[axis] = varies ? to[axis] : 1;
        left /= to[axis];
    }
    return result;
}

float largestMagnitude(const Tensor& weights, Constants& constants)
{
    const auto find = [&] { return Tensor::ofFloats({}, {static_cast<float>(norm(weights.floats(), NORM_INF))}); };
    return constants.derive({"largest magnitude", {weights}, 1, find}).floats()[0];
}

} // namespace cv::oclnet::graph
