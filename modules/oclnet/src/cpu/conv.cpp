#include "cpu/conv.hpp"

#include "cpu/gemm.hpp"
#include "cpu/sliding_window.hpp"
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

Routine prepareDepthwiseConv(ConvLayer layer)
{
    const SlidingWindow::Filter filter{layer.weights.floats().data(), layer.bias.floats().data(), layer.out.channels,
                                       layer.epilogue.takeClamp().value_or(Clamp{})};
    const auto run = [layer, filter,
                      window = SlidingWindow(layer.window, layer.in, layer.out)](const Operands& operands) {
        window.run(filter, operands.inputs[0], operands.outputs[0], [&](Span planes, Span cells) {
            layer.epilogue.apply(operands, planes, layer.out.planeSize(), cells);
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
        SlidingWindow::suits(layer.window, layer.in, layer.out))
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
