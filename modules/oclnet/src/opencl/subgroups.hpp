// Whether kernels may use kernels/include/subgroups.cl on Intel's and AMD's devices.
#pragma once

#include "runtime/device.hpp"

namespace cv::oclnet::opencl {

/// The fewest work-items of a subgroup, by what the device says of itself; 0 if its compiler should have no shuffle.
int claimedSubgroup(const runtime::DeviceFacts& device);

/// The same, but 0 unless a small kernel has built, run and been right there. The answer is kept.
int provenSubgroup(runtime::Device& device);

} // namespace cv::oclnet::opencl
