// What kind of device the tests have, if any.
#pragma once

#include "runtime/availability.hpp"
#include "runtime/device.hpp"
#include "support/environment.hpp"

#include <opencv2/oclnet/net.hpp>

namespace cv::oclnet::test {

/// The tests have a device unless OpenCV itself lacks OpenCL.
using runtime::openCvHasOpenCl;

#define SKIP_WITHOUT_OPENCL()                                                                                          \
    if (!runtime::openCvHasOpenCl())                                                                                   \
    GTEST_SKIP() << "OpenCV was built without OpenCL"

/// Those that a net can have.
inline std::vector<int> backends()
{
    return openCvHasOpenCl() ? std::vector<int>{BACKEND_OPENCL, BACKEND_CPU} : std::vector<int>{BACKEND_CPU};
}

/// Whether the device is Oclgrind with the limits of phone/phone.cmake.
inline bool onSimulatedPhone()
{
    const auto device = runtime::Device::current();
    return onSimulator() && device->facts().maxWorkGroupSize <= 256 && device->facts().localMemoryBytes <= 16 << 10;
}

} // namespace cv::oclnet::test
