#pragma once

#include <cstdint>

namespace cv::oclnet::runtime {

/// What the library has asked of OpenCL. Tests and `oclnet bench` subtract two readings.
struct Counters
{
    int64_t launches = 0;
    int64_t hostTransfers = 0;
    int64_t allocations = 0;    ///< of device memory
    int64_t compilations = 0;   ///< from source
    int64_t cacheLoads = 0;     ///< programs taken from the disk instead
    int64_t allocatedBytes = 0; ///< by Buffer and by a net's staging

    Counters operator-(const Counters& earlier) const
    {
        return {launches - earlier.launches,       hostTransfers - earlier.hostTransfers,
                allocations - earlier.allocations, compilations - earlier.compilations,
                cacheLoads - earlier.cacheLoads,   allocatedBytes - earlier.allocatedBytes};
    }
};

/// The calling thread's counters. Programs built side by side count for the thread that asked for them.
inline Counters& counters()
{
    thread_local Counters instance;
    return instance;
}

} // namespace cv::oclnet::runtime
