// What an image-to-image net does to the size of a picture, and how it may be cut into tiles.
#pragma once

#include "tasks/base/task_net.hpp"

namespace cv::oclnet::upscaler {

struct AxisGeometry
{
    int shrink = 0;    ///< n pixels in give scale * n - shrink out
    int alignment = 1; ///< moving the input by a multiple of this only moves the result
    int length = 0;    ///< one that the net takes; so does any other that differs by a multiple of the alignment
    int lostBefore = 0, lostAfter = 0; ///< pixels at each end of the result that the net's own padding reaches
};

struct Geometry
{
    int channels = 3;
    int scale = 1;
    AxisGeometry x, y;
    bool fixedSize = false;                   ///< the net takes the axes' lengths and no others
    bool tileable = true;                     ///< not if it sees the whole picture, or treats each place in its own way
    double liveValues = 0, largestTensor = 0; ///< intermediate values for each pixel of the input
    size_t weightCount = 0;
    bool resultHasChannelsLast = false;
    std::vector<String> outputNames; ///< the first output, or none if there is no other

    graph::Shape inputShape(Size input) const { return {1, channels, input.height, input.width}; }
    Size resultSize(Size input) const { return input * scale - Size(x.shrink, y.shrink); }
    graph::Shape resultShape(Size input) const
    {
        const Size size = resultSize(input);
        return resultHasChannelsLast ? graph::Shape{1, size.height, size.width, channels} : inputShape(size);
    }
};

/// Refuses a net that does not turn a picture into a picture.
Geometry measure(const tasks::TaskNet& net);

/// Whether the net runs on an input of this size, and gives Geometry::resultSize().
bool takes(const tasks::TaskNet& net, const Geometry& geometry, Size input);

} // namespace cv::oclnet::upscaler
