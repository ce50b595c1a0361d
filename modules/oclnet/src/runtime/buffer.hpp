#pragma once

#include "runtime/device.hpp"

namespace cv::oclnet::runtime {

/// Device memory that the library owns.
class Buffer
{
public:
    Buffer() = default;
    /// With `content`, starts as a copy of it. Fails if the device takes no buffer of this size.
    Buffer(const Device& device, size_t bytes, const void* content = nullptr);

    cl_mem handle() const { return memory_.get(); }
    size_t bytes() const { return bytes_; }

private:
    Owned<cl_mem> memory_;
    size_t bytes_ = 0;
};

/// Each waits for the transfer, and so for the work before it.
void readBuffer(cl_command_queue queue, cl_mem buffer, size_t offset, size_t bytes, void* destination);
void writeBuffer(cl_command_queue queue, cl_mem buffer, size_t offset, size_t bytes, const void* source);

/// Whether kernels of `device` can reach the array: not so if it was made in another context, or before there was one.
bool livesOn(const Device& device, const UMat& array);

/// The buffer behind an array, which starts `array.offset` bytes into it. Refuses one that does not live on the device.
cl_mem bufferOf(const Device& device, const UMat& array, AccessFlag access);

/// To be called after enqueuing work on an array. One from Mat::getUMat() borrows host memory that may be freed as soon
/// as we return, so this waits for the work; for any other it does nothing.
void waitIfBorrowed(const Device& device, const UMat& array);

} // namespace cv::oclnet::runtime
