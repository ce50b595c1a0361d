#include "opencl/blueprint.hpp"

namespace cv::oclnet::opencl {

std::set<StorageId> storagesOf(const Launch& launch)
{
    std::set<StorageId> storages;
    for (const Argument& argument : launch.arguments)
        if (const auto* memory = std::get_if<MemoryArgument>(&argument); memory && memory->storage >= 0)
            storages.insert(memory->storage);
    for (const View& view : launch.hostViews)
        storages.insert(view.storage);
    return storages;
}

} // namespace cv::oclnet::opencl
