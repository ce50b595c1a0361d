#include "opencl/planner.hpp"

#include "base/error.hpp"
#include "opencl/chain/phases.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

std::string placeOf(const Step& step)
{
    return text("layer \"", step.name, '"');
}

ElementType arrayType(const graph::Schedule& schedule, ValueId value)
{
    return schedule.values[value].type == graph::DataType::Int ? ElementType::Int : ElementType::Float;
}

std::vector<Candidate> candidatesOf(const Fusion& fusion, const std::vector<const Family*>& families,
                                    const Network& network)
{
    std::vector<Candidate> all;
    for (const Family* family : families)
        for (Candidate& candidate : family->candidates(fusion, network))
            all.push_back(std::move(candidate));
    if (all.empty())
        fail("no kernel computes ", graph::describe(*fusion.steps[0]), " on this device");
    std::stable_sort(all.begin(), all.end(), [](const Candidate& a, const Candidate& b) {
        return std::pair(a.plain, a.microseconds) < std::pair(b.plain, b.microseconds);
    });
    return all;
}

} // namespace

Planner::Planner(const graph::Schedule& schedule, const Target& target, HalfRanges& halfRanges)
    : network_(schedule, target, halfRanges)
{
    fuse();
    layouts_ = chooseLayouts(network_, fusions_);
}

void Planner::fuse()
{
    const std::vector<Step>& steps = network_.schedule.steps;
    std::vector<bool> taken(steps.size());
    const auto isTaken = [&](const Step* step) -> bool { return taken[step - steps.data()]; };
    for (const Step& step : steps)
    {
        if (isTaken(&step))
            continue;
        Fusion longest{{&step}};
        std::vector<const Family*> families;
        for (const Family* family : allFamilies())
        {
            std::optional<Fusion> fusion = family->match(step, network_);
            if (!fusion || fusion->steps.size() < longest.steps.size() ||
                std::any_of(fusion->steps.begin(), fusion->steps.end(), isTaken))
                continue;
            if (fusion->steps.size() > longest.steps.size())
                families.clear();
            families.push_back(family);
            longest = std::move(*fusion);
        }
        if (std::vector<Candidate>& candidates = candidates_[longest.problem]; candidates.empty())
            candidates = withPlace(placeOf(step), [&] { return candidatesOf(longest, families, network_); });
        for (const Step* member : longest.steps)
            taken[member - steps.data()] = true;
        fusions_.push_back(std::move(longest));
    }
    std::sort(fusions_.begin(), fusions_.end(),
              [](const Fusion& a, const Fusion& b) { return a.steps.back() < b.steps.back(); });
}

Blueprint Planner::draw(const Chooser& choose) const
{
    const graph::Schedule& schedule = network_.schedule;
    Builder builder = this->builder();
    std::vector<View> outputs;
    outputs.reserve(schedule.outputs.size());
    for (const ValueId output : schedule.outputs)
        outputs.push_back(builder.addOutput(output, arrayType(schedule, output)));
    chooseDestinations(builder, layouts_, outputs);

    builder.setLayer("(input)");
    for (const ValueId input : schedule.inputs)
    {
        const View given = builder.addInput(input, arrayType(schedule, input));
        const View floats = given.type == ElementType::Int ? builder.dense(given.shape, ElementType::Float) : given;
        builder.copy(given, floats);
        builder.alias(input, floats);
    }
    for (const Fusion& fusion : fusions_)
    {
        builder.setLayer(fusion.steps[0]->name);
        withPlace(placeOf(*fusion.steps[0]), [&] {
            const Candidate chosen = choose(fusion, candidates_.at(fusion.problem));
            chosen.launch(builder, fusion);
            if (!chosen.programs.empty())
                builder.nameProgram(chosen.programs[0]);
        });
        double flops = 0;
        for (const Step* step : fusion.steps)
            flops += graph::flopCount(schedule, *step);
        builder.creditFlops(flops);
    }
    builder.setLayer("(output)");
    for (size_t index = 0; index < outputs.size(); ++index)
        builder.copy(builder.read(schedule.outputs[index]), outputs[index]);
    Blueprint blueprint = builder.finish();
    arrangePhases(blueprint, network_.target);
    return blueprint;
}

} // namespace cv::oclnet::opencl
