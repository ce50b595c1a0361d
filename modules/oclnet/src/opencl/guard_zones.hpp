// For checks: the zones of NaN on both sides of each intermediate tensor.
#pragma once

#include "opencl/plan_memory.hpp"

namespace cv::oclnet::opencl {

/// Calls `start` for each launch and waits for it. A tensor is poisoned when its life begins, and a launch that writes
/// to a zone fails by name.
void runBetweenGuardZones(const Blueprint& blueprint, const PlanMemory& memory, cl_command_queue queue,
                          const std::function<void(size_t launch)>& start);

} // namespace cv::oclnet::opencl
