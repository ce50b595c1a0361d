#include "opencl/target.hpp"

#include "base/arithmetic.hpp"
#include "opencl/subgroups.hpp"
#include "opencl/tuning/matrix_unit_trial.hpp"

namespace cv::oclnet::opencl {
namespace {

/// The fewest items of a share, so that a work-group's own cost is small.
constexpr int cpuGrain = 32;

} // namespace

runtime::ProgramSpec Target::program(const std::string& file, int width) const
{
    runtime::ProgramSpec spec(file);
    spec.define("VEC", width).define("GRAIN", cpu ? cpuGrain : 1);
    if (hasFewRegisters())
        spec.define("FEW_REGISTERS", architecture->lanes);
    return runsPtx() ? spec.define("PTX", 1) : spec;
}

runtime::ProgramSpec Target::anyLayoutProgram(const std::string& file) const
{
    return program(file, vectorWidth()).define("HALVES", half);
}

runtime::WorkSize Target::items(int64_t count) const
{
    return cpu ? shares(blocksOf(count, cpuGrain)) : runtime::WorkSize({count}, {lanes(128)});
}

runtime::WorkSize Target::shares(int64_t most, double microseconds) const
{
    // Enough to even out cores that start late. Short work is done before a second core has woken and fetched its data.
    constexpr int sharesACore = 16, worthSharing = 10;
    const int64_t even = most > computeUnits ? most - most % computeUnits : most;
    return {{microseconds < worthSharing ? 1 : std::min<int64_t>(even, int64_t{sharesACore} * computeUnits)}, {1}};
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

Target plainTarget(const runtime::DeviceFacts& device, const PlanOptions& options)
{
    Target target;
    target.cpu =
        options.style == KernelStyle::Native ? device.isCpu && !device.isGpu : options.style == KernelStyle::Cpu;
    target.wideRegisters = target.cpu && device.floatVectorWidth >= 16;
    target.half = options.half;
    target.buildsSlowly = device.isCpu;
    target.architecture = options.architecture ? options.architecture : &architectureOf(device);
    target.computeUnits = blocksOf(device.computeUnits, architectureOf(device).unitsACore);
    target.maxGroupSize = device.maxWorkGroupSize;
    target.localBytes = device.localMemoryBytes;
    // Kernels index with 32 bits, and the smallest element is 2 bytes.
    target.maxBufferBytes = static_cast<size_t>(std::min<uint64_t>(device.maxBufferBytes, uint64_t{2} * INT32_MAX));
    target.maxBufferBytes -= target.maxBufferBytes % arenaAlignment;
    return target;
}

Target targetFor(const std::shared_ptr<runtime::Device>& device, const PlanOptions& options)
{
    Target target = plainTarget(device->facts(), options);
    target.subgroup = target.cpu ? 0 : provenSubgroup(*device);
    if (!options.half || target.cpu)
        return target;
    if (options.style == KernelStyle::Gpu)
    {
        target.matrixUnit = options.architecture ? options.architecture->matrixUnit : MatrixUnit::None;
        target.emulatedMatrixUnit = !hasMatrixUnit(device->facts(), target.matrixUnit);
        return target;
    }
    target.tensorCores = probeTensorCores(*device);
    const bool allowsUnit = options.halfSums || target.architecture->matrixUnit != MatrixUnit::HalfPairs;
    if (target.tensorCores.localBytes == 0 && options.style == KernelStyle::Native)
        target.matrixUnit = allowsUnit ? provenMatrixUnit(device) : MatrixUnit::None;
    else if (target.tensorCores.localBytes == 0)
    {
        target.tensorCores = {target.localBytes, true};
        target.emulatedTensorCores = true;
    }
    if (options.allChained)
        target.chaining = Chaining::All;
    else if (options.style == KernelStyle::Native && target.tensorCores.chains)
        target.chaining = Chaining::WhereFaster;
    return target;
}

} // namespace cv::oclnet::opencl
