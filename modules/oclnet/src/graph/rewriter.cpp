#include "graph/rewriter.hpp"

#include <algorithm>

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

Rewriter::Rewriter(Schedule& schedule)
    : schedule_(schedule), readers_(schedule.values.size()), producers_(schedule.values.size(), -1)
{
    for (const Step& step : schedule.steps)
        for (const ValueId input : step.inputs)
            ++readers_[input];
    for (const ValueId output : schedule.outputs)
        ++readers_[output];
}

void Rewriter::run(Schedule& schedule, const Rule& rule)
{
    Rewriter rewriter(schedule);
    for (Step& step : schedule.steps)
    {
        rule(rewriter, step);
        rewriter.append(std::move(step));
    }
    schedule.steps = std::move(rewriter.done_);
    dropUnusedSteps(schedule);
}

void Rewriter::append(Step step)
{
    for (const ValueId output : step.outputs)
        producers_[output] = static_cast<int>(done_.size());
    done_.push_back(std::move(step));
}

const Step* Rewriter::feeder(ValueId value, const Step& reader) const
{
    if (readers_[value] != 1 || producers_[value] < 0)
        return nullptr;
    const Step& step = done_[producers_[value]];
    return reader.precision == PrecisionHint::None || reader.precision == step.precision ? &step : nullptr;
}

ValueId Rewriter::insert(Step step, Shape shape)
{
    const auto value = static_cast<ValueId>(schedule_.values.size());
    schedule_.values.push_back({std::move(shape)});
    readers_.push_back(1);
    producers_.push_back(-1);
    step.outputs = {value};
    append(std::move(step));
    return value;
}

std::optional<Link> linkFrom(const Step& step, size_t input)
{
    const auto* chain = std::get_if<prim::Elementwise>(&step.op);
    if (!chain || chain->stages.size() != 1 || input >= step.inputs.size())
        return std::nullopt;
    Link link{chain->stages[0]};
    if (!link.unary())
    {
        link.other = step.inputs[1 - input];
        link.stage.swapped = link.stage.swapped != (input == 1);
    }
    return link;
}

} // namespace cv::oclnet::graph
