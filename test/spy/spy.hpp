// An OpenCL layer: the ICD loader passes it every call of the process, OpenCV's too, on the way to the real driver.
// It counts objects, makes calls fail, and plays a weaker device. Linking it switches it on.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace cv::oclnet::test::spy {

/// Not so before the first OpenCL call, or if the loader knows no layers.
bool isActive();

/// The objects that the process holds, by kind: "buffers", "buffer bytes", "kernels" and so on.
using Census = std::map<std::string, int64_t>;
Census census();

struct Fault
{
    int status = 0;       ///< what the call returns
    int64_t after = 0;    ///< how many calls go through first
    bool lasting = false; ///< all later calls fail too
    std::string only;     ///< if given, just the function of this name counts and fails
};

/// Releases never fail, since nobody could do anything about it. A wait or an unmap that fails is done all the same.
void inject(const Fault& fault);
/// Ends the fault, and returns the name of the first call that it hit; empty if it hit none.
std::string repair();

/// Each is reported and enforced; 0 leaves it to the device. A context takes its device's limits when it is first used.
struct Limits
{
    size_t bufferBytes = 0;
    size_t kernelGroupSize = 0;   ///< of each kernel, not of the device
    size_t spillingGroupSize = 0; ///< a kernel that is built for work-groups of this size or more says that it spills
};
void impose(const Limits& limits);

/// What a device answers to clGetDeviceInfo from now on, as bytes by question. None ends that.
void pose(const void* device, const std::map<unsigned, std::string>& answers);

} // namespace cv::oclnet::test::spy
