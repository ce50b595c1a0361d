#include "runtime/kernel.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "runtime/counters.hpp"

#include <algorithm>

namespace cv::oclnet::runtime {

WorkSize::WorkSize(std::initializer_list<int64_t> items, std::initializer_list<int> group)
{
    std::copy(items.begin(), items.end(), global.begin());
    std::copy(group.begin(), group.end(), local.begin());
    for (size_t axis = 0; axis < global.size(); ++axis)
        global[axis] = padTo(global[axis], local[axis]);
}

Kernel::Kernel(cl_program program, std::string name) : name_(std::move(name))
{
    cl_int status = CL_SUCCESS;
    kernel_.reset(clCreateKernel(program, name_.c_str(), &status));
    check(status, ("creating kernel " + name_).c_str());
}

Kernel& Kernel::shared(Device& device, const ProgramSpec& program, const std::string& name)
{
    thread_local std::map<std::pair<const Device*, std::string>, Kernel> kernels;
    std::pair<const Device*, std::string> key(&device, name + " " + program.file() + program.options());
    auto found = kernels.find(key);
    if (found == kernels.end())
        found = kernels.emplace(std::move(key), Kernel(device.programs().get(program), name)).first;
    return found->second;
}

void Kernel::setArgument(int index, const void* value, size_t bytes)
{
    if (const cl_int status = clSetKernelArg(kernel_.get(), index, bytes, value))
        check(status, text("setting argument ", index, " of kernel ", name_).c_str());
}

void Kernel::enqueue(cl_command_queue queue, const WorkSize& size, Owned<cl_event>* event) const
{
    cl_event made = nullptr;
    if (const cl_int status = clEnqueueNDRangeKernel(queue, kernel_.get(), 3, nullptr, size.global.data(),
                                                     size.local.data(), 0, nullptr, event ? &made : nullptr))
        check(status, ("launching kernel " + name_).c_str());
    ++counters().launches;
    if (event)
        event->reset(made);
}

int Kernel::maxWorkGroupSize(const Device& device) const
{
    size_t size = 0;
    check(clGetKernelWorkGroupInfo(kernel_.get(), device.facts().id, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size), &size,
                                   nullptr),
          "clGetKernelWorkGroupInfo");
    return static_cast<int>(size);
}

Owned<cl_command_queue> makeProfilingQueue(const Device& device)
{
    cl_int status = CL_SUCCESS;
    Owned<cl_command_queue> queue(
        clCreateCommandQueue(device.context(), device.facts().id, CL_QUEUE_PROFILING_ENABLE, &status));
    check(status, "clCreateCommandQueue");
    return queue;
}

double deviceMilliseconds(cl_event event)
{
    const auto nanoseconds = [&](cl_profiling_info moment) {
        cl_ulong time = 0;
        check(clGetEventProfilingInfo(event, moment, sizeof(time), &time, nullptr), "clGetEventProfilingInfo");
        return time;
    };
    return static_cast<double>(nanoseconds(CL_PROFILING_COMMAND_END) - nanoseconds(CL_PROFILING_COMMAND_START)) * 1e-6;
}

} // namespace cv::oclnet::runtime
