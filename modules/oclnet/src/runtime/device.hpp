#pragma once

#include "runtime/program.hpp"

#include <opencv2/core/ocl.hpp>

namespace cv::oclnet::runtime {

/// One of OpenCV's OpenCL contexts, with the facts of its device and the programs built for it.
class Device
{
public:
    /// The calling thread's device, or null if OpenCV has none or has OpenCL switched off.
    static std::shared_ptr<Device> current();

    explicit Device(const ocl::OpenCLExecutionContext& execution);

    const DeviceFacts& facts() const { return facts_; }
    cl_context context() const { return context_; }
    ProgramCache& programs() { return programs_; }

    /// The thread's own execution context while that is on this device, so that our work is ordered with OpenCV's;
    /// otherwise the one in which the device was first seen. Bind it to make or copy a UMat for this device.
    const ocl::OpenCLExecutionContext& execution() const;
    /// The queue of execution().
    cl_command_queue queue() const;

private:
    bool serves(const ocl::OpenCLExecutionContext& execution) const;

    ocl::OpenCLExecutionContext first_;
    cl_context context_;
    DeviceFacts facts_;
    ProgramCache programs_;
};

} // namespace cv::oclnet::runtime
