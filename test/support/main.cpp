#include "support/device.hpp"

#include <cstdlib>
#include <iostream>
#include <opencv2/oclnet/device.hpp>

namespace cv::oclnet::test {
namespace {

std::string wantedDevice()
{
    const char* which = std::getenv("OCLNET_TEST_DEVICE");
    return which ? which : "auto";
}

} // namespace

bool testsOpenCl()
{
    return runtime::openCvHasOpenCl() && wantedDevice() != "none";
}

} // namespace cv::oclnet::test

// OCLNET_TEST_DEVICE picks the device, as selectDevice() does.
// With --needs-opencl, the whole program is skipped where only the CPU path is tested.
int main(int argc, char** argv)
{
    using namespace cv::oclnet;
    constexpr int skipped = 77; // SKIP_RETURN_CODE in CMakeLists.txt

    testing::InitGoogleTest(&argc, argv);
    // Drivers keep a cache of their own, and PoCL compiles a program a second time when asked for its binary.
    setCacheDirectory("");
    if (!test::testsOpenCl())
    {
        std::cout << "There is no OpenCL, so only the CPU path is tested\n";
        cv::ocl::setUseOpenCL(false);
        return argc > 1 && std::string_view(argv[1]) == "--needs-opencl" ? skipped : RUN_ALL_TESTS();
    }
    selectDevice(test::wantedDevice());
    if (getDeviceName().empty())
    {
        std::cerr << "The tests need an OpenCL device; " << runtime::howToGetADevice() << ".\n";
        return 1;
    }
    std::cout << "OpenCL device: " << getDeviceName() << "\n";
    return RUN_ALL_TESTS();
}
