#pragma once

#include "opencl/engine.hpp"
#include "opencl/tensor_core_probe.hpp"
#include "runtime/kernel.hpp"

namespace cv::oclnet::opencl {

/// A cache line of any device, and a multiple of every vector.
constexpr size_t arenaAlignment = 256;

/// What decides which kernels a plan gets, and how their work is shared out.
struct Target
{
    bool cpu = false;  ///< vector code without barriers, in work-groups of one
    bool half = false; ///< whether any tensor may be half
    int computeUnits = 1;
    int maxGroupSize = 1;
    size_t localBytes = 0;
    size_t maxBufferBytes = 0;
    TensorCores tensorCores;
    bool emulatedTensorCores = false;

    /// Floats a vector, for a kernel on tensors of that precision: 32 bytes of registers on a CPU, 16 of memory on a
    /// GPU.
    int vectorWidth(bool onHalves = false) const { return cpu || onHalves ? 8 : 4; }

    /// A program with the macros of include/common.cl.
    runtime::ProgramSpec program(const std::string& file, int width) const;

    /// The same for a kernel on include/any_layout.cl.
    runtime::ProgramSpec anyLayoutProgram(const std::string& file) const;

    /// The launch of a kernel that goes through `count` items with FOR_EACH_ITEM.
    runtime::WorkSize items(int64_t count) const;

    /// The largest power of two up to `wanted` that a work-group can be; 1 on a CPU.
    int lanes(int wanted) const;
};

/// Probes for tensor cores, the first time that half precision is asked of a device.
Target targetFor(runtime::Device& device, const PlanOptions& options);

} // namespace cv::oclnet::opencl
