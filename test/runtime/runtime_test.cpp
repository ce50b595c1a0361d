#include "runtime/buffer.hpp"
#include "runtime/counters.hpp"
#include "runtime/kernel.hpp"
#include "support/environment.hpp"

#include <opencv2/oclnet/device.hpp>

namespace cv::oclnet::test {
namespace {

using namespace runtime;

TEST(SelectDevice, RepeatingItKeepsTheQueueAndTheArrays)
{
    const auto device = Device::current();
    cl_command_queue queue = device->queue();
    const UMat array(4, 4, CV_8U);
    selectDevice(getDeviceName());
    EXPECT_EQ(Device::current(), device);
    EXPECT_EQ(device->queue(), queue);
    EXPECT_TRUE(livesOn(*device, array));
}

TEST(SelectDevice, AnUnknownNameIsRefusedWithTheKnownOnes)
{
    EXPECT_TRUE(refusedWith([] { selectDevice("abacus"); }, {"abacus", getDeviceName()}));
    EXPECT_TRUE(refusedWith([] { selectDevice("99"); }, {"99"}));
}

TEST(Errors, CarryTheNameThatOpenClGivesThem)
{
    EXPECT_TRUE(refusedWith([] { check(CL_OUT_OF_RESOURCES, "launching"); }, {"launching", "CL_OUT_OF_RESOURCES"}));
}

TEST(Errors, OfAFailedBuildCarryTheLog)
{
    const auto device = Device::current();
    const auto build = [&] {
        buildProgram(device->context(), device->facts().id, "broken.cl", "kernel void f() { neverDeclared = 1; }", "");
    };
    EXPECT_TRUE(refusedWith(build, {"broken.cl", "CL_BUILD_PROGRAM_FAILURE", "neverDeclared"}));
}

TEST(Buffers, PastTheLargestOfTheDeviceAreRefused)
{
    const auto device = Device::current();
    EXPECT_TRUE(refusedWith([&] { const Buffer buffer(*device, device->facts().maxBufferBytes + 1); }, {"largest"}));
}

TEST(Buffers, AUMatOnTheHostIsRefused)
{
    ocl::setUseOpenCL(false);
    const UMat onHost(4, 4, CV_8U);
    ocl::setUseOpenCL(true);
    EXPECT_TRUE(refusedWith([&] { bufferOf(*Device::current(), onHost, ACCESS_READ); }, {"selectDevice"}));
}

} // namespace
} // namespace cv::oclnet::test
