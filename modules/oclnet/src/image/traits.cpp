#include "image/traits.hpp"

#include <optional>

namespace cv::oclnet::image {
namespace {

thread_local std::optional<Traits> assumed;

} // namespace

Traits traitsOf(const runtime::DeviceFacts& device)
{
    if (assumed)
        return *assumed;
    Traits traits;
    traits.hasDoubles = device.extensions.find("cl_khr_fp64") != std::string::npos;
    if ((device.isGpu || !device.isCpu) && device.localMemoryBytes >= localMemoryBudget)
        for (const int size : {64, 128, 256})
            if (size <= device.maxWorkGroupSize)
                traits.groupLimit = size;
    return traits;
}

AssumedTraits::AssumedTraits(const Traits& traits)
{
    assumed = traits;
}

AssumedTraits::~AssumedTraits()
{
    assumed.reset();
}

} // namespace cv::oclnet::image
