// The caller's arrays of a plan, placed so that a kernel or a routine that overruns one is seen.
#pragma once

#include "graph/schedule.hpp"
#include "runtime/buffer.hpp"

namespace cv::oclnet::test {

/// The elements of a value between two guard zones. All start as a NaN that no other array has.
class GuardedArray
{
public:
    explicit GuardedArray(const graph::SizedValue& value);
    GuardedArray(const graph::SizedValue& value, const graph::Tensor& content);

    /// The elements, for the CPU path.
    Mat onHost() const;
    /// The elements as a whole buffer, which a plan hands to its kernels as it is; a ROI would go through a copy.
    /// It is a sub-buffer of one that has the guard zones. The simulator, which sees any overrun, gets it without them.
    UMat onDevice(const runtime::Device& device);

    /// What the elements are now. Fails the test if a guard zone has changed.
    graph::Tensor read();
    /// Whether read() found every bit as it was at the start.
    bool isUnchanged() const;

private:
    graph::Shape shape_;
    int poison_;
    Mat row_, rowAtStart_;
    const runtime::Device* device_ = nullptr;
    runtime::Buffer deviceRow_;
    UMat deviceElements_;
};

} // namespace cv::oclnet::test
