// What the tuner found for one device and driver, as a text file in the cache folder:
//
//     oclnet tuning 1
//     device <DeviceFacts::identity()>
//     <Fusion::problem> = <Candidate::name>
//     ...
//     end <checksum of all that comes before this line>
#pragma once

#include "opencl/selection.hpp"

namespace cv::oclnet::opencl {

/// Empty when the cache is off.
std::string tuningFilePath(const runtime::DeviceFacts& device);

/// A file that is damaged, or is for another device or a later version, is ignored with a warning.
TuningTable loadTuning(const runtime::DeviceFacts& device);

/// The same, but the file is read again only when it has changed.
std::shared_ptr<const TuningTable> currentTuning(const runtime::DeviceFacts& device);

/// Adds to the device's file, and fails if that cannot be written. With the cache off, the findings last until exit.
void storeTuning(const runtime::DeviceFacts& device, const TuningTable& findings);

} // namespace cv::oclnet::opencl
