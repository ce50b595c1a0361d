#include "cpu/placement.hpp"

#include "base/arena.hpp"
#include "cpu/host.hpp"

#include <numeric>

namespace cv::oclnet::cpu {
namespace {

using graph::Schedule;
using graph::ValueId;

/// For each value, the one whose memory it uses.
std::vector<ValueId> ownersOf(const Schedule& schedule)
{
    std::vector<ValueId> owners(schedule.values.size());
    std::iota(owners.begin(), owners.end(), 0);
    for (const graph::Step& step : schedule.steps)
        if (std::holds_alternative<graph::prim::Reshape>(step.op))
            owners[step.outputs[0]] = owners[step.inputs[0]];
    return owners;
}

/// The places outside the arena, entered for the owners.
std::vector<Place> outsidePlaces(const Schedule& schedule, const std::vector<ValueId>& owners)
{
    std::vector<Place> places(schedule.values.size());
    const auto isInPlace = [&](ValueId value) { return schedule.values[value].type != graph::DataType::Int; };
    for (size_t i = 0; i < schedule.outputs.size(); ++i)
        if (isInPlace(schedule.outputs[i]))
            places[owners[schedule.outputs[i]]] = {Place::Kind::Output, i};
    for (size_t i = 0; i < schedule.inputs.size(); ++i)
        places[schedule.inputs[i]] = isInPlace(schedule.inputs[i]) ? Place{Place::Kind::Input, i} : Place{};
    for (size_t value = 0; value < places.size(); ++value)
        if (schedule.values[value].constant)
            places[value] = {Place::Kind::Constant, value};
    return places;
}

} // namespace

Placement placeValues(const Schedule& schedule, const std::vector<size_t>& workspaceSizes)
{
    const std::vector<ValueId> owners = ownersOf(schedule);
    Placement placement{outsidePlaces(schedule, owners), std::vector<size_t>(schedule.steps.size())};

    std::vector<ArenaBlock> blocks;
    std::vector<size_t*> offsetOfBlock;
    const auto addBlock = [&](size_t floats, int time, size_t& offset) {
        blocks.push_back({floats * sizeof(float), time, time});
        offsetOfBlock.push_back(&offset);
        return static_cast<int>(blocks.size()) - 1;
    };
    std::vector<int> blockOfOwner(owners.size(), -1);
    const auto use = [&](const std::vector<ValueId>& values, int time) {
        for (const ValueId value : values)
        {
            Place& place = placement.values[owners[value]];
            int& block = blockOfOwner[owners[value]];
            if (block >= 0)
                blocks[block].lastUse = time;
            else if (place.kind == Place::Kind::Arena)
                block = addBlock(graph::elementCount(schedule.shape(value)), time, place.index);
        }
    };

    int time = 0;
    use(schedule.inputs, time++);
    for (size_t step = 0; step < schedule.steps.size(); ++step, ++time)
    {
        use(schedule.steps[step].inputs, time);
        use(schedule.steps[step].outputs, time);
        if (workspaceSizes[step] > 0)
            addBlock(workspaceSizes[step], time, placement.workspaces[step]);
    }
    use(schedule.outputs, time);

    const std::vector<size_t> offsets = placeBlocks(blocks, cacheLineBytes);
    for (size_t block = 0; block < blocks.size(); ++block)
    {
        *offsetOfBlock[block] = offsets[block] / sizeof(float);
        placement.arenaSize = std::max(placement.arenaSize, (offsets[block] + blocks[block].bytes) / sizeof(float));
    }
    for (size_t value = 0; value < owners.size(); ++value)
        placement.values[value] = placement.values[owners[value]];
    return placement;
}

} // namespace cv::oclnet::cpu
