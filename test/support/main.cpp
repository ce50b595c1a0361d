#include <cstdlib>
#include <gtest/gtest.h>
#include <iostream>
#include <opencv2/oclnet/device.hpp>

// OCLNET_TEST_DEVICE picks the device, as selectDevice() does.
int main(int argc, char** argv)
{
    testing::InitGoogleTest(&argc, argv);
    const char* which = std::getenv("OCLNET_TEST_DEVICE");
    cv::oclnet::selectDevice(which ? which : "auto");
    if (cv::oclnet::getDeviceName().empty())
    {
        std::cerr << "The tests need an OpenCL device; without a GPU, install pocl-opencl-icd.\n";
        return 1;
    }
    std::cout << "OpenCL device: " << cv::oclnet::getDeviceName() << "\n";

    // Drivers keep a cache of their own, and PoCL compiles a program a second time when asked for its binary.
    cv::oclnet::setCacheDirectory("");
    return RUN_ALL_TESTS();
}
