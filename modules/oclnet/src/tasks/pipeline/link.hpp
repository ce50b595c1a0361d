// The way between the host and the device, beside the queue that computes.
#pragma once

#include "runtime/device.hpp"

namespace cv::oclnet::tasks {

/// Waits for a command that has been flushed, by looking now and then. With OpenCL's own blocking calls, NVIDIA's
/// driver holds up the launches of other threads. Null stands for a command that is done.
void await(cl_event event, const char* action);

/// A queue of its own for the transfers in one direction. With no device, there is none and all memory is ordinary.
class Link
{
public:
    explicit Link(std::shared_ptr<runtime::Device> device);

    /// Gives `array` this shape and type, continuous and in pinned memory, which a device copies several times faster.
    /// It keeps its memory if that is large enough and nobody else refers to it. The memory may outlive the link.
    void createPinned(Mat& array, int dims, const int* sizes, int type) const;

    /// Each starts a transfer, and gives the event to await(). Nothing orders it with other queues, so no work on the
    /// UMat may be under way. The arrays are continuous.
    runtime::Owned<cl_event> upload(const Mat& pinned, UMat& array) const;
    runtime::Owned<cl_event> download(const UMat& array, Mat& pinned) const;
    /// Waits for the transfers that a failure has left under way.
    void drain() const noexcept;

private:
    runtime::Owned<cl_event> flushed(cl_event transfer) const;

    std::shared_ptr<runtime::Device> device_;
    std::shared_ptr<std::remove_pointer_t<cl_command_queue>> queue_;
};

} // namespace cv::oclnet::tasks
