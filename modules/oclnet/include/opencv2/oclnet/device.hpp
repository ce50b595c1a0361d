#ifndef OPENCV_OCLNET_DEVICE_HPP
#define OPENCV_OCLNET_DEVICE_HPP

#include "opencv2/core.hpp"

namespace cv {
namespace oclnet {

//! @addtogroup oclnet
//! @{

/** @brief Makes an OpenCL device OpenCV's current one on this thread.

The library works on OpenCV's current device, and nothing else in it changes that. Call this before making any UMat
and before starting other threads, which then inherit the device. Selecting the current device again changes nothing.

@param which "gpu", "cpu" (an OpenCL device on the processor, such as PoCL), an index as `oclnet devices` prints it,
or part of a name in any letter case; it is an error if nothing matches. "auto" takes a discrete GPU, else an
integrated one, else any OpenCL device, else none. It passes over those that cannot build the library's kernels.
*/
CV_EXPORTS_W void selectDevice(const String& which = "auto");

/** @brief The name of this thread's OpenCL device, or an empty string if it has none. */
CV_EXPORTS_W String getDeviceName();

/** @brief Moves the folder that holds built kernels and tuning results. An empty string turns it off.

The default is the environment variable `OCLNET_CACHE_DIR` (`off` turns it off), or else `oclnet` in the user's cache
folder.
*/
CV_EXPORTS_W void setCacheDirectory(const String& directory);

/** @brief The folder that holds built kernels and tuning results, or an empty string if it is off. */
CV_EXPORTS_W String getCacheDirectory();

//! @}

} // namespace oclnet
} // namespace cv

#endif
