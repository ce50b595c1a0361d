#pragma once

#include "runtime/cl.hpp"

#include <vector>

namespace cv::oclnet::runtime {

/// What a device says about itself.
struct DeviceFacts
{
    cl_device_id id = nullptr;
    cl_platform_id platform = nullptr;
    std::string name, vendor, version, driver, platformName, extensions;
    bool isCpu = false, isGpu = false; ///< a simulator may claim both
    int computeUnits = 1;
    int floatVectorWidth = 1;
    int maxWorkGroupSize = 1;
    size_t localMemoryBytes = 0, globalMemoryBytes = 0, maxBufferBytes = 0;

    bool hasExtension(const std::string& extension) const;
    /// Changes with the device and with its driver: what cached programs and tuning results are tied to.
    std::string identity() const;
};

DeviceFacts queryDevice(cl_device_id device);

/// Every usable device of every platform; none when there is no OpenCL. `selectDevice` counts in this order.
std::vector<DeviceFacts> listDevices();

} // namespace cv::oclnet::runtime
