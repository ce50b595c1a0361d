// Convolution, pooling, products and normalisation.
#include "base/error.hpp"
#include "base/text.hpp"
#include "import/onnx/operators.hpp"

#include <algorithm>

namespace cv::oclnet::importers::onnx {

using namespace graph;

namespace {

/// A list with a value for each spatial axis. A 1-D window is a row, so its y is `fallback` too.
Extent readExtent(Attributes& attributes, std::string_view name, int fallback)
{
    const std::vector<int> values = attributes.integers(name);
    if (values.size() > 2)
        fail("attribute ", quote(name), " is for ", values.size(), " axes; only 1-D and 2-D windows are supported");
    return {values.size() == 2 ? values[0] : fallback, values.empty() ? fallback : values.back()};
}

Pads readPads(Attributes& attributes)
{
    const std::vector<int> pads = attributes.integers("pads");
    switch (pads.size())
    {
    case 0: return {};
    case 2: return {0, pads[0], 0, pads[1]};
    case 4: return {pads[0], pads[1], pads[2], pads[3]};
    default: fail("has ", pads.size(), " pads; only 1-D and 2-D windows are supported");
    }
}

Window readWindow(Attributes& attributes)
{
    return {readExtent(attributes, "kernel_shape", 1), readExtent(attributes, "strides", 1),
            readExtent(attributes, "dilations", 1), readPads(attributes)};
}

template <class Windowed>
void readPaddedWindow(Attributes& attributes, Windowed& op)
{
    op.window = readWindow(attributes);
    const auto automatic = attributes.choice<std::optional<AutoPad>>("auto_pad", {{"NOTSET", std::nullopt},
                                                                                  {"VALID", AutoPad::None},
                                                                                  {"SAME_UPPER", AutoPad::SameUpper},
                                                                                  {"SAME_LOWER", AutoPad::SameLower}});
    const Pads& pads = op.window.pads;
    if (automatic && (pads.top | pads.left | pads.bottom | pads.right) != 0)
        fail("has both auto_pad and pads");
    op.autoPad = automatic.value_or(AutoPad::None);
}

template <class Convolution>
Convolution readConvolution(OnnxNode& node)
{
    Convolution op;
    readPaddedWindow(node.attributes(), op);
    op.groups = node.attributes().integer("group", 1);
    const Shape kernel = node.attributes().integers("kernel_shape"), weights = node.constantInput(1).shape();
    if (!kernel.empty() && weights.size() > 2 && kernel != Shape(weights.begin() + 2, weights.end()))
        fail("kernel_shape is ", toString(kernel), ", but the weights are ", toString(weights));
    return op;
}

Outputs conv(OnnxNode& node)
{
    return {node.add(readConvolution<Conv>(node), node.inputs())};
}

Outputs convTranspose(OnnxNode& node)
{
    auto op = readConvolution<ConvTranspose>(node);
    op.outputPadding = readExtent(node.attributes(), "output_padding", 0);
    const std::vector<int> sizes = node.attributes().integers("output_shape");
    if (std::any_of(sizes.begin(), sizes.end(), [](int size) { return size < 1; }))
        fail("output_shape must be positive");
    // Some exporters put the batch and the channels in front.
    if (!sizes.empty())
        op.outputSize = {sizes.size() % 2 == 0 ? sizes.end()[-2] : 0, sizes.back()};
    return {node.add(op, node.inputs())};
}

Outputs deformConv(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    const DeformConv op{readWindow(attributes), attributes.integer("group", 1), attributes.integer("offset_group", 1)};
    return {node.add(op, node.inputs())};
}

Pool readPool(Attributes& attributes, PoolKind kind)
{
    if (attributes.integers("kernel_shape").empty())
        fail("attribute \"kernel_shape\" is missing");
    Pool op{kind};
    readPaddedWindow(attributes, op);
    op.ceil = attributes.flag("ceil_mode");
    return op;
}

Outputs averagePool(OnnxNode& node)
{
    Pool op = readPool(node.attributes(), PoolKind::Average);
    op.countPadding = node.attributes().flag("count_include_pad");
    return {node.add(op, node.inputs())};
}

/// Positions in x with each map counted column by column, from row-major ones.
ValueId byColumns(OnnxNode& node, ValueId positions, ValueId x)
{
    const ValueId height = node.add(ShapeOf{2, 3}, {x}), width = node.add(ShapeOf{3, 4}, {x});
    const ValueId inMap = node.binary(BinaryKind::Modulo, positions, node.binary(BinaryKind::Mul, height, width));
    const ValueId row = node.binary(BinaryKind::Div, inMap, width),
                  column = node.binary(BinaryKind::Modulo, inMap, width);
    const ValueId moved = node.binary(BinaryKind::Add, node.binary(BinaryKind::Mul, column, height), row);
    return node.binary(BinaryKind::Add, node.binary(BinaryKind::Sub, positions, inMap), moved);
}

Outputs maxPool(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    Outputs outputs =
        node.addWithOutputs(readPool(attributes, PoolKind::Max), node.inputs(), node.hasOutput(1) ? 2 : 1);
    if (attributes.flag("storage_order") && node.hasOutput(1) && attributes.integers("kernel_shape").size() == 2)
        outputs[1] = byColumns(node, outputs[1], node.input(0));
    if (node.hasOutput(1))
        node.typed(outputs[1], ElementType::Int64);
    return outputs;
}

Operator globalPool(PoolKind kind)
{
    Pool op{kind};
    op.global = true;
    return sameAs(op, 1);
}

Outputs gemm(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    attributes.ignore("broadcast"); // only allows what later opsets always do
    const MatMul op{attributes.flag("transA"), attributes.flag("transB")};
    const ValueId product = node.affine(node.add(op, {node.input(0), node.input(1)}), attributes.real("alpha", 1));
    const float beta = attributes.real("beta", 1);
    if (!node.hasInput(2) || beta == 0)
        return {product};
    return {node.binary(BinaryKind::Add, product, node.affine(node.input(2), beta))};
}

Outputs matMul(OnnxNode& node)
{
    return {node.wrapped(node.add(MatMul{}, node.inputs()))};
}

Outputs einsum(OnnxNode& node)
{
    return {node.wrapped(node.add(Einsum{std::string(node.attributes().word("equation"))}, node.inputs()))};
}

Outputs lrn(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    const Lrn op{attributes.integer("size"), attributes.real("alpha", 1e-4f), attributes.real("beta", 0.75f),
                 attributes.real("bias", 1)};
    return {node.add(op, node.inputs())};
}

float readEpsilon(OnnxNode& node)
{
    node.attributes().ignore("stash_type"); // statistics are always taken in single precision
    return node.attributes().real("epsilon", 1e-5f);
}

/// x * scale + bias, with both aligned at the channel axis.
ValueId scaleChannels(OnnxNode& node, ValueId x, ValueId scale, ValueId bias)
{
    const ValueId scaled = node.binary(BinaryKind::Mul, x, node.alignAt(scale, x, 1));
    return node.binary(BinaryKind::Add, scaled, node.alignAt(bias, x, 1));
}

Outputs batchNorm(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    attributes.ignore("momentum");
    attributes.ignore("is_test"); // the outputs tell the same
    if (attributes.flag("training_mode") || node.hasOutput(1))
        fail("is in training mode; export the model for inference");
    const float epsilon = readEpsilon(node);
    if (attributes.flag("spatial", true))
        return {node.add(BatchNorm{epsilon}, node.inputs())};

    // The statistics may then be for each cell.
    const ValueId deviation = node.unary(node.affine(node.input(4), 1, epsilon), UnaryKind::Sqrt);
    const ValueId factor = node.binary(BinaryKind::Div, node.input(1), deviation);
    const ValueId offset = node.binary(BinaryKind::Mul, node.input(3), factor);
    return {scaleChannels(node, node.input(0), factor, node.binary(BinaryKind::Sub, node.input(2), offset))};
}

Outputs instanceNorm(OnnxNode& node)
{
    const ValueId normalised = node.add(Normalize{2, 1, readEpsilon(node)}, {node.input(0)});
    return {scaleChannels(node, normalised, node.input(1), node.input(2))};
}

Outputs groupNorm(OnnxNode& node)
{
    const int groups = node.attributes().integer("num_groups");
    const ValueId x = node.add(Normalize{1, groups, readEpsilon(node)}, {node.input(0)});
    if (node.opset() >= 21)
        return {scaleChannels(node, x, node.input(1), node.input(2))};

    // Before, the scale and bias were for each group.
    const ValueId groupSize = node.binary(BinaryKind::Div, node.add(ShapeOf{1, 2}, {x}), node.integer(groups));
    const ValueId table = node.add(Concat{0}, {node.integers({groups}), groupSize});
    const auto perChannel = [&](ValueId values) {
        return node.reshape(node.add(Expand{}, {node.reshape(values, {groups, -1}), table}), {-1});
    };
    const ValueId scale = perChannel(node.input(1));
    return {scaleChannels(node, x, scale, perChannel(node.input(2)))};
}

ValueId axesFrom(OnnxNode& node, ValueId x, int axis)
{
    const ValueId end = axis < 0 ? node.integer(0) : node.rankOf(x);
    return node.add(Range{}, {node.integer(axis), end, node.integer(1)});
}

ValueId rootMeanSquare(OnnxNode& node, ValueId x, ValueId axes, float epsilon)
{
    const ValueId mean = node.add(Reduce{ReduceKind::Mean}, {node.binary(BinaryKind::Mul, x, x), axes});
    return node.unary(node.affine(mean, 1, epsilon), UnaryKind::Sqrt);
}

Outputs rmsNorm(OnnxNode& node)
{
    const ValueId x = node.input(0), axes = axesFrom(node, x, node.attributes().integer("axis", -1));
    const ValueId y = node.binary(BinaryKind::Div, x, rootMeanSquare(node, x, axes, readEpsilon(node)));
    return {node.binary(BinaryKind::Mul, y, node.input(1))};
}

Outputs lpNorm(OnnxNode& node)
{
    const int p = node.attributes().integer("p", 2);
    if (p != 1 && p != 2)
        fail("p must be 1 or 2, not ", p);
    const ValueId x = node.input(0), axes = node.integers({node.attributes().integer("axis", -1)});
    const ValueId norm = p == 1 ? node.add(Reduce{ReduceKind::Sum}, {node.unary(x, UnaryKind::Abs), axes})
                                : node.add(Reduce{ReduceKind::L2}, {x, axes});
    return {node.binary(BinaryKind::KeepIf, node.binary(BinaryKind::Div, x, norm), norm)};
}

Outputs layerNorm(OnnxNode& node)
{
    const int axis = node.attributes().integer("axis", -1);
    const float epsilon = readEpsilon(node);
    const ValueId x = node.input(0);
    ValueId y = node.binary(BinaryKind::Mul, node.add(Normalize{axis, 1, epsilon}, {x}), node.input(1));
    if (node.hasInput(2))
        y = node.binary(BinaryKind::Add, y, node.input(2));
    if (node.outputCount() == 1)
        return {y};

    const ValueId axes = axesFrom(node, x, axis);
    const ValueId mean = node.add(Reduce{ReduceKind::Mean}, {x, axes});
    const ValueId deviation = rootMeanSquare(node, node.binary(BinaryKind::Sub, x, mean), axes, epsilon);
    return {y, mean, node.unary(deviation, UnaryKind::Reciprocal)};
}

Outputs softmax(OnnxNode& node, bool log)
{
    const bool flatten = node.opset() < 13;
    return {node.add(Softmax{node.attributes().integer("axis", flatten ? 1 : -1), flatten, log}, node.inputs())};
}

} // namespace

OperatorTable layerOperators()
{
    return {
        {"Conv", {2, 1, conv}},
        {"ConvTranspose", {2, 1, convTranspose}},
        {"DeformConv", {3, 2, deformConv}},
        {"MaxPool", {1, 0, maxPool}},
        {"AveragePool", {1, 0, averagePool}},
        {"GlobalMaxPool", globalPool(PoolKind::Max)},
        {"GlobalAveragePool", globalPool(PoolKind::Average)},
        {"Gemm", {2, 1, gemm}},
        {"MatMul", {2, 0, matMul}},
        {"Einsum", {1, Operator::many, einsum}},
        {"LRN", {1, 0, lrn}},
        {"BatchNormalization", {5, 0, batchNorm}},
        {"InstanceNormalization", {3, 0, instanceNorm}},
        {"GroupNormalization", {3, 0, groupNorm}},
        {"LayerNormalization", {2, 1, layerNorm}},
        {"RMSNormalization", {2, 0, rmsNorm}},
        {"LpNormalization", {1, 0, lpNorm}},
        {"Softmax", {1, 0, [](OnnxNode& node) { return softmax(node, false); }}},
        {"LogSoftmax", {1, 0, [](OnnxNode& node) { return softmax(node, true); }}},
    };
}

} // namespace cv::oclnet::importers::onnx
