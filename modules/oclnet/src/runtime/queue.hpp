// Command queues beside OpenCV's, and their events.
#pragma once

#include "runtime/device.hpp"

namespace cv::oclnet::runtime {

/// With CL_QUEUE_PROFILING_ENABLE its events carry times, which those of OpenCV's queue do not.
Owned<cl_command_queue> makeQueue(const Device& device, cl_command_queue_properties properties = 0);

/// An event that is complete when all the work enqueued so far is. The work is sent on its way.
Owned<cl_event> markEnd(cl_command_queue queue);

/// How long the device worked on a command of a profiling queue, which this waits for.
double deviceMilliseconds(cl_event event);

/// Keeps the work on some memory in order when it goes to one queue after another, which nothing else orders.
class QueueOrder
{
public:
    /// To be called before enqueuing. If the last work went to another queue, waits for it.
    void moveTo(cl_command_queue queue);

private:
    Owned<cl_command_queue> last_;
};

} // namespace cv::oclnet::runtime
