#include "runtime/device.hpp"

namespace cv::oclnet::runtime {

std::shared_ptr<Device> Device::current()
{
    if (!ocl::useOpenCL())
        return nullptr;
    const ocl::OpenCLExecutionContext& execution = ocl::OpenCLExecutionContext::getCurrent();
    if (execution.empty())
        return nullptr;

    // Never destroyed: when static objects go, the driver may be gone already.
    static auto& known = *new std::vector<std::shared_ptr<Device>>;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    for (const auto& device : known)
        if (device->serves(execution))
            return device;
    return known.emplace_back(std::make_shared<Device>(execution));
}

Device::Device(const ocl::OpenCLExecutionContext& execution)
    : first_(execution), context_(static_cast<cl_context>(execution.getContext().ptr())),
      facts_(queryDevice(static_cast<cl_device_id>(execution.getDevice().ptr()))), programs_(context_, facts_)
{
}

bool Device::serves(const ocl::OpenCLExecutionContext& execution) const
{
    return !execution.empty() && execution.getContext().ptr() == context_ && execution.getDevice().ptr() == facts_.id;
}

const ocl::OpenCLExecutionContext& Device::execution() const
{
    // A new thread inherits its context here, and not in the middle of a call.
    const ocl::OpenCLExecutionContext& own = ocl::OpenCLExecutionContext::getCurrent();
    return serves(own) ? own : first_;
}

cl_command_queue Device::queue() const
{
    return static_cast<cl_command_queue>(execution().getQueue().ptr());
}

} // namespace cv::oclnet::runtime
