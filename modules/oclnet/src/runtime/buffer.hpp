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
/// Work that uses it is either waited for or enqueued inside submit().
cl_mem bufferOf(const Device& device, const UMat& array, AccessFlag access);

/// As OutputArray::create, for a UMat (or with `index`, one of a vector) on a thread whose device is `device`. OpenCV
/// answers a failed allocation with host memory; this throws instead, and leaves the array empty for another try.
UMat createOn(const Device& device, const _OutputArray& array, int dims, const int* sizes, int type, int index = -1);
UMat createOn(const Device& device, const _OutputArray& array, Size size, int type, int index = -1);

/// Adds to one of OpenCV's reference counts, which other threads may be changing, and returns what it was.
inline int addToCount(int& references, int change)
{
#ifdef __clang__
    return __atomic_fetch_add(&references, change, __ATOMIC_ACQ_REL); // there, CV_XADD is not standard C++
#else
    return CV_XADD(&references, change);
#endif
}

} // namespace cv::oclnet::runtime
