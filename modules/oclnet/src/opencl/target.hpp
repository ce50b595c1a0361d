#pragma once

#include "opencl/architecture.hpp"
#include "opencl/engine.hpp"
#include "opencl/tensor_core_probe.hpp"
#include "runtime/kernel.hpp"

namespace cv::oclnet::opencl {

/// A cache line of any device, and a multiple of every vector.
constexpr size_t arenaAlignment = 256;

/// Which layers run in chains: see chain/choice.hpp.
enum class Chaining
{
    None,
    WhereFaster,
    All
};

/// What decides which kernels a plan gets, and how their work is shared out.
struct Target
{
    bool cpu = false;           ///< vector code without barriers, in work-groups of one
    bool wideRegisters = false; ///< of 16 floats, on a CPU
    bool half = false;          ///< whether any tensor may be half
    bool buildsSlowly = false;  ///< seconds for each program, as on CPU devices
    const Architecture* architecture = &referenceArchitecture();
    int computeUnits = 1; ///< the architecture's cores
    int maxGroupSize = 1;
    size_t localBytes = 0;
    size_t maxBufferBytes = 0;
    int subgroup = 0; ///< see subgroups.hpp
    TensorCores tensorCores;
    bool emulatedTensorCores = false;
    Chaining chaining = Chaining::None;
    MatrixUnit matrixUnit = MatrixUnit::None; ///< only one that has passed its trial
    bool emulatedMatrixUnit = false;

    bool runsPtx() const { return tensorCores.localBytes > 0 && !emulatedTensorCores; }
    bool hasFewRegisters() const { return !cpu && architecture->registersAnItem <= 128; }

    /// Floats a vector, for a kernel on tensors of that precision: 32 bytes of registers on a CPU, 16 of memory on a
    /// GPU.
    int vectorWidth(bool onHalves = false) const { return cpu || onHalves ? 8 : 4; }

    /// The same, but 16 where the registers hold that many and `length` is a multiple of it.
    int widestVector(bool onHalves = false, int length = 16) const
    {
        return wideRegisters && length % 16 == 0 ? 16 : vectorWidth(onHalves);
    }

    /// A program with the macros of include/common.cl.
    runtime::ProgramSpec program(const std::string& file, int width) const;

    /// The same for a kernel on include/any_layout.cl.
    runtime::ProgramSpec anyLayoutProgram(const std::string& file) const;

    /// The launch of a kernel that goes through `count` items with FOR_EACH_ITEM.
    runtime::WorkSize items(int64_t count) const;

    /// The launch of a kernel for CPU devices, whose work-items each take an equal share of its work: see mySpan() in
    /// include/common.cl. It would take one core so many microseconds.
    runtime::WorkSize shares(int64_t most, double microseconds = INFINITY) const;

    /// The launch of a kernel on include/lanes.cl.
    runtime::WorkSize lines(int count, int lanes) const;

    /// Microseconds for a launch that only moves so many bytes.
    double passMicroseconds(double bytes) const
    {
        return cpu ? 10 + bytes / 12e3 : 4.2 + bytes / (1e3 * architecture->bytes * computeUnits);
    }

    /// The largest power of two up to `wanted` that a work-group can be; 1 on a CPU.
    int lanes(int wanted) const;
};

/// From what a device says of itself, and so without subgroups, tensor cores or a matrix unit.
Target plainTarget(const runtime::DeviceFacts& device, const PlanOptions& options);

/// Tries the device's subgroups; and its tensor cores or matrix unit, the first time that half precision is asked of
/// it.
Target targetFor(const std::shared_ptr<runtime::Device>& device, const PlanOptions& options);

} // namespace cv::oclnet::opencl
