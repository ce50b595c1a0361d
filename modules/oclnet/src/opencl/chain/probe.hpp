#pragma once

#include "runtime/device.hpp"

namespace cv::oclnet::opencl {

constexpr const char* chainProbeFile = "chain/probe.cl";

/// Whether a small kernel that passes results from work-group to work-group builds, runs and is right.
bool workGroupsKeepOrder(runtime::Device& device, bool emulated);

} // namespace cv::oclnet::opencl
