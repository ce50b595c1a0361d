#pragma once

#include "runtime/device.hpp"

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet::image {

/// Fills `blob`, an NCHW tensor of floats with a picture for each frame. Its shape gives the size and the channels
/// (1, 3 or 4), to which the frames are converted; `params.size` is not read. The frames may differ in size and type.
/// `formats` has one for each frame, in place of `params.yuv`, or none.
void fillBlob(const std::vector<Mat>& frames, const Mat& blob, const InputParams& params,
              const std::vector<YuvFormat>& formats = {});

/// The same on a device that all the arrays live on. It allocates nothing and does not wait.
void fillBlob(runtime::Device& device, const std::vector<UMat>& frames, const UMat& blob, const InputParams& params,
              const std::vector<YuvFormat>& formats = {});

/// The inverse, into frames that have the blob's size and channels.
void fillFrames(const Mat& blob, const std::vector<Mat>& frames, const InputParams& params);
void fillFrames(runtime::Device& device, const UMat& blob, const std::vector<UMat>& frames, const InputParams& params);

/// Refuses what is no frame: anything but a 2-D array with 1, 3 or 4 channels of a pixel's depth.
void checkFrame(const _InputArray& frame, size_t index);

/// Takes Scalar(s), which would zero every channel but the first, as a scale for all of them.
InputParams withScaleSpread(InputParams params);

/// The alpha of a frame that has none.
float opaqueAlpha(int depth);

} // namespace cv::oclnet::image
