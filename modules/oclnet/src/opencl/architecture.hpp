// What the planner knows of a kind of GPU, beyond what OpenCL tells.
#pragma once

#include "runtime/device_facts.hpp"

namespace cv::oclnet::opencl {

/// An instruction that multiplies small matrices of halves into sums of floats. kernels/include/matrix_units.cl has
/// their layouts. NVIDIA's tensor cores are not among them, since they have a probe and kernels of their own.
enum class MatrixUnit
{
    None,
    HalfPairs, ///< for want of one, where sums may be half: kernels/include/pairs.cl
    Xmx8,      ///< Intel's, on subgroups of 8
    Xmx16,     ///< and of 16
    Dot2,      ///< AMD's dot product of two pairs, in each lane
    Wmma11,    ///< AMD's, on RDNA 3
    Wmma12     ///< and on RDNA 4
};

/// The figures are those of a core, which is what runs a work-group: NVIDIA's multiprocessor, Intel's Xe core, AMD's
/// work-group processor.
struct Architecture
{
    const char* name;
    int unitsACore; ///< the compute units that the driver counts for it
    int lanes;      ///< work-items that execute together
    int localKiB;
    int registersKiB;
    int registersAnItem;    ///< of 32 bits; a kernel that needs more spills them to memory
    double multiplications; ///< of floats, in a nanosecond
    double bytes;           ///< of global memory, in a nanosecond
    MatrixUnit matrixUnit;
};

/// The H100's, on which the estimates were fitted.
const Architecture& referenceArchitecture();

std::vector<const Architecture*> knownArchitectures();

/// The nearest that is known. For a CPU device it only serves the tests, which give it a GPU's kernels.
const Architecture& architectureOf(const runtime::DeviceFacts& device);

/// Whether the device should have the unit, by what it says of itself. Only a trial shows that it works.
bool hasMatrixUnit(const runtime::DeviceFacts& device, MatrixUnit unit);

} // namespace cv::oclnet::opencl
