#pragma once

#include "runtime/device.hpp"

namespace cv::oclnet::opencl {

/// The local memory with which a small tensor-core kernel built, ran and was right on the device; 0 if it never did.
/// The answer is kept, in memory and in the disk cache.
size_t probeTensorCores(runtime::Device& device);

/// Whether that kernel gives the right product.
bool tensorCoresWork(runtime::Device& device, size_t localBytes, bool emulated);

} // namespace cv::oclnet::opencl
