// UMats for code on the host. One on a device is copied and never mapped: a mapping writes the array back when it ends,
// even if it was only read, and does so in a destructor, where a failing device ends the process.
#pragma once

#include <opencv2/core.hpp>

namespace cv::oclnet::runtime {

class Device;

/// The values of an array, or of one in a vector, for reading. A UMat must outlive the result.
Mat toHost(const _InputArray& array, int index = -1);

/// Writes continuous values into an array of their shape and type.
void fromHost(const Mat& values, const UMat& array);

/// Waits for the device, and copies a continuous array from it.
Mat download(const Device& device, const UMat& array);

} // namespace cv::oclnet::runtime
