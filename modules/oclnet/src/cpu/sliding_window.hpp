// Slides a window over single planes: the common part of depthwise convolution and pooling.
#pragma once

#include "cpu/host.hpp"
#include "cpu/routine.hpp"

namespace cv::oclnet::cpu {

struct SlidingWindow
{
    /// What to make of the windows. Output plane p takes number p % count of the weights and of the biases.
    struct Filter
    {
        const float* weights = nullptr; ///< one for each tap, for their weighted sum; null for their maximum
        const float* biases = nullptr;
        int count = 1;
        Clamp clamp;
    };

    graph::Window window;
    MapShape in, out;          ///< a whole number of neighbouring output planes read each input plane
    std::vector<Span> columns; ///< for each column of the window, the outputs for which it lies inside the input

    /// Not so if the taps are mostly outside the input.
    static bool suits(const graph::Window& window, const MapShape& in, const MapShape& out);

    SlidingWindow(const graph::Window& shape, const MapShape& input, const MapShape& output);

    /// Fills the output. Calls finish(planes, span of each) on each part while it is still in the cache.
    void run(const Filter& filter, const float* input, float* output,
             const std::function<void(Span planes, Span cells)>& finish) const;
};

} // namespace cv::oclnet::cpu
