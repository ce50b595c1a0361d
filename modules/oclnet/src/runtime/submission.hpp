// Work is enqueued and not waited for, yet the caller may drop its arrays as soon as a call returns or throws.
#pragma once

#include "runtime/device.hpp"

namespace cv::oclnet::runtime {

/// The arrays whose buffers one call has handed to the device. Use it through submit().
class Submission
{
public:
    explicit Submission(const Device& device);
    /// Waits for the device, unless end() has returned.
    ~Submission();
    Submission(const Submission&) = delete;
    Submission& operator=(const Submission&) = delete;

    /// Counts an array into the calling thread's innermost submission, if there is one. bufferOf() does this.
    static void include(const UMat& array);
    void end();

private:
    const Device& device_;
    bool pools_, borrows_ = false, ended_ = false;
    Submission* outer_;
    std::vector<UMat> pooled_;
};

/// Runs `enqueue`, which puts work on the device's queue, and sees that the memory of its arrays outlasts that work.
///
/// OpenCL keeps a released buffer for the kernels that use it, which is usually enough. But a UMat from Mat::getUMat()
/// borrows host memory, so then this waits. And where OpenCV pools buffers, as on Intel's devices, it would hand a
/// released one to a thread with another queue, so then the arrays are held until the work is done.
template <class Enqueue>
void submit(const Device& device, const Enqueue& enqueue)
{
    Submission submission(device);
    enqueue();
    submission.end();
}

/// UMat::copyTo as a submission. OpenCV's own holds neither array.
void copyOnDevice(const Device& device, const UMat& source, const _OutputArray& destination);

} // namespace cv::oclnet::runtime
