#pragma once

#include <string>

namespace cv::oclnet::runtime {

/// Whether OpenCV was built with OpenCL. If not, as in conda-forge's builds, no driver can give it a device.
bool openCvHasOpenCl();

/// What to do about having no device, for the end of a message.
std::string howToGetADevice();

} // namespace cv::oclnet::runtime
