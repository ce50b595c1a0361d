// What kind of device the tests have, if any.
#pragma once

#include "runtime/availability.hpp"
#include "runtime/device.hpp"
#include "support/environment.hpp"

#include <opencv2/oclnet/net.hpp>

namespace cv::oclnet::test {

/// The tests have a device unless OpenCV itself lacks OpenCL, or OCLNET_TEST_DEVICE is "none".
bool testsOpenCl();

#define SKIP_WITHOUT_OPENCL()                                                                                          \
    if (!testsOpenCl())                                                                                                \
    GTEST_SKIP() << "only the CPU path is tested"

/// Those that a net can have.
inline std::vector<int> backends()
{
    return testsOpenCl() ? std::vector<int>{BACKEND_OPENCL, BACKEND_CPU} : std::vector<int>{BACKEND_CPU};
}

/// Whether the device is Oclgrind with the limits of phone/phone.cmake.
inline bool onSimulatedPhone()
{
    const auto device = runtime::Device::current();
    return onSimulator() && device->facts().maxWorkGroupSize <= 256 && device->facts().localMemoryBytes <= 16 << 10;
}

} // namespace cv::oclnet::test
