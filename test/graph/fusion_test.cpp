// Which steps fusion merges. Each case also holds the fused schedule's numbers against the unfused one's.
#include "support/targets.hpp"

namespace cv::oclnet::test {
namespace {

using namespace graph;

class Fusion : public testing::Test, public Case
{
protected:
    ValueId conv(ValueId from) { return node(Conv{}, {from, constant(random.weights({4, 4, 1, 1}))}); }
    ValueId unary(UnaryKind kind, ValueId from) { return node(Unary{kind}, {from}); }
    ValueId binary(BinaryKind kind, ValueId a, ValueId b) { return node(Binary{kind}, {a, b}); }
    ValueId number(float value) { return constant(Tensor::ofFloats({}, {value})); }
    ValueId positive(const Shape& shape) { return constant(random.floats(shape, 0.5f, 2)); }
    ValueId relu(ValueId from) { return unary(UnaryKind::Relu, from); }
    ValueId add(ValueId a, ValueId b) { return binary(BinaryKind::Add, a, b); }
    ValueId mul(ValueId a, ValueId b) { return binary(BinaryKind::Mul, a, b); }

    /// The steps that compute `outputs`, with commas between them.
    std::string steps(const std::vector<ValueId>& outputs)
    {
        graph.outputs.clear();
        for (const ValueId output : outputs)
            graph.outputs.push_back({"y", output});
        fused = lower(graph, inputs);
        const std::vector<Tensor> expected = run(lower(graph, inputs, false), inputs, cpuTargets()[0]);
        const std::vector<Tensor> results = run(fused, inputs, cpuTargets()[0]);
        std::string list;
        for (const Step& step : fused.steps)
            list += (list.empty() ? "" : ", ") + describe(step);
        for (size_t i = 0; i < outputs.size(); ++i)
            EXPECT_TRUE(matches(results[i], expected[i], {1e-5})) << list;
        return list;
    }

    Random random{2};
    /// As wide as it has channels, so that a row of values could be mistaken for one value a channel.
    const ValueId x = input(random.floats({2, 4, 5, 4}, -4, 4));
    Schedule fused;
};

TEST_F(Fusion, ScalesAndShiftsGoIntoTheWeights)
{
    ValueId y = node(BatchNorm{}, {conv(x), positive({4}), positive({4}), positive({4}), positive({4})});
    y = binary(BinaryKind::Div, mul(positive({4, 1, 1}), y), positive({1, 4, 1, 1}));
    y = binary(BinaryKind::Sub, positive({4, 1, 1}), binary(BinaryKind::Sub, y, number(2)));
    EXPECT_EQ(steps({relu(y)}), "Conv 1x1 +Relu");
}

TEST_F(Fusion, WhatIsNotLinearInEachChannelStaysOutOfTheWeights)
{
    EXPECT_EQ(steps({mul(conv(x), positive({4}))}), "Conv 1x1 +Mul");
    EXPECT_EQ(steps({binary(BinaryKind::Div, positive({4, 1, 1}), conv(x))}), "Conv 1x1 +Div");
    EXPECT_EQ(steps({mul(relu(conv(x)), positive({4, 1, 1}))}), "Conv 1x1 +Relu +Mul");
    EXPECT_EQ(steps({mul(add(conv(x), x), positive({4, 1, 1}))}), "Conv 1x1 +Add +Mul");
    EXPECT_EQ(steps({binary(BinaryKind::Div, conv(x), number(0))}), "Conv 1x1 +Div");
    EXPECT_EQ(steps({mul(conv(x), constant(random.floats({4, 1, 1}, 1e-6f, 2e-6f)))}), "Conv 1x1 +Mul");
}

TEST_F(Fusion, AResidualJoinsOnEitherSideOfTheActivation)
{
    EXPECT_EQ(steps({relu(add(x, conv(x)))}), "Conv 1x1 +Add +Relu");
    EXPECT_EQ(steps({relu(add(relu(conv(x)), x))}), "Conv 1x1 +Relu +Add +Relu");
    EXPECT_EQ(steps({add(binary(BinaryKind::PRelu, conv(x), positive({4, 1, 1})), x)}), "Conv 1x1 +PRelu +Add");
}

TEST_F(Fusion, AConvolutionWaitsForAResidualThatComesLater)
{
    const ValueId early = conv(x), late = unary(UnaryKind::Tanh, x);
    EXPECT_EQ(steps({add(early, late)}), "Tanh, Conv 1x1 +Add");
}

TEST_F(Fusion, NothingIsMergedAcrossAnOutputOrASecondReader)
{
    const ValueId y = conv(x);
    EXPECT_EQ(steps({y, relu(y)}), "Conv 1x1, Relu");
    EXPECT_EQ(steps({add(y, conv(relu(y)))}), "Conv 1x1, Relu, Conv 1x1 +Add");
    const ValueId gate = unary(UnaryKind::Sigmoid, x);
    EXPECT_EQ(steps({gate, mul(x, gate)}), "Sigmoid, Mul");
}

TEST_F(Fusion, ALayerWithAPrecisionOfItsOwnStaysApart)
{
    const ValueId y = unary(UnaryKind::Exp, conv(x));
    graph.nodes.back().precision = PrecisionHint::Single;
    EXPECT_EQ(steps({y}), "Conv 1x1, Exp");
}

TEST_F(Fusion, ItReachesThroughViewsAndTakesTheirNamesAway)
{
    const ValueId product = node(MatMul{}, {node(Flatten{}, {x}), constant(random.weights({80, 6}))});
    graph.names["product"] = product;
    const ValueId y = relu(add(add(product, positive({6})), input(random.floats({2, 6}))));
    EXPECT_EQ(steps({y}), "Reshape, Conv 5x4 +Add +Relu, Reshape");
    for (const SizedValue& value : fused.values)
        EXPECT_NE(value.name, "product");

    const ValueId larger = node(ConvTranspose{Window{{}, {2, 2}}}, {x, constant(random.weights({4, 3, 2, 2}))});
    EXPECT_EQ(steps({relu(larger)}), "Conv 1x1 +Relu, Strided, Reshape");
}

TEST_F(Fusion, OnlyZeroPaddingGoesIntoAConvolution)
{
    const ValueId pads = list({0, 0, 1, 2, 0, 0, 0, 3});
    EXPECT_EQ(steps({conv(node(Pad{}, {x, pads}))}), "Conv 1x1");
    EXPECT_EQ(steps({conv(node(Pad{}, {x, pads, number(1)}))}), "Resample, Conv 1x1");
    EXPECT_EQ(steps({conv(node(Pad{PadMode::Edge}, {x, pads}))}), "Resample, Conv 1x1");
}

TEST_F(Fusion, ActivationsThatWereSpelledOutAreRecognised)
{
    const auto relu6 = [&](ValueId y) {
        return binary(BinaryKind::Min, binary(BinaryKind::Max, y, number(0)), number(6));
    };
    const ValueId y = conv(x);
    EXPECT_EQ(steps({relu6(y)}), "Conv 1x1 +Clip");
    EXPECT_EQ(steps({mul(unary(UnaryKind::Sigmoid, y), y)}), "Conv 1x1 +Swish");
    EXPECT_EQ(steps({mul(y, unary(UnaryKind::Tanh, unary(UnaryKind::Softplus, y)))}), "Conv 1x1 +Mish");
    EXPECT_EQ(steps({binary(BinaryKind::Div, mul(y, relu6(add(y, number(3)))), number(6))}), "Conv 1x1 +HardSwish");
    const ValueId erf = unary(UnaryKind::Erf, binary(BinaryKind::Div, y, number(1.4142135f)));
    EXPECT_EQ(steps({mul(mul(y, add(erf, number(1))), number(0.5f))}), "Conv 1x1 +Gelu");
    EXPECT_EQ(steps({mul(mul(y, number(0.5f)), add(erf, number(1)))}), "Conv 1x1 +Gelu");
    EXPECT_EQ(steps({mul(x, relu6(add(x, number(2))))}), "Affine +Clip +Mul");
}

TEST_F(Fusion, ChainsGrowToTheirLimitAndNotThroughABroadcast)
{
    ValueId y = x;
    for (int i = 0; i <= Expression::maxTerms; ++i)
        y = unary(UnaryKind::Tanh, y);
    EXPECT_EQ(steps({y}), "Tanh +Tanh +Tanh +Tanh +Tanh +Tanh +Tanh +Tanh +Tanh +Tanh, Tanh");
    y = x;
    for (int i = 0; i < 4; ++i)
        y = binary(BinaryKind::Sub, positive({5, 4}), y);
    EXPECT_EQ(steps({y}), "Sub +Sub +Sub, Sub");
    EXPECT_EQ(steps({mul(x, unary(UnaryKind::Exp, input(random.floats({2, 4, 1, 1}))))}), "Exp, Mul");
}

TEST_F(Fusion, AnEpilogueIsAGraph)
{
    const ValueId y = conv(x);
    EXPECT_EQ(steps({add(y, y)}), "Conv 1x1 +Add");
    EXPECT_EQ(steps({mul(y, unary(UnaryKind::Sigmoid, mul(y, number(1.702f))))}), "Conv 1x1 +Affine +Sigmoid +Mul");
    const ValueId branch = unary(UnaryKind::Tanh, x);
    EXPECT_EQ(steps({add(branch, relu(input(random.floats({2, 4, 5, 4}))))}), "Relu +Tanh +Add");
}

TEST_F(Fusion, NormsThatWereSpelledOutAreRecognised)
{
    const auto mean = [&](ValueId y, int axis) { return node(Reduce{ReduceKind::Mean}, {y, list({axis})}); };
    const auto variance = [&](ValueId y, int axis) {
        return add(mean(binary(BinaryKind::Pow, y, number(2)), axis), number(1e-5f));
    };
    const auto centred = [&] { return binary(BinaryKind::Sub, x, mean(x, 1)); };
    const ValueId layer = binary(BinaryKind::Div, centred(), unary(UnaryKind::Sqrt, variance(centred(), 1)));
    EXPECT_EQ(steps({add(mul(positive({4, 1, 1}), layer), x)}), "Normalize +Mul +Add");
    EXPECT_EQ(steps({mul(x, unary(UnaryKind::Reciprocal, unary(UnaryKind::Sqrt, variance(x, 3))))}), "RmsNormalize");
    // The mean of another axis is no part of it.
    EXPECT_EQ(steps({binary(BinaryKind::Div, centred(), unary(UnaryKind::Sqrt, variance(centred(), 3)))}),
              "ReduceMean, Sub, RmsNormalize");
}

TEST_F(Fusion, AttentionIsRecognisedInEverySpelling)
{
    const auto product = [&](ValueId a, ValueId b, bool swapA, bool swapB) {
        return node(MatMul{swapA, swapB}, {a, b});
    };
    const auto attend = [&](ValueId scores) { return product(node(Softmax{-1}, {scores}), x, false, false); };
    const ValueId q = input(random.floats({2, 4, 3, 4})), scores = product(q, x, false, true);
    EXPECT_EQ(steps({attend(binary(BinaryKind::Div, scores, number(2)))}), "Attention");
    EXPECT_EQ(steps({attend(product(mul(q, number(0.7f)), mul(x, number(0.7f)), false, true))}), "Attention");
    EXPECT_EQ(steps({attend(mul(add(add(scores, positive({4, 3, 5})), positive({2, 1, 1, 5})), number(0.5f)))}),
              "Attention");
    EXPECT_EQ(steps({attend(mul(scores, positive({4, 1, 1})))}), "Mul, Attention");

    const ValueId hidden = constant(Tensor::ofInts({0, 1, 0, 0, 1}));
    EXPECT_EQ(steps({attend(node(Select{}, {hidden, number(-INFINITY), scores}))}), "Attention");
    // A fill that leaves the masked keys some weight is no bias.
    EXPECT_EQ(steps({attend(node(Select{}, {hidden, number(-1), scores}))}),
              "Strided, MatMul +KeepUnless +Add, Softmax, MatMul");

    // Ultralytics keeps the depth before the length.
    EXPECT_EQ(steps({product(x, node(Softmax{-1}, {product(x, x, true, false)}), false, true)}),
              "Strided, Attention, Strided");
    const ValueId deep = input(random.floats({3, prim::Attention::maxDepth + 1}, -0.1f, 0.1f));
    EXPECT_EQ(steps({product(node(Softmax{-1}, {product(deep, deep, false, true)}), deep, false, false)}),
              "Strided, MatMul, Softmax, MatMul");
}

TEST_F(Fusion, LayersThatReadOneTensorAlikeBecomeOne)
{
    const auto wide = [&](float range) {
        return node(Conv{}, {x, constant(random.floats({8, 4, 1, 1}, -range, range))});
    };
    const auto gated = [&](ValueId a, ValueId b) { return node(MatMul{false, true}, {a, b}); };
    EXPECT_EQ(steps({gated(wide(1), wide(1))}), "Conv 1x1, Strided, Strided, MatMul");
    const ValueId plain = wide(1);
    EXPECT_EQ(steps({gated(plain, relu(wide(1)))}), "Conv 1x1, Conv 1x1 +Relu, Strided, MatMul");
    EXPECT_EQ(steps({gated(wide(1), wide(1e-5f))}), "Conv 1x1, Conv 1x1, Strided, MatMul");
}

TEST_F(Fusion, StepsThatChangeNothingAreDropped)
{
    const ValueId y = relu(node(Pool{}, {unary(UnaryKind::Identity, conv(x))}));
    EXPECT_EQ(steps({y}), "Conv 1x1 +Relu");
    EXPECT_EQ(lower(graph, inputs, false).steps.size(), 4);
}

} // namespace
} // namespace cv::oclnet::test
