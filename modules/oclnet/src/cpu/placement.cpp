#include "cpu/placement.hpp"

#include "base/arena.hpp"
#include "cpu/host.hpp"

#include <numeric>

namespace cv::oclnet::cpu {
namespace {

using graph::Schedule;
using graph::ValueId;

/// A value lies in the memory of another, its owner, which may be itself.
struct Share
{
    ValueId owner;
    size_t offset = 0;
};

/// Where a step's result starts in its input, if it is a run of that one's elements in their order.
std::optional<size_t> startOfView(const Schedule& schedule, const graph::Step& step)
{
    if (step.is<graph::prim::Reshape>())
        return 0;
    const auto* strided = std::get_if<graph::prim::Strided>(&step.op);
    if (!strided || !step.epilogue.terms.empty())
        return std::nullopt;
    const graph::Shape& shape = schedule.shape(step.outputs[0]);
    const std::vector<int> from = graph::denseStrides(schedule.shape(step.inputs[0])), to = graph::denseStrides(shape);
    for (size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] > 1 && int64_t{strided->axes[axis].step} * from[strided->axes[axis].source] != to[axis])
            return std::nullopt;
    return std::inner_product(from.begin(), from.end(), strided->start.begin(), size_t{0});
}

/// A view lies in its source. A part of a concatenation lies in the whole, if it is a run of that and is free to move.
/// `isView` gets an entry for each step.
std::vector<Share> sharesOf(const Schedule& schedule, std::vector<bool>& isView)
{
    const auto sizeOf = [&](ValueId value) { return static_cast<size_t>(graph::elementCount(schedule.shape(value))); };
    std::vector<Share> shares(schedule.values.size());
    std::vector<bool> canMove(shares.size());
    for (size_t value = 0; value < shares.size(); ++value)
        shares[value] = {static_cast<ValueId>(value)};
    for (const graph::Step& step : schedule.steps)
    {
        const std::optional<size_t> start = startOfView(schedule, step);
        isView.push_back(start.has_value());
        if (start)
            shares[step.outputs[0]] = {shares[step.inputs[0]].owner, shares[step.inputs[0]].offset + *start};
        for (const ValueId output : step.outputs)
            canMove[output] = !start;
    }
    for (const ValueId output : schedule.outputs)
        canMove[shares[output].owner] = false;

    // Backwards, so that a whole has its place before its parts get theirs.
    std::vector<std::optional<Share>> moved(shares.size());
    for (auto step = schedule.steps.rbegin(); step != schedule.steps.rend(); ++step)
    {
        const auto* concat = std::get_if<graph::prim::Concat>(&step->op);
        if (!concat || !step->epilogue.terms.empty() ||
            graph::elementCount(schedule.shape(step->outputs[0]), 0, concat->axis) > 1)
            continue;
        Share next = moved[step->outputs[0]].value_or(Share{step->outputs[0]});
        for (const ValueId part : step->inputs)
        {
            if (const ValueId owner = shares[part].owner;
                canMove[owner] && !moved[owner] && sizeOf(owner) == sizeOf(part))
                moved[owner] = next;
            next.offset += sizeOf(part);
        }
    }
    for (Share& share : shares)
        if (const std::optional<Share>& place = moved[share.owner])
            share = {place->owner, place->offset + share.offset};
    return shares;
}

/// The places outside the arena, entered for the owners.
std::vector<Place> outsidePlaces(const Schedule& schedule, const std::vector<Share>& shares)
{
    std::vector<Place> places(schedule.values.size());
    const auto isInPlace = [&](ValueId value) { return schedule.values[value].type != graph::DataType::Int; };
    for (size_t i = 0; i < schedule.outputs.size(); ++i)
    {
        const ValueId output = schedule.outputs[i], owner = shares[output].owner;
        if (isInPlace(output) &&
            graph::elementCount(schedule.shape(output)) == graph::elementCount(schedule.shape(owner)))
            places[owner] = {Place::Kind::Output, i};
    }
    for (size_t i = 0; i < schedule.inputs.size(); ++i)
        places[schedule.inputs[i]] = isInPlace(schedule.inputs[i]) ? Place{Place::Kind::Input, i} : Place{};
    for (size_t value = 0; value < places.size(); ++value)
        if (schedule.values[value].constant)
            places[value] = {Place::Kind::Constant, value};
    return places;
}

} // namespace

MemoryPlan placeValues(const Schedule& schedule, const std::vector<size_t>& workspaceSizes)
{
    std::vector<bool> isView;
    const std::vector<Share> shares = sharesOf(schedule, isView);
    MemoryPlan memory{outsidePlaces(schedule, shares), std::vector<size_t>(schedule.steps.size()), std::move(isView)};

    std::vector<ArenaBlock> blocks;
    std::vector<size_t*> offsetOfBlock;
    const auto addBlock = [&](size_t floats, int time, size_t& offset) {
        blocks.push_back({floats * sizeof(float), time, time});
        offsetOfBlock.push_back(&offset);
        return static_cast<int>(blocks.size()) - 1;
    };
    std::vector<int> blockOfOwner(shares.size(), -1);
    const auto use = [&](const std::vector<ValueId>& values, int time) {
        for (const ValueId value : values)
        {
            const ValueId owner = shares[value].owner;
            Place& place = memory.values[owner];
            int& block = blockOfOwner[owner];
            if (block >= 0)
                blocks[block].lastUse = time;
            else if (place.kind == Place::Kind::Arena)
                block = addBlock(graph::elementCount(schedule.shape(owner)), time, place.index);
        }
    };

    int time = 0;
    use(schedule.inputs, time++);
    for (size_t step = 0; step < schedule.steps.size(); ++step, ++time)
    {
        use(schedule.steps[step].inputs, time);
        use(schedule.steps[step].outputs, time);
        if (workspaceSizes[step] > 0)
            addBlock(workspaceSizes[step], time, memory.workspaces[step]);
    }
    use(schedule.outputs, time);

    const std::vector<size_t> offsets = placeBlocks(blocks, cacheLineBytes);
    for (size_t block = 0; block < blocks.size(); ++block)
    {
        *offsetOfBlock[block] = offsets[block] / sizeof(float);
        memory.arenaSize = std::max(memory.arenaSize, (offsets[block] + blocks[block].bytes) / sizeof(float));
    }
    for (size_t value = 0; value < shares.size(); ++value)
    {
        const Place& owner = memory.values[shares[value].owner];
        memory.values[value] = {owner.kind, owner.index, shares[value].offset};
    }
    return memory;
}

} // namespace cv::oclnet::cpu
