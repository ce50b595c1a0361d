// Models of how long a matrix kernel takes. They only have to rank the candidates for one layer.
//
// A GPU is bound by the chain of waits in a work-group, by the throughput of a compute unit, or by memory. Each
// family's rates were fitted to what `oclnet tune --all` measures on Hopper, so as to rank its candidates right. For
// other GPUs they are scaled by opencl/architecture.cpp, and the tuner finds the rest.
#pragma once

#include "opencl/product/family.hpp"

namespace cv::oclnet::opencl {

/// Microseconds.
struct Rates
{
    // The chain of waits: for a work-group, for each sum and each load of a work-item, for a step, and for a step's
    // trip to memory, which the stages share.
    double group, sum, load, step, trip;
    // The throughput: for each output, multiplication, element brought to local memory, and element read from there.
    double output, multiplication, copied, reread;
    double byte; ///< of global memory, for one compute unit
};

/// What a work-group takes of a compute unit.
struct Footprint
{
    int sliceItems = 1;
    size_t localBytes = 0;
    double registersASum = 1, otherRegisters = 56; ///< of a work-item
};

/// The work-groups that a compute unit holds at once, by its local memory and its registers.
int residentGroups(const Footprint& footprint, const TileShape& tile, const Architecture& architecture);

/// Whether the device allows a work-group of that size and has the registers for its sums, and the tile can take over a
/// depthwise layer if it must.
bool fits(const ConvProblem& inner, const TileShape& tile, const Footprint& footprint, int chunk, const Target& target);

double microsecondsOnGpu(const ConvProblem& inner, const ConvChoice& choice, const Rates& rates,
                         const Footprint& footprint, const Target& target);

/// What a CPU device takes to read so many weights. For two cores with AVX2; more cores change no ranking.
inline double microsecondsToStream(double weights)
{
    return weights / 5e3;
}

} // namespace cv::oclnet::opencl
