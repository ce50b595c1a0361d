#pragma once

#include "runtime/device.hpp"

#include <optional>

namespace cv::oclnet::runtime {

/// Makes a device the calling thread's for a while, so that OpenCV allocates there. Unlike OpenCV's own scope, it
/// leaves OpenCL off on a thread that had it off.
class DeviceScope
{
public:
    explicit DeviceScope(const Device& device) : wasOn_(ocl::useOpenCL())
    {
        const ocl::OpenCLExecutionContext &wanted = device.execution(),
                                          &own = ocl::OpenCLExecutionContext::getCurrent();
        if (wasOn_ && &wanted == &own)
            return;
        before_ = own;
        wanted.bind();
    }

    ~DeviceScope()
    {
        if (before_ && wasOn_)
            before_->bind();
        else if (before_)
        {
            // With a context in place, this would switch OpenCL off for all the threads that share it.
            ocl::OpenCLExecutionContext::getCurrentRef().release();
            ocl::setUseOpenCL(false);
            ocl::OpenCLExecutionContext::getCurrentRef() = *before_;
        }
    }

    DeviceScope(const DeviceScope&) = delete;
    DeviceScope& operator=(const DeviceScope&) = delete;

private:
    bool wasOn_;
    std::optional<ocl::OpenCLExecutionContext> before_;
};

} // namespace cv::oclnet::runtime
