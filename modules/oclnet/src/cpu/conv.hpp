// The ways to compute a convolution. conv.cpp chooses among them.
#pragma once

#include "cpu/host.hpp"
#include "cpu/routine.hpp"

namespace cv::oclnet::cpu {

/// A convolution with its sizes.
struct ConvLayer : graph::prim::Conv
{
    MapShape in, out;

    int groupInputs() const { return in.channels / groups; }
    int groupOutputs() const { return out.channels / groups; }
    int taps() const { return window.kernel.y * window.kernel.x; }

    /// Applies the residual and the activation to a span of the output that lies within one channel.
    void finish(const Operands& operands, int channel, Span span) const;
};

/// Any convolution, as the product of the weights with the windows, which are laid side by side a block at a time.
Routine prepareGemmConv(const ConvLayer& layer, WeightCache& cache);

/// Whether Winograd's method applies, and saves time.
bool suitsWinograd(const ConvLayer& layer);
Routine prepareWinogradConv(const ConvLayer& layer, WeightCache& cache);

/// One group, and a single window that is the whole input.
Routine prepareFullyConnected(const ConvLayer& layer);

} // namespace cv::oclnet::cpu
