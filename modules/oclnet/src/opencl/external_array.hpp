#pragma once

#include "runtime/buffer.hpp"

namespace cv::oclnet::opencl {

/// One of the caller's arrays as a plan's launches need it: dense, at the start of a buffer. That is the array's own
/// buffer where possible; a ROI goes through one that is kept here, by a copy on the device.
class ExternalArray
{
public:
    /// The buffer to read the array from. `shared` asks for a copy in any case.
    cl_mem read(runtime::Device& device, const UMat& array, bool shared);
    /// The buffer to write the array to. Call written() after the launches.
    cl_mem write(runtime::Device& device, const UMat& array, bool shared);
    void written(runtime::Device& device, const UMat& array);

private:
    cl_mem open(runtime::Device& device, const UMat& array, AccessFlag access, bool shared);
    void copy(runtime::Device& device, const UMat& array, AccessFlag access) const;

    runtime::Buffer staging_;
    bool staged_ = false;
};

} // namespace cv::oclnet::opencl
