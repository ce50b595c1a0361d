// Slides a window over single planes: the common part of depthwise convolution and pooling.
//
// A band of input rows is copied with its padding, and with the cells sorted by their remainders modulo the strides.
// In that copy each tap of neighbouring windows is a run of neighbouring floats, even from one row to the next. So one
// flat vector loop serves every kernel, stride and dilation, and narrow maps waste no lanes.
#pragma once

#include "cpu/host.hpp"
#include "cpu/routine.hpp"

namespace cv::oclnet::cpu {

class WindowBands
{
public:
    /// Not so if the copy would be mostly padding, or the taps mostly outside the input.
    static bool suits(const graph::Window& window, const MapShape& in, const MapShape& out);

    WindowBands(const graph::Window& window, const MapShape& in, const MapShape& out);

    /// What to make of the windows of one output plane.
    struct Filter
    {
        const float* input = nullptr;   ///< a plane
        const float* weights = nullptr; ///< one for each tap, for their weighted sum; null for their maximum
        float bias = 0;
    };

    /// Fills the output's planes. Calls finish(plane, span of the plane) on each band while it is still in the cache.
    void run(const std::function<Filter(int plane)>& filterOf, float* output,
             const std::function<void(int plane, Span span)>& finish) const;

private:
    /// The cells along one axis whose positions in the padded input leave the same remainder.
    struct Phase
    {
        int firstPosition; ///< in the input, of cell 0; those that follow are a stride apart
        Span inside;       ///< the cells that are not padding
    };

    struct Axis
    {
        int stride = 1;
        int reach = 0; ///< how many cells a phase has beyond one for each output
        std::vector<Phase> phases;
        std::vector<int> tapPhases, tapShifts;

        Axis(int kernel, int step, int dilation, int pad, int inputSize, int outputSize);
    };

    struct FilterBand;

    MapShape in_, out_;
    Axis y_, x_;
    int pitch_;     ///< of the rows of the copy
    int bands_;     ///< in each plane
    int phaseSize_; ///< of the copy of one pair of phases
    std::vector<int> tapOffsets_;
};

} // namespace cv::oclnet::cpu
