#include "opencl/guard_zones.hpp"

#include "base/error.hpp"
#include "opencl/poison.hpp"

namespace cv::oclnet::opencl {
namespace {

void checkZones(const Launch& launch, StorageId id, const PlanMemory::Place& place, cl_command_queue queue)
{
    for (const auto& [side, offset] :
         {std::pair{"before", place.byteOffset - place.guardBytes}, {"after", place.byteOffset + place.bytes}})
        if (!holdsPoison(queue, place.buffer, offset, place.guardBytes, id))
            fail("layer \"", launch.profile.layer, "\": kernel ", launch.kernel, " writes ", side, " a tensor of ",
                 place.bytes, " bytes");
}

} // namespace

void runBetweenGuardZones(const Blueprint& blueprint, const PlanMemory& memory, cl_command_queue queue,
                          const std::function<void(size_t launch)>& start)
{
    std::vector<std::vector<StorageId>> beginning(blueprint.launches.size());
    for (StorageId id = 0; id < static_cast<StorageId>(blueprint.storages.size()); ++id)
        if (memory[id].guardBytes > 0)
            beginning[blueprint.storages[id].firstUse].push_back(id);

    for (size_t launch = 0; launch < blueprint.launches.size(); ++launch)
    {
        for (const StorageId id : beginning[launch])
        {
            const PlanMemory::Place& place = memory[id];
            fillWithPoison(queue, place.buffer, place.byteOffset - place.guardBytes, place.bytes + 2 * place.guardBytes,
                           id);
        }
        start(launch);
        for (const StorageId id : storagesOf(blueprint.launches[launch]))
            if (memory[id].guardBytes > 0)
                checkZones(blueprint.launches[launch], id, memory[id], queue);
    }
}

} // namespace cv::oclnet::opencl
