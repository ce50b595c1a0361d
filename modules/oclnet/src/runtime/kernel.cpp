#include "runtime/kernel.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "runtime/buffer.hpp"
#include "runtime/counters.hpp"
#include "runtime/kernel_source.hpp"
#include "runtime/queue.hpp"

#include <algorithm>
#include <utility>

namespace cv::oclnet::runtime {
namespace {

/// PoCL's queues take any number of commands, so a loop that never reads its results would fill the host's memory.
void limitLead(cl_command_queue queue)
{
    constexpr int launchesBetweenMarks = 2048;
    thread_local Owned<cl_event> lastMark;
    if (counters().launches % launchesBetweenMarks != 0)
        return;
    const Owned<cl_event> earlier = std::exchange(lastMark, markEnd(queue));
    // A failure of that work, maybe on another device, is for the calls that wait for its results.
    if (cl_event event = earlier.get())
        clWaitForEvents(1, &event);
}

template <class T>
T kernelValue(cl_kernel kernel, const Device& device, cl_kernel_work_group_info what)
{
    T value = 0;
    check(clGetKernelWorkGroupInfo(kernel, device.facts().id, what, sizeof(value), &value, nullptr),
          "clGetKernelWorkGroupInfo");
    return value;
}

} // namespace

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
    std::pair<const Device*, std::string> key(&device, name + " " + program.key());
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
    limitLead(queue);
}

void Kernel::enqueueInAnyGroups(const Device& device, WorkSize size) const
{
    std::array<size_t, 3>& group = size.local;
    const size_t limit = std::max(maxWorkGroupSize(device), 1);
    // Neighbours along the first axis share their reads, so it gives way last.
    for (int axis = 2; axis >= 0; --axis)
    {
        while (group[axis] > 1 && group[0] * group[1] * group[2] > limit)
            group[axis] /= 2;
        size.global[axis] = padTo(size.global[axis], group[axis]);
    }
    enqueue(device.queue(), size);
}

int Kernel::maxWorkGroupSize(const Device& device) const
{
    if (maxWorkGroupSize_ == 0)
        maxWorkGroupSize_ = static_cast<int>(std::min<size_t>(
            kernelValue<size_t>(kernel_.get(), device, CL_KERNEL_WORK_GROUP_SIZE), device.facts().maxWorkGroupSize));
    return maxWorkGroupSize_;
}

size_t Kernel::spilledBytes(const Device& device) const
{
    constexpr cl_kernel_work_group_info spillSize = 0x4109; // CL_KERNEL_SPILL_MEM_SIZE_INTEL
    const bool tellsSpills = device.facts().hasExtension("cl_intel_required_subgroup_size");
    // Elsewhere, a GPU's private memory is what is not in registers.
    return kernelValue<cl_ulong>(kernel_.get(), device, tellsSpills ? spillSize : CL_KERNEL_PRIVATE_MEM_SIZE);
}

void checkHealth(Device& device)
{
    const std::string file = "ops/idle.cl";
    const Owned<cl_program> program = buildProgram(device.context(), device.facts().id, file, kernelSource(file), "");
    const Buffer unused(device, sizeof(float));
    Kernel(program.get(), "idle").set(unused.handle(), 1).enqueue(device.queue(), {});
    check(clFinish(device.queue()), "clFinish");
}

} // namespace cv::oclnet::runtime
