#pragma once

#include "cpu/conv.hpp"

namespace cv::oclnet::cpu {

/// Packs a block of B whose columns are a convolution's windows, and whose rows are the taps of `planes` channels.
void packWindows(const ConvLayer& layer, const float* input, int planes, Span columns, float* packed);

} // namespace cv::oclnet::cpu
