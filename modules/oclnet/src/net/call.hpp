#pragma once

#include "graph/lowering.hpp"
#include "graph/profile.hpp"
#include "net/arrays.hpp"

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet::net {

/// One run of a net, with its arguments checked.
struct Call
{
    std::vector<Array> inputs;
    const InputParams* frameParams = nullptr; ///< if given, the inputs are the frames of the net's one input
    graph::LoweringRequest request;
    bool half = false;
    std::vector<graph::StepProfile>* profile = nullptr;
};

} // namespace cv::oclnet::net
