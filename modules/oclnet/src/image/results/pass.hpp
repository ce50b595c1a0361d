#pragma once

#include "graph/tensor.hpp"
#include "runtime/device.hpp"

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet::image {

/// One run of a net: what went in, and the tensors that came out, which are continuous and have no offset.
struct Pass
{
    std::shared_ptr<runtime::Device> device; ///< null for the host
    InputParams input;
    int pictures = 1;
    std::vector<UMat> onDevice;
    std::vector<Mat> onHost;
    std::vector<graph::Shape> shapes; ///< of at least two axes
    std::vector<bool> areIntegers;
};

} // namespace cv::oclnet::image
