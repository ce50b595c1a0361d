#pragma once

#include "runtime/device.hpp"

namespace cv::oclnet::image {

/// target(x, y) = delta + the sum of weightsX[i] * weightsY[j] * source(start.x + x + i, start.y + y + j).
/// The source is all that may be read: the border lies around it.
struct SeparableFilter
{
    std::vector<float> weightsX, weightsY;
    Point start;
    float delta = 0;
    int border = BORDER_REFLECT;

    int tapsX() const { return static_cast<int>(weightsX.size()); }
    int tapsY() const { return static_cast<int>(weightsY.size()); }
};

/// The target may overlap the source.
void applyFilter(const SeparableFilter& filter, const Mat& source, const Mat& target);
void applyFilter(runtime::Device& device, const SeparableFilter& filter, const UMat& source, const UMat& target);

} // namespace cv::oclnet::image
