#pragma once

namespace cv::oclnet::cpu {

/// destination[column * destinationPitch + row] = source[row * sourcePitch + column]. The two do not overlap.
void transpose(const float* source, int sourcePitch, int rows, int columns, float* destination, int destinationPitch);

} // namespace cv::oclnet::cpu
