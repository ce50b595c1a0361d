#include "opencl/chain/phases.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace cv::oclnet::opencl {
namespace {

using Launches = std::vector<Launch>::iterator;

/// As many tiles as there are work-groups for it, and as many warps as each tile can keep busy.
void cutIntoTiles(ChainedWork& work, int groups)
{
    constexpr int warps = kernel::CHAIN_WARPS;
    const int rounds = blocksOf(blocksOf(work.parts, groups), warps);
    work.partsATile = blocksOf(blocksOf(work.parts, groups), rounds);
    work.sliceShift = 0;
    while (work.sliceable && work.partsATile << (work.sliceShift + 1) <= warps && 2 << work.sliceShift <= work.steps)
        ++work.sliceShift;
}

/// Each launch's phase, counted from 0: the first in which all that it reads has been written. The parts of a
/// concatenation are written side by side.
void numberPhases(Launches first, Launches end)
{
    std::map<StorageId, int> writtenBefore;
    for (auto launch = first; launch != end; ++launch)
    {
        ChainedWork& work = *launch->chained;
        for (const StorageId read : work.read)
            work.phase = std::max(work.phase, writtenBefore[read]);
        writtenBefore[work.written] = std::max(writtenBefore[work.written], work.phase + 1);
    }
}

void shareDevice(Launches first, Launches end, int groups)
{
    const auto loadOf = [](const Launch& launch) {
        return 1. * launch.chained->parts * (launch.chained->steps * launch.chained->stepCost + 2);
    };
    double load = 0;
    for (auto launch = first; launch != end; ++launch)
        load += loadOf(*launch);
    const int spare = std::max(groups - static_cast<int>(end - first), 0);
    for (auto launch = first; launch != end; ++launch)
        cutIntoTiles(*launch->chained, 1 + static_cast<int>(spare * (loadOf(*launch) / load)));
}

} // namespace

double microsecondsOfPhase(const ChainedWork& work, const Target& target)
{
    ChainedWork cut = work;
    cutIntoTiles(cut, target.computeUnits);
    const double rounds = blocksOf(blocksOf(cut.parts, cut.partsATile), target.computeUnits);
    const double steps = cut.steps * cut.stepCost;
    const double waits = 0.2 * steps / (1 << cut.sliceShift), loads = 0.06 * cut.partsATile * (steps + 2);
    return 1.1 + rounds * (1.0 + std::hypot(waits, loads)); // as measured on Hopper
}

void arrangePhases(Blueprint& blueprint, const Target& target)
{
    std::vector<Launch>& launches = blueprint.launches;
    for (Storage& storage : blueprint.storages)
        storage.firstUse = storage.lastUse = -1;
    const auto liveThrough = [&](Launches first, Launches end) {
        for (auto launch = first; launch != end; ++launch)
            for (const StorageId id : storagesOf(*launch))
            {
                Storage& storage = blueprint.storages[id];
                if (storage.firstUse < 0)
                    storage.firstUse = static_cast<int>(first - launches.begin());
                storage.lastUse = static_cast<int>(end - launches.begin()) - 1;
            }
    };

    // One emulation serves all nets.
    int kinds = target.emulatedTensorCores ? -1 : 0;
    for (const Launch& launch : launches)
        kinds |= launch.chained ? 1 << launch.chained->kind : 0;
    for (Launch& launch : launches)
        if (launch.chained)
            launch.program.define("KINDS", kinds);

    for (auto first = launches.begin(); first != launches.end();)
    {
        const auto end = std::find_if(first, launches.end(), [](const Launch& launch) { return !launch.chained; });
        if (first == end)
        {
            liveThrough(first, first + 1);
            ++first;
            continue;
        }
        numberPhases(first, end);
        // Any order within a phase must do, so the emulation takes the opposite of the schedule's.
        if (target.emulatedTensorCores)
            std::reverse(first, end);
        std::stable_sort(first, end,
                         [](const Launch& a, const Launch& b) { return a.chained->phase < b.chained->phase; });
        while (first != end)
        {
            const int phase = first->chained->phase;
            const auto next =
                std::find_if(first, end, [&](const Launch& launch) { return launch.chained->phase != phase; });
            shareDevice(first, next, target.computeUnits);
            liveThrough(first, next);
            first = next;
        }
    }
}

} // namespace cv::oclnet::opencl
