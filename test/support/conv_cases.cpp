#include "support/conv_cases.hpp"

#include "base/error.hpp"
#include "support/reference.hpp"

namespace cv::oclnet::test {

using namespace graph;

Case convCase(const ConvSpec& spec, Random& random)
{
    const Window& window = spec.conv.window;
    const Tensor x = random.floats(spec.input), bias = random.floats({spec.outChannels});
    const Tensor weights =
        random.weights({spec.outChannels, spec.input[1] / spec.conv.groups, window.kernel.y, window.kernel.x});

    Case result{text(describe(window), ", ", spec.conv.groups, " groups, to ", spec.outChannels, " channels")};
    ValueId value = result.node(spec.conv, {result.input(x), result.constant(weights), result.constant(bias)});
    Array answer = reference::conv(spec.conv, x, weights, bias);

    const auto combine = [&](BinaryKind kind, const Tensor& operand, ValueId operandValue) {
        value = result.node(Binary{kind}, {value, operandValue});
        answer = reference::binary(kind, answer, operand);
    };
    const auto addResidualIf = [&](Residual place) {
        if (spec.residual != place)
            return;
        const Tensor residual = random.floats(answer.shape);
        combine(BinaryKind::Add, residual, result.input(residual));
    };

    addResidualIf(Residual::BeforeActivation);
    if (spec.slopes)
    {
        const Tensor slopes = random.floats({spec.outChannels, 1, 1});
        combine(BinaryKind::PRelu, slopes, result.constant(slopes));
    }
    else if (spec.activation.kind != UnaryKind::Identity)
    {
        value = result.node(spec.activation, {value});
        answer = reference::unary(spec.activation, answer);
    }
    addResidualIf(Residual::AfterActivation);
    result.expect(value, answer);
    return result;
}

std::pair<ValueId, Array> takeOutput(Case& conv)
{
    std::pair<ValueId, Array> output(conv.graph.outputs[0].value, conv.expected[0]);
    conv.graph.outputs.clear();
    conv.expected.clear();
    return output;
}

Case pooledCase(const ConvSpec& conv, Random& random)
{
    Case pooled = convCase(conv, random);
    const auto [result, map] = takeOutput(pooled);
    pooled.expect(pooled.node(Pool{PoolKind::Max, {{2, 2}, {2, 2}}}, {result}),
                  Array({map.shape[0], map.shape[1], map.shape[2] / 2, map.shape[3] / 2}, [&map = map](const Index& i) {
                      const auto at = [&](int y, int x) { return map.at(i[0], i[1], 2 * i[2] + y, 2 * i[3] + x); };
                      return std::max({at(0, 0), at(0, 1), at(1, 0), at(1, 1)});
                  }));
    return pooled;
}

Window randomWindow(Random& random, int height, int width, int maxKernel)
{
    const auto fitAxis = [&](int size, int& kernel, int& stride, int& dilation, int& before, int& after) {
        do
        {
            kernel = random.between(1, maxKernel);
            stride = random.pick<int>({1, 1, 2, 2, 3});
            dilation = random.pick<int>({1, 1, 1, 2, 3});
            before = random.between(0, kernel - 1);
            after = random.between(0, kernel - 1);
        } while ((kernel - 1) * dilation >= before + size + after);
    };
    Window window;
    fitAxis(height, window.kernel.y, window.stride.y, window.dilation.y, window.pads.top, window.pads.bottom);
    fitAxis(width, window.kernel.x, window.stride.x, window.dilation.x, window.pads.left, window.pads.right);
    return window;
}

std::string describe(const Window& window)
{
    const auto& [kernel, stride, dilation, pads] = window;
    return text(kernel.y, "x", kernel.x, " stride ", stride.y, "x", stride.x, " dilation ", dilation.y, "x", dilation.x,
                " pads ", pads.top, ",", pads.left, ",", pads.bottom, ",", pads.right);
}

} // namespace cv::oclnet::test
