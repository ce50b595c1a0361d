#include "opencl/target.hpp"

#include "base/arithmetic.hpp"

namespace cv::oclnet::opencl {
namespace {

/// Enough items that a work-group's own cost is small, and few enough that a small map keeps every core busy.
constexpr int cpuGrain = 32;

} // namespace

runtime::ProgramSpec Target::program(const std::string& file, int width) const
{
    runtime::ProgramSpec spec(file);
    spec.define("VEC", width).define("GRAIN", cpu ? cpuGrain : 1);
    return runsPtx() ? spec.define("PTX", 1) : spec;
}

runtime::ProgramSpec Target::anyLayoutProgram(const std::string& file) const
{
    return program(file, vectorWidth()).define("HALVES", half);
}

runtime::WorkSize Target::items(int64_t count) const
{
    return {{blocksOf(count, cpu ? cpuGrain : 1)}, {lanes(128)}};
}

runtime::WorkSize Target::lines(int count, int lanes) const
{
    return lanes > 1 ? runtime::WorkSize({int64_t{count} * lanes}, {lanes}) : items(count);
}

int Target::lanes(int wanted) const
{
    int count = 1;
    while (!cpu && count * 2 <= std::min(wanted, maxGroupSize))
        count *= 2;
    return count;
}

Target targetFor(runtime::Device& device, const PlanOptions& options)
{
    const runtime::DeviceFacts& facts = device.facts();
    const bool native = options.style == KernelStyle::Native;
    Target target;
    target.cpu = native ? facts.isCpu && !facts.isGpu : options.style == KernelStyle::Cpu;
    target.half = options.half;
    target.buildsSlowly = facts.isCpu;
    target.computeUnits = facts.computeUnits;
    target.maxGroupSize = facts.maxWorkGroupSize;
    target.localBytes = facts.localMemoryBytes;
    // Kernels index with 32 bits, and the smallest element is 2 bytes.
    target.maxBufferBytes = static_cast<size_t>(std::min<uint64_t>(facts.maxBufferBytes, uint64_t{2} * INT32_MAX));
    target.maxBufferBytes -= target.maxBufferBytes % arenaAlignment;

    if (options.half && !target.cpu && options.style != KernelStyle::Gpu)
    {
        target.tensorCores = probeTensorCores(device);
        target.emulatedTensorCores = !native && target.tensorCores.localBytes == 0;
        if (target.emulatedTensorCores)
            target.tensorCores = {target.localBytes, true};
    }
    return target;
}

} // namespace cv::oclnet::opencl
