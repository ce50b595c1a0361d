#include "base/error.hpp"
#include "commands.hpp"
#include "printing.hpp"
#include "runtime/availability.hpp"
#include "runtime/device_facts.hpp"

#include <iostream>
#include <opencv2/core/ocl.hpp>

namespace cv::oclnet::app {

void devices()
{
    const auto all = ocl::haveOpenCL() ? runtime::listDevices() : std::vector<runtime::DeviceFacts>();
    if (all.empty())
        say("there is no OpenCL device, so nets run on the CPU path; " + runtime::howToGetADevice());
    for (size_t index = 0; index < all.size(); ++index)
    {
        const runtime::DeviceFacts& device = all[index];
        std::cout << index << ": " << printable(device.name) << "\n";
        printTable("lll", {{" ", "type",
                            device.isGpu   ? "gpu"
                            : device.isCpu ? "cpu"
                                           : "accelerator"},
                           {" ", "platform", device.platformName},
                           {" ", "version", text(device.version, ", driver ", device.driver)},
                           {" ", "compute units", text(device.computeUnits)},
                           {" ", "work-group",
                            text("up to ", device.maxWorkGroupSize, " items and ", byteSize(device.localMemoryBytes),
                                 " of local memory")},
                           {" ", "memory",
                            text(byteSize(device.globalMemoryBytes), ", in buffers of up to ",
                                 byteSize(device.maxBufferBytes))}});
    }
}

} // namespace cv::oclnet::app
