#include "runtime/queue.hpp"

namespace cv::oclnet::runtime {

Owned<cl_command_queue> makeQueue(const Device& device, cl_command_queue_properties properties)
{
    cl_int status = CL_SUCCESS;
    Owned<cl_command_queue> queue(clCreateCommandQueue(device.context(), device.facts().id, properties, &status));
    check(status, "clCreateCommandQueue");
    return queue;
}

Owned<cl_event> markEnd(cl_command_queue queue)
{
    cl_event made = nullptr;
    check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &made), "clEnqueueMarkerWithWaitList");
    Owned<cl_event> marker(made);
    check(clFlush(queue), "clFlush");
    return marker;
}

double deviceMilliseconds(cl_event event)
{
    // With several threads at work, NVIDIA's driver may not have an event's times yet when clFinish returns.
    check(clWaitForEvents(1, &event), "clWaitForEvents");
    const auto nanoseconds = [&](cl_profiling_info moment) {
        cl_ulong time = 0;
        check(clGetEventProfilingInfo(event, moment, sizeof(time), &time, nullptr), "clGetEventProfilingInfo");
        return time;
    };
    return static_cast<double>(nanoseconds(CL_PROFILING_COMMAND_END) - nanoseconds(CL_PROFILING_COMMAND_START)) * 1e-6;
}

void QueueOrder::moveTo(cl_command_queue queue)
{
    if (queue == last_.get())
        return;
    if (last_)
        check(clFinish(last_.get()), "clFinish");
    check(clRetainCommandQueue(queue), "clRetainCommandQueue");
    last_.reset(queue);
}

} // namespace cv::oclnet::runtime
