// The pieces from which the tests put today's networks together.
#pragma once

#include "support/targets.hpp"

namespace cv::oclnet::test {

class BlockGraph : public Case
{
protected:
    using ValueId = graph::ValueId;

    ValueId conv(ValueId x, int in, int out, int side = 1)
    {
        const int pad = side / 2;
        return node(graph::Conv{{{side, side}, {}, {}, {pad, pad, pad, pad}}},
                    {x, constant(random.weights({out, in, side, side})), constant(random.floats({out}))});
    }

    ValueId linear(ValueId x, int in, int out)
    {
        return add(node(graph::MatMul{false, true}, {x, constant(random.weights({out, in}))}),
                   constant(random.floats({out})));
    }

    ValueId layerNorm(ValueId x, int channels)
    {
        return add(mul(node(graph::Normalize{-1}, {x}), constant(random.floats({channels}))),
                   constant(random.floats({channels})));
    }

    ValueId add(ValueId a, ValueId b) { return node(graph::Binary{graph::BinaryKind::Add}, {a, b}); }
    ValueId mul(ValueId a, ValueId b) { return node(graph::Binary{graph::BinaryKind::Mul}, {a, b}); }
    ValueId unary(graph::UnaryKind kind, ValueId x) { return node(graph::Unary{kind}, {x}); }
    ValueId reshape(ValueId x, const graph::Shape& shape) { return node(graph::Reshape(), {x, list(shape)}); }
    ValueId transpose(ValueId x, std::vector<int> order) { return node(graph::Transpose{std::move(order)}, {x}); }
    ValueId slice(ValueId x, int axis, int from, int to)
    {
        return node(graph::Slice(), {x, list({from}), list({to}), list({axis})});
    }
    ValueId roll(ValueId x, int axis, int by)
    {
        return node(graph::Concat{axis}, {slice(x, axis, by, 999), slice(x, axis, 0, by)});
    }

    /// Two heads of 8 on (batch, length, 16).
    ValueId attention(ValueId x, int batch, int length)
    {
        const auto heads = [&] { return transpose(reshape(linear(x, 16, 16), {batch, length, 2, 8}), {0, 2, 1, 3}); };
        const ValueId q = heads(), k = heads(), v = heads();
        const ValueId scores = node(graph::Unary{graph::UnaryKind::Affine, 0.35f},
                                    {node(graph::MatMul{}, {q, transpose(k, {0, 1, 3, 2})})});
        const ValueId attended = node(graph::MatMul{}, {node(graph::Softmax{-1}, {scores}), v});
        return linear(reshape(transpose(attended, {0, 2, 1, 3}), {batch, length, 16}), 16, 16);
    }

    /// A map of 16 channels that a layer has made, which takes the launches "copy convolve".
    ValueId map(int side) { return conv(input(random.floats({2, 8, side, side})), 8, 16); }

    /// Makes the values outputs. Their right answers are the CPU path's, without rewrites.
    void expectAsUnfused(const std::vector<ValueId>& results)
    {
        for (const ValueId result : results)
            graph.addOutput("y" + std::to_string(result), result);
        for (const graph::Tensor& answer : run(lower(graph, inputs, false), inputs, cpuTargets()[0]))
            expected.emplace_back(answer);
        tolerances = {1e-4, 1e-2};
    }

    Random random{4};
};

} // namespace cv::oclnet::test
