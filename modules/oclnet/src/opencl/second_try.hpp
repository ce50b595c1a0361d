#pragma once

#include "runtime/kernel.hpp"

namespace cv::oclnet::opencl {

/// For a trial whose verdict is stored for good: it fails only if it does so twice, with the device seen to work in
/// between.
template <class Trial>
bool passesInTwoTries(runtime::Device& device, const Trial& passes)
{
    if (passes())
        return true;
    runtime::checkHealth(device);
    return passes();
}

} // namespace cv::oclnet::opencl
