// Convolutions with all that can be fused into them, as cases for check().
#pragma once

#include "support/targets.hpp"

namespace cv::oclnet::test {

/// Where a tensor of the output's shape is added.
enum class Residual
{
    None,
    BeforeActivation,
    AfterActivation
};

struct ConvSpec
{
    graph::Shape input; ///< NCHW
    int outChannels = 1;
    graph::Conv conv; ///< with window.kernel
    graph::Unary activation;
    Residual residual = Residual::None;
    bool slopes = false; ///< a PReLU in place of the activation
};

/// With random values, of which the results are about 1 in size.
Case convCase(const ConvSpec& spec, Random& random);

/// The same, followed by a 2x2 max pooling.
Case pooledCase(const ConvSpec& conv, Random& random);

/// Leaves the case without an output, so that more layers can follow.
std::pair<graph::ValueId, Array> takeOutput(Case& conv);

/// Any kernel up to `maxKernel`, with strides, dilations and four pads, that fits a map of this size.
graph::Window randomWindow(Random& random, int height, int width, int maxKernel);

/// "3x3 stride 2x2 dilation 1x1 pads 1,1,0,0"
std::string describe(const graph::Window& window);

} // namespace cv::oclnet::test
