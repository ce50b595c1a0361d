// The way between the host and the device, beside the queue that computes.
#pragma once

#include "runtime/device.hpp"

namespace cv::oclnet::runtime {

using Event = Owned<cl_event>;

/// Waits for a command that has been flushed, by looking now and then. With OpenCL's own blocking calls, NVIDIA's
/// driver holds up the launches of other threads. Null stands for a command that is done.
void await(const Event& command, const char* action);

/// Waits for the work that a failure has left on the queue that computes.
void drain(const Device& device) noexcept;

/// A queue of its own for the transfers in one direction. With no device, there is none and all memory is ordinary.
class TransferQueue
{
public:
    explicit TransferQueue(std::shared_ptr<Device> device);

    /// Gives `array` this shape and type, continuous and in pinned memory, which a device copies several times faster.
    /// It keeps its memory if that is large enough and nobody else refers to it. The memory may outlive the queue.
    void createPinned(Mat& array, int dims, const int* sizes, int type) const;

    /// Each starts a transfer, and gives the event to await(). Nothing orders it with other queues, so no work on the
    /// UMat may be under way. The arrays are continuous.
    Event upload(const Mat& pinned, UMat& array) const;
    Event download(const UMat& array, Mat& pinned) const;
    /// Waits for the transfers that a failure has left under way.
    void drain() const noexcept;

private:
    Event flushed(cl_event transfer) const;

    std::shared_ptr<Device> device_;
    std::shared_ptr<std::remove_pointer_t<cl_command_queue>> queue_;
};

} // namespace cv::oclnet::runtime
