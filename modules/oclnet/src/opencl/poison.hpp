// Patterns that are NaN in both precisions. Memory that no kernel may read or write is filled with one.
// Tensors get different patterns, by their `number`, since a kernel that overruns two copies one's into the other's.
#pragma once

#include "runtime/cl.hpp"

namespace cv::oclnet::opencl {

/// Does not wait. Offset and size are even.
void fillWithPoison(cl_command_queue queue, cl_mem buffer, size_t offset, size_t bytes, int number = 0);

/// Waits for the work before it.
bool holdsPoison(cl_command_queue queue, cl_mem buffer, size_t offset, size_t bytes, int number);

} // namespace cv::oclnet::opencl
