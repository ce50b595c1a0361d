#ifndef OPENCV_OCLNET_HPP
#define OPENCV_OCLNET_HPP

/** @defgroup oclnet Convolutional networks on any OpenCL device

Runs a network on a video frame without the frame leaving the device: cv::UMat in, cv::UMat out.
Every failure is a cv::Exception.
*/

#include "opencv2/oclnet/device.hpp"
#include "opencv2/oclnet/image.hpp"
#include "opencv2/oclnet/layers.hpp"
#include "opencv2/oclnet/net.hpp"
#include "opencv2/oclnet/tasks.hpp"

#endif
