#include "opencl/subgroups.hpp"

#include "opencl/second_try.hpp"
#include "runtime/buffer.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

bool shufflesWork(runtime::Device& device, int subgroup)
{
    constexpr int items = 64;
    std::vector<int> wrong(items, -1);
    const runtime::Buffer buffer(device, items * sizeof(int), wrong.data());
    try
    {
        auto program = runtime::ProgramSpec("ops/subgroup_probe.cl").define("VEC", 4).define("GRAIN", 1);
        runtime::Kernel kernel(device.programs().get(program.define("SUBGROUP", subgroup)), "probe");
        kernel.set(buffer.handle()).enqueue(device.queue(), {{items}, {items}});
        runtime::readBuffer(device.queue(), buffer.handle(), 0, buffer.bytes(), wrong.data());
    }
    catch (const Exception&)
    {
        return false;
    }
    return std::count(wrong.begin(), wrong.end(), 0) == items;
}

} // namespace

int claimedSubgroup(const runtime::DeviceFacts& device)
{
    if (device.hasExtension("cl_amd_device_attribute_query")) // AMD's own driver, and not Mesa
        return device.isGpu ? 32 : 0;
    return device.hasExtension("cl_intel_subgroups") && device.smallestSubgroup > 1 ? device.smallestSubgroup : 0;
}

int provenSubgroup(runtime::Device& device)
{
    static std::mutex mutex;
    static std::map<std::string, bool> works;
    const int subgroup = claimedSubgroup(device.facts());
    if (subgroup == 0)
        return 0;
    const std::lock_guard lock(mutex);
    const std::string identity = device.facts().identity();
    if (works.count(identity) == 0)
        works.emplace(identity, passesInTwoTries(device, [&] { return shufflesWork(device, subgroup); }));
    return works.at(identity) ? subgroup : 0;
}

} // namespace cv::oclnet::opencl
