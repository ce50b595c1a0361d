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
    unsigned vendorId = 0;             ///< PCI's, for a GPU
    bool isCpu = false, isGpu = false; ///< a simulator may claim both
    bool sharesHostMemory = false;     ///< as an integrated GPU does
    bool embeddedProfile = false;
    bool computesInHalf = false; ///< as IEEE 754 has it, with subnormal numbers and rounding to nearest
    int languageVersion = 12;    ///< of OpenCL C, times ten
    int computeUnits = 1;
    int floatVectorWidth = 1;
    int smallestSubgroup = 0; ///< of the sizes that a kernel may ask for; 0 if it cannot ask
    int maxWorkGroupSize = 1; ///< no axis that kernels use is limited to less
    size_t maxArgumentBytes = 1024;
    size_t localMemoryBytes = 0, globalMemoryBytes = 0, maxBufferBytes = 0;

    /// What the kernels need and the device does not have, such as "OpenCL C 1.2"; empty if it has all.
    std::string lack() const;
    bool hasExtension(const std::string& extension) const;
    /// Changes with the device and with its driver: what cached programs and tuning results are tied to.
    std::string identity() const;
};

DeviceFacts queryDevice(cl_device_id device);

/// Throws if the device has a lack(), and names it.
void requireUsable(const DeviceFacts& device);

/// Every device with a compiler, of every platform; none when there is no OpenCL. `selectDevice` counts in this order.
std::vector<DeviceFacts> listDevices();

} // namespace cv::oclnet::runtime
