// Where a frame lands in a network's input.
#pragma once

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet::image {

/// One direction of a frame: its `source` pixels become `resized`, the first of which lands at `offset` in the input.
/// A crop has a negative offset. Kernels take this struct as it is.
struct Axis
{
    int source = 1, resized = 1, offset = 0;
    /// cv::resize finds the nearest pixel with a rounded ratio, so at some exact boundaries it takes the pixel before.
    /// This is `source - ratio * resized` in units of 2^-54, from which a device without doubles can tell where.
    float shortfall = 0;

    double ratio() const { return 1 / (static_cast<double>(resized) / source); }
};

/// In the frame's own directions, also when the input is transposed.
struct Placement
{
    Axis across, down;
    int interpolation = INTER_NEAREST; ///< nearest if nothing is resized
};

inline bool isPillows(int interpolation)
{
    return interpolation == INTER_PILLOW_LINEAR || interpolation == INTER_PILLOW_CUBIC;
}

/// Refuses a fit or an interpolation that there is not.
Placement place(Size frame, Size input, const InputParams& params);

/// `params.size`, or else what the frame gives.
Size inputSize(Size frame, const InputParams& params);

/// Refuses a size, a fit, an interpolation or a YUV format that there cannot be.
void checkInputParams(const InputParams& params);

} // namespace cv::oclnet::image
