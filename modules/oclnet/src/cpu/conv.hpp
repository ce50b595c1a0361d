// The ways to compute a convolution. conv.cpp chooses among them.
#pragma once

#include "cpu/host.hpp"
#include "cpu/routine.hpp"

namespace cv::oclnet::cpu {

/// A convolution with its sizes.
struct ConvLayer : graph::prim::Conv
{
    MapShape in, out;
    Epilogue epilogue; ///< each way applies it

    int groupInputs() const { return in.channels / groups; }
    int groupOutputs() const { return out.channels / groups; }
    int taps() const { return window.kernel.y * window.kernel.x; }
};

/// Any convolution, as the product of the weights with the windows, which are laid side by side a block at a time.
Routine prepareGemmConv(ConvLayer layer, WeightCache& cache);

/// Whether Winograd's method applies, and saves time.
bool suitsWinograd(const ConvLayer& layer);
Routine prepareWinogradConv(const ConvLayer& layer, WeightCache& cache);

/// One group, and a single window that is the whole input.
Routine prepareFullyConnected(const ConvLayer& layer);
/// The same for many rows, as a matrix product.
Routine prepareLinear(const ConvLayer& layer, WeightCache& cache);

} // namespace cv::oclnet::cpu
