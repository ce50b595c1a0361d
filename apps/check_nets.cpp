#include "check_nets.hpp"

#include "base/error.hpp"

#include <cmath>
#include <opencv2/core.hpp>

namespace cv::oclnet::app {
namespace {

using namespace graph;

/// Builds a graph layer by layer.
class Sketch
{
public:
    Sketch(const char* name, const Shape& input)
    {
        graph_.source = name;
        graph_.addInput("x", input);
    }

    ValueId input() const { return graph_.inputs[0].value; }

    ValueId node(Op op, std::vector<ValueId> operands)
    {
        return graph_.addNode(text("layer", graph_.nodes.size()), "built in", std::move(op), std::move(operands));
    }

    ValueId apply(UnaryKind function, ValueId from) { return node(Unary{function}, {from}); }
    ValueId add(ValueId a, ValueId b) { return node(Binary{BinaryKind::Add}, {a, b}); }

    ValueId conv(ValueId from, int in, int out, int side, int stride = 1, int groups = 1)
    {
        const int pad = side / 2;
        return node(Conv{{{side, side}, {stride, stride}, {}, {pad, pad, pad, pad}}, groups},
                    {from, weights({out, in / groups, side, side}, in / groups * side * side), weights({out}, 100)});
    }

    ValueId linear(ValueId from, int in, int out)
    {
        return add(node(MatMul{}, {from, weights({in, out}, in)}), weights({out}, 100));
    }

    Graph finish(ValueId output)
    {
        graph_.addOutput("y", output);
        return std::move(graph_);
    }

private:
    /// Of such a size that a sum of `terms` is as large as its inputs.
    ValueId weights(const Shape& shape, int terms)
    {
        std::vector<float> values(elementCount(shape));
        random_.fill(values, RNG::NORMAL, 0, 1 / std::sqrt(terms));
        return graph_.addConstant(Tensor::ofFloats(shape, std::move(values)));
    }

    Graph graph_;
    RNG random_{1};
};

Graph residualNet()
{
    Sketch net("residual", {1, 3, 224, 224});
    ValueId y = net.apply(UnaryKind::Relu, net.conv(net.input(), 3, 64, 7, 2));
    y = net.node(Pool{PoolKind::Max, {{3, 3}, {2, 2}, {}, {1, 1, 1, 1}}}, {y});
    for (const int width : {64, 128})
    {
        const ValueId inner = net.apply(UnaryKind::Relu, net.conv(y, width, width, 3));
        y = net.apply(UnaryKind::Relu, net.add(net.conv(inner, width, width, 3), y));
        y = net.apply(UnaryKind::Relu, net.conv(y, width, 2 * width, 3, 2));
    }
    return net.finish(y);
}

Graph mobileNet()
{
    Sketch net("mobile", {1, 32, 56, 56});
    ValueId y = net.input();
    for (const int side : {3, 5})
    {
        ValueId wide = net.apply(UnaryKind::Swish, net.conv(y, 32, 192, 1));
        wide = net.apply(UnaryKind::Swish, net.conv(wide, 192, 192, side, 1, 192));
        ValueId gate = net.node(Pool{PoolKind::Average, {}, AutoPad::None, true}, {wide});
        gate = net.conv(net.apply(UnaryKind::Swish, net.conv(gate, 192, 8, 1)), 8, 192, 1);
        wide = net.node(Binary{BinaryKind::Mul}, {wide, net.apply(UnaryKind::Sigmoid, gate)});
        y = net.add(net.conv(wide, 192, 32, 1), y);
    }
    return net.finish(y);
}

Graph transformer()
{
    constexpr int width = 384, heads = 6;
    Sketch net("transformer", {1, 197, width});
    ValueId y = net.input();
    for (int block = 0; block < 2; ++block)
    {
        const ValueId normal = net.node(Normalize{}, {y});
        const ValueId attended =
            net.node(Attention{heads, heads}, {net.linear(normal, width, width), net.linear(normal, width, width),
                                               net.linear(normal, width, width)});
        y = net.add(net.linear(attended, width, width), y);
        const ValueId hidden = net.apply(UnaryKind::Gelu, net.linear(net.node(Normalize{}, {y}), width, 4 * width));
        y = net.add(net.linear(hidden, 4 * width, width), y);
    }
    return net.finish(y);
}

} // namespace

std::vector<Graph> checkNets()
{
    return {residualNet(), mobileNet(), transformer()};
}

} // namespace cv::oclnet::app
