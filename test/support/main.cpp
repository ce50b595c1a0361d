#include "runtime/availability.hpp"

#include <cstdlib>
#include <gtest/gtest.h>
#include <iostream>
#include <opencv2/oclnet/device.hpp>

// OCLNET_TEST_DEVICE picks the device, as selectDevice() does.
// With --needs-opencl, the whole program is skipped where OpenCV was built without OpenCL.
int main(int argc, char** argv)
{
    using namespace cv::oclnet;
    constexpr int skipped = 77; // SKIP_RETURN_CODE in CMakeLists.txt

    testing::InitGoogleTest(&argc, argv);
    if (!runtime::openCvHasOpenCl())
    {
        std::cout << "OpenCV was built without OpenCL, so only the CPU path is tested\n";
        if (argc > 1 && std::string_view(argv[1]) == "--needs-opencl")
            return skipped;
    }
    const char* which = std::getenv("OCLNET_TEST_DEVICE");
    selectDevice(which ? which : "auto");
    if (!getDeviceName().empty())
        std::cout << "OpenCL device: " << getDeviceName() << "\n";
    else if (runtime::openCvHasOpenCl())
    {
        std::cerr << "The tests need an OpenCL device; " << runtime::howToGetADevice() << ".\n";
        return 1;
    }

    // Drivers keep a cache of their own, and PoCL compiles a program a second time when asked for its binary.
    setCacheDirectory("");
    return RUN_ALL_TESTS();
}
