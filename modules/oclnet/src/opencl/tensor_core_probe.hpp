#pragma once

#include "runtime/device.hpp"

namespace cv::oclnet::opencl {

struct TensorCores
{
    size_t localBytes = 0;   ///< what their kernels may use; 0 if there are none
    bool warpgroups = false; ///< Hopper's instructions work too
    bool chains = false;     ///< and so does the order between work-groups that chains need
};

/// What small kernels that build, run and are right show of the device. The answer is kept, also in the disk cache.
TensorCores probeTensorCores(runtime::Device& device);

/// Whether the probe for exactly these features gives the right product.
bool tensorCoresWork(runtime::Device& device, const TensorCores& features, bool emulated);

} // namespace cv::oclnet::opencl
