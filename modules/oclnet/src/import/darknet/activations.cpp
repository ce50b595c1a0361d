#include "import/darknet/sections.hpp"

namespace cv::oclnet::importers::darknet {

using namespace graph;

namespace {

/// Slope `inside` between `least` and `most`, slope `outside` beyond them, and `atZero` at 0.
ValueId threeLines(NodeWriter& nodes, ValueId x, float least, float most, float inside, float outside, float atZero)
{
    const ValueId middle = nodes.affine(nodes.unary(x, UnaryKind::Clip, least, most), inside - outside, atZero);
    return nodes.binary(BinaryKind::Add, middle, nodes.affine(x, outside));
}

/// Level from each even integer to the next odd one, then rising by 1.
ValueId stair(NodeWriter& nodes, ValueId x)
{
    const ValueId step = nodes.unary(nodes.affine(x, 0.5f), UnaryKind::Floor);
    const ValueId rise = nodes.binary(BinaryKind::Add, nodes.affine(step, -2, -1), x);
    return nodes.binary(BinaryKind::Add, nodes.unary(rise, UnaryKind::Relu), step);
}

ValueId overChannels(NodeWriter& nodes, ReduceKind kind, ValueId x)
{
    return nodes.add(Reduce{kind}, {x, nodes.integers({1})});
}

/// Each value's share of the sum over the channels, once `function` has made it positive.
ValueId shareOfChannels(NodeWriter& nodes, ValueId x, UnaryKind function)
{
    constexpr float epsilon = 1e-4f;
    const ValueId parts = nodes.unary(x, function);
    return nodes.binary(BinaryKind::Div, parts, nodes.affine(overChannels(nodes, ReduceKind::Sum, parts), 1, epsilon));
}

} // namespace

ValueId activate(Context& context, ValueId x, std::string_view fallback)
{
    NodeWriter& nodes = context.nodes;
    const std::string name = context.fields.word("activation", fallback);
    if (name == "loggy")
        return nodes.affine(nodes.unary(x, UnaryKind::Sigmoid), 2, -1);
    if (name == "hard_mish")
        return nodes.binary(BinaryKind::Mul, nodes.unary(x, UnaryKind::HardSigmoid, 0.5f, 1), x);
    if (name == "plse")
        return threeLines(nodes, x, -4, 4, 0.125f, 0.01f, 0.5f);
    if (name == "lhtan")
        return threeLines(nodes, x, 0, 1, 1, 0.001f, 0);
    if (name == "stair")
        return stair(nodes, x);
    if (name == "normalize_channels")
        return shareOfChannels(nodes, x, UnaryKind::Relu);
    if (name == "normalize_channels_softmax")
        return shareOfChannels(nodes, x, UnaryKind::Exp);
    if (name == "normalize_channels_softmax_maxval")
        return shareOfChannels(nodes, nodes.binary(BinaryKind::Sub, x, overChannels(nodes, ReduceKind::Max, x)),
                               UnaryKind::Exp);

    const auto function = context.fields.choice<Unary>("activation",
                                                       {{"linear", {UnaryKind::Identity}},
                                                        {"leaky", {UnaryKind::LeakyRelu, 0.1f}},
                                                        {"revleaky", {UnaryKind::LeakyRelu, 0.1f}},
                                                        {"relie", {UnaryKind::LeakyRelu, 0.01f}},
                                                        {"relu", {UnaryKind::Relu}},
                                                        {"relu6", {UnaryKind::Clip, 0, 6}},
                                                        {"ramp", {UnaryKind::Ramp, 0.1f}},
                                                        {"logistic", {UnaryKind::Sigmoid}},
                                                        {"tanh", {UnaryKind::Tanh}},
                                                        {"hardtan", {UnaryKind::Clip, -1, 1}},
                                                        {"elu", {UnaryKind::Elu, 1, 1}},
                                                        {"selu", {UnaryKind::Elu, 1.6732f, 1.0507f}},
                                                        {"gelu", {UnaryKind::GeluTanh}},
                                                        {"swish", {UnaryKind::Swish}},
                                                        {"mish", {UnaryKind::Mish}}},
                                                       fallback);
    return nodes.unary(x, function.kind, function.alpha, function.beta);
}

} // namespace cv::oclnet::importers::darknet
