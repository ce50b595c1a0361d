#pragma once

#include "graph/lowering.hpp"
#include "graph/profile.hpp"
#include "net/arrays.hpp"

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet::net {

/// One run of a net, with its arguments checked.
struct Call
{
    graph::LoweringRequest request;
    std::vector<Array> inputs; ///< for each input of the graph; empty for the one that takes the frames
    std::vector<Array> frames;
    const InputParams* frameParams = nullptr;
    std::vector<YuvFormat> frameFormats; ///< for each frame
    int stack = 1;                       ///< above 1, the request is for one frame, and its schedule is stacked
    /// For the request's state outputs. A runner writes them in place, or replaces those that do not suit it.
    std::vector<Array>* nextState = nullptr;
    std::vector<graph::StepProfile>* profile = nullptr;

    /// Of the tensor that the frames become.
    graph::Shape blobShape() const
    {
        graph::Shape shape = request.inputs[request.frameInput.value_or(0)];
        shape[0] *= stack;
        return shape;
    }
};

} // namespace cv::oclnet::net
