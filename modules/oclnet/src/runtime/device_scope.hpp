#pragma once

#include "runtime/device.hpp"

#include <optional>

namespace cv::oclnet::runtime {

/// Makes a device the calling thread's for a while, so that OpenCV allocates there. Unlike OpenCV's own scope, it
/// leaves a thread that had no device without one.
class DeviceScope
{
public:
    explicit DeviceScope(const Device& device)
    {
        if (&device.execution() == &ocl::OpenCLExecutionContext::getCurrentRef())
            return;
        before_ = ocl::OpenCLExecutionContext::getCurrentRef();
        device.execution().bind();
    }

    ~DeviceScope()
    {
        if (before_ && !before_->empty())
            before_->bind();
        else if (before_)
        {
            ocl::OpenCLExecutionContext::getCurrentRef().release();
            ocl::setUseOpenCL(false);
        }
    }

    DeviceScope(const DeviceScope&) = delete;
    DeviceScope& operator=(const DeviceScope&) = delete;

private:
    std::optional<ocl::OpenCLExecutionContext> before_;
};

} // namespace cv::oclnet::runtime
