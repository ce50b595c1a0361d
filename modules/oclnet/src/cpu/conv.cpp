#include "cpu/conv.hpp"

#include "cpu/gemm.hpp"
#include "cpu/window_bands.hpp"
#include "graph/whole_weights.hpp"

namespace cv::oclnet::cpu {
namespace {

bool isFullyConnected(const ConvLayer& layer)
{
    const graph::Window& window = layer.window;
    const auto covers = [](int size, int kernel, int dilation, int pad) {
        return kernel == size && pad == 0 && (dilation == 1 || size == 1);
    };
    return layer.groups == 1 && layer.out.planeSize() == 1 &&
           covers(layer.in.height, window.kernel.y, window.dilation.y, window.pads.top) &&
           covers(layer.in.width, window.kernel.x, window.dilation.x, window.pads.left);
}

Routine prepareDepthwiseConv(const ConvLayer& layer)
{
    const auto run = [layer, bands = WindowBands(layer.window, layer.in, layer.out)](const Operands& operands) {
        const float *weights = layer.weights.floats().data(), *bias = layer.bias.floats().data();
        const auto filterOf = [&](int plane) {
            const int channel = plane % layer.out.channels;
            return WindowBands::Filter{operands.inputs[0] + plane / layer.groupOutputs() * layer.in.planeSize(),
                                       weights + channel * layer.taps(), bias[channel]};
        };
        bands.run(filterOf, operands.outputs[0], [&](int plane, Span span) {
            layer.epilogue.apply(operands, {plane * layer.out.planeSize() + span.first, span.count});
        });
    };
    return {"conv_depthwise", run};
}

Routine prepareConv(const ConvLayer& layer, WeightCache& weights)
{
    // A few rows are bound by reading the weights, which packing them would do a second time.
    constexpr int manyRows = 4 * panelRows;
    if (isFullyConnected(layer))
        return layer.in.batch < manyRows ? prepareFullyConnected(layer) : prepareLinear(layer, weights);
    if (suitsWinograd(layer) && !graph::areWholeNumbers(layer.weights))
        return prepareWinogradConv(layer, weights);
    // With many outputs for each input, laying out the windows once pays.
    if (layer.groupInputs() == 1 && layer.groupOutputs() < panelRows &&
        WindowBands::suits(layer.window, layer.in, layer.out))
        return prepareDepthwiseConv(layer);
    return prepareGemmConv(layer, weights);
}

} // namespace

Routine prepare(const graph::prim::Conv& conv, const StepContext& step)
{
    Routine routine =
        prepareConv({conv, MapShape(step.inputs[0]), MapShape(step.outputs[0]), step.epilogue}, step.weights);
    routine.appliesEpilogue = true;
    return routine;
}

} // namespace cv::oclnet::cpu
