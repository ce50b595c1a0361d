// The binary files of each format, written from tensors.
#pragma once

#include "graph/tensor.hpp"

namespace cv::oclnet::test {

/// Bare little-endian floats, one tensor after another.
std::string floatBytes(const std::vector<graph::Tensor>& tensors);

/// From version 0.2 on, the header's counter has 8 bytes.
std::string darknetWeights(const std::vector<graph::Tensor>& tensors, int major = 0, int minor = 2);

struct CaffeLayer
{
    std::string name;
    std::vector<graph::Tensor> blobs;
};

enum class CaffeStyle
{
    Current,
    V1, ///< with four-number shapes
    V0,
    Doubles,
    RawHalves
};

std::string caffeModel(const std::vector<CaffeLayer>& layers, CaffeStyle style = CaffeStyle::Current);

} // namespace cv::oclnet::test
