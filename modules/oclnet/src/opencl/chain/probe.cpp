#include "opencl/chain/probe.hpp"

#include "opencl/chain/phases.hpp"
#include "runtime/buffer.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {

bool workGroupsKeepOrder(runtime::Device& device, bool emulated)
{
    constexpr int phases = 64, items = chainItems;
    const int tiles = std::max(device.facts().computeUnits, 2), groups = emulated ? 1 : tiles;
    const kernel::ChainCounts zeros{};
    std::vector<int> numbers(size_t{2} * tiles * items);
    const runtime::Buffer counts(device, sizeof(zeros), &zeros),
        lines(device, numbers.size() * sizeof(int), numbers.data());
    numbers.resize(numbers.size() / 2);
    try
    {
        auto program = runtime::ProgramSpec(chainProbeFile).define("VEC", 8).define("GRAIN", 1);
        runtime::Kernel kernel(device.programs().get(program.define("EMULATED", emulated)), "probe");
        kernel.set(counts.handle(), lines.handle(), phases, tiles)
            .enqueue(device.queue(), {{int64_t{groups} * items}, {items}});
        runtime::readBuffer(device.queue(), lines.handle(), 0, numbers.size() * sizeof(int), numbers.data());
    }
    catch (const Exception&)
    {
        return false;
    }
    return std::all_of(numbers.begin(), numbers.end(), [](int number) { return number == phases; });
}

} // namespace cv::oclnet::opencl
