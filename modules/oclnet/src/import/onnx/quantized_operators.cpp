// Quantised operators. Each becomes the operator for floats, between Dequantize and Quantize. Weights are dequantised
// here, so that the graph does not hold them twice.
#include "base/error.hpp"
#include "import/onnx/operators.hpp"

namespace cv::oclnet::importers::onnx {

using namespace graph;

namespace {

/// The places of a quantised tensor, its scale and its zero point among a node's inputs. Either of the last two may be
/// one that the node does not have.
struct Operand
{
    size_t values, scale, zero;
};

constexpr size_t none = SIZE_MAX;

constexpr Operand tripleAt(size_t first)
{
    return {first, first + 1, first + 2};
}

/// A constant scale or zero point that has one value, or one for each of `size` positions. Otherwise empty.
std::vector<float> parameterList(const OnnxNode& node, size_t index, int size, float fallback)
{
    if (!node.hasInput(index))
        return {fallback};
    const Tensor list = node.constantInput(index);
    return list && (list.size() == 1 || list.shape() == Shape{size}) ? list.converted(DataType::Float).floats()
                                                                     : std::vector<float>();
}

/// No tensor unless the operand is plain weights, which then leave the graph.
Tensor dequantizedWeights(OnnxNode& node, const Operand& operand, const Dequantize& op)
{
    const Tensor weights = node.constantInput(operand.values);
    const int rank = static_cast<int>(weights.shape().size()), axis = op.axis < 0 ? op.axis + rank : op.axis;
    if (!weights || weights.type() != DataType::Int || op.block != 0)
        return {};
    const bool hasAxis = axis >= 0 && axis < rank;
    const int size = hasAxis ? weights.shape()[axis] : 1, inner = hasAxis ? elementCount(weights.shape(), axis + 1) : 1;
    const std::vector<float> scales = parameterList(node, operand.scale, size, 1),
                             zeros = parameterList(node, operand.zero, size, 0);
    if (scales.empty() || zeros.empty() || !node.consumeInput(operand.values))
        return {};
    const std::vector<int64_t>& stored = weights.ints();
    std::vector<float> values(stored.size());
    for (size_t i = 0; i < values.size(); ++i)
        values[i] =
            (static_cast<float>(stored[i]) - zeros[i / inner % zeros.size()]) * scales[i / inner % scales.size()];
    return Tensor::ofFloats(weights.shape(), std::move(values));
}

ValueId dequantize(OnnxNode& node, const Operand& operand, const Dequantize& op = {})
{
    if (!node.hasInput(operand.values))
        fail("input ", operand.values, " is missing");
    const Tensor weights = dequantizedWeights(node, operand, op);
    return node.typed(
        weights ? node.constant(weights)
                : node.add(op, {node.input(operand.values), node.input(operand.scale), node.input(operand.zero)}),
        ElementType::Float);
}

/// How a result is quantised.
struct Coding
{
    ValueId scale, zero;
    ElementType type;
};

/// From the inputs `index` and the next. Without a zero point, the type is `fallback`.
Coding codingAt(const OnnxNode& node, size_t index, ElementType fallback)
{
    return {node.input(index), node.input(index + 1), node.hasInput(index + 1) ? node.inputType(index + 1) : fallback};
}

ValueId quantize(OnnxNode& node, ValueId x, const Coding& coding, Quantize op = {})
{
    const bool wide = coding.type == ElementType::Int16 || coding.type == ElementType::Uint16;
    const bool isSigned = coding.type == ElementType::Int8 || coding.type == ElementType::Int16;
    if (!wide && !isSigned && coding.type != ElementType::Uint8)
        fail("element type ", static_cast<int>(coding.type), " is not supported; quantise to integers of 8 or 16 bits");
    const int count = wide ? 1 << 16 : 1 << 8;
    op.low = isSigned ? -count / 2 : 0;
    op.high = op.low + count - 1;
    return node.typed(node.add(op, {x, coding.scale, coding.zero}), coding.type);
}

/// The result of a standard operator on other inputs, with this node's attributes.
ValueId convertAs(OnnxNode& node, std::string_view type, std::vector<ValueId> inputs)
{
    node.replaceInputs(std::move(inputs));
    return standardOperator(type).convert(node)[0];
}

Outputs quantizeLinear(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    attributes.ignore("saturate");  // only for 8-bit floats, which are refused
    attributes.ignore("precision"); // it is always single
    const int stated = attributes.integer("output_dtype", 0);
    const Coding coding = codingAt(node, 1, stated != 0 ? static_cast<ElementType>(stated) : ElementType::Uint8);
    return {
        quantize(node, node.input(0), coding, {attributes.integer("axis", 1), attributes.integer("block_size", 0)})};
}

Outputs dequantizeLinear(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    attributes.ignore("output_dtype"); // all floats are held alike
    return {dequantize(node, tripleAt(0), {attributes.integer("axis", 1), attributes.integer("block_size", 0)})};
}

Outputs dynamicQuantizeLinear(OnnxNode& node)
{
    Outputs outputs = node.addWithOutputs(DynamicQuantize{}, node.inputs(), 3);
    node.typed(outputs[0], ElementType::Uint8);
    node.typed(outputs[2], ElementType::Uint8);
    return outputs;
}

/// A bias of integers, whose scale is the product of the scales of the operands at 0 and 3.
ValueId dequantizedBias(OnnxNode& node, size_t index)
{
    if (!node.hasInput(index))
        return noValue;
    const ValueId scale = node.binary(BinaryKind::Mul, node.input(1), node.input(4));
    return node.binary(BinaryKind::Mul, node.add(Cast{DataType::Float}, {node.input(index)}), scale);
}

Outputs qLinearConv(OnnxNode& node)
{
    const Coding coding = codingAt(node, 6, node.inputType(0));
    return {quantize(
        node,
        convertAs(node, "Conv",
                  {dequantize(node, tripleAt(0)), dequantize(node, tripleAt(3), {0}), dequantizedBias(node, 8)}),
        coding)};
}

/// The left operand may have a scale and a zero point for each row, and the right one for each column.
ValueId multiply(OnnxNode& node, const Operand& a, const Operand& b)
{
    return node.add(MatMul{}, {dequantize(node, a, {-2}), dequantize(node, b, {-1})});
}

Outputs qLinearMatMul(OnnxNode& node)
{
    return {quantize(node, multiply(node, tripleAt(0), tripleAt(3)), codingAt(node, 6, node.inputType(0)))};
}

/// A sum of products of integers that was made in floats.
Outputs wholeSum(OnnxNode& node, ValueId sum)
{
    return {node.cast(node.unary(sum, UnaryKind::Round), ElementType::Int32)};
}

Outputs convInteger(OnnxNode& node)
{
    const std::vector<ValueId> factors = {dequantize(node, {0, none, 2}), dequantize(node, {1, none, 3}, {0})};
    node.setPrecision(PrecisionHint::Single); // the sums outgrow half
    return wholeSum(node, convertAs(node, "Conv", factors));
}

Outputs matMulInteger(OnnxNode& node)
{
    const std::vector<ValueId> factors = {dequantize(node, {0, none, 2}, {-2}), dequantize(node, {1, none, 3}, {-1})};
    node.setPrecision(PrecisionHint::Single);
    return wholeSum(node, node.add(MatMul{}, factors));
}

/// `operands` quantised tensors, and then the result's scale and zero point.
Operator qLinear(std::string_view type, size_t operands)
{
    return {1, 3 * operands + 1, [=](OnnxNode& node) {
                const Coding coding = codingAt(node, 3 * operands, node.inputType(0));
                std::vector<ValueId> inputs;
                inputs.reserve(operands);
                for (size_t index = 0; index < operands; ++index)
                    inputs.push_back(dequantize(node, tripleAt(3 * index)));
                return Outputs{quantize(node, convertAs(node, type, inputs), coding)};
            }};
}

Operator qLinearPool(std::string_view type)
{
    return {1, 4, [=](OnnxNode& node) {
                const Coding coding = codingAt(node, 3, node.inputType(0));
                const bool last = node.attributes().flag("channels_last");
                const ValueId x = dequantize(node, tripleAt(0));
                const ValueId y = convertAs(node, type, {last ? node.add(Transpose{{0, 3, 1, 2}}, {x}) : x});
                return Outputs{quantize(node, last ? node.add(Transpose{{0, 2, 3, 1}}, {y}) : y, coding)};
            }};
}

Outputs qLinearSoftmax(OnnxNode& node)
{
    const bool flatten = node.attributes().integer("opset") < 13;
    const ValueId y =
        node.add(Softmax{node.attributes().integer("axis", -1), flatten}, {dequantize(node, tripleAt(0))});
    return {quantize(node, y, codingAt(node, 3, node.inputType(0)))};
}

Outputs qLinearConcat(OnnxNode& node)
{
    const Coding coding = codingAt(node, 0, node.inputType(2));
    std::vector<ValueId> parts;
    for (size_t index = 2; index < node.inputs().size(); index += 3)
        parts.push_back(dequantize(node, tripleAt(index)));
    return {quantize(node, convertAs(node, "Concat", parts), coding)};
}

Outputs qLinearWhere(OnnxNode& node)
{
    const ValueId y = node.add(Select{}, {node.input(0), dequantize(node, tripleAt(1)), dequantize(node, tripleAt(4))});
    return {quantize(node, y, codingAt(node, 7, node.inputType(1)))};
}

Outputs qGemm(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    const MatMul op{attributes.flag("transA"), attributes.flag("transB")};
    ValueId y = node.add(op, {dequantize(node, tripleAt(0)), dequantize(node, tripleAt(3), {op.transposeB ? 0 : 1})});
    if (node.hasInput(6))
        y = node.binary(BinaryKind::Add, y, dequantizedBias(node, 6));
    y = node.affine(y, attributes.real("alpha", 1));
    return {node.hasInput(7) ? quantize(node, y, codingAt(node, 7, node.inputType(0)))
                             : node.typed(y, ElementType::Float)};
}

Outputs withBias(OnnxNode& node, ValueId product, size_t index)
{
    return {node.typed(node.hasInput(index) ? node.binary(BinaryKind::Add, product, node.input(index)) : product,
                       ElementType::Float)};
}

Outputs matMulIntegerToFloat(OnnxNode& node)
{
    return withBias(node, multiply(node, {0, 2, 4}, {1, 3, 5}), 6);
}

Outputs dynamicQuantizeMatMul(OnnxNode& node)
{
    const ValueId rounded = node.add(Dequantize{}, node.addWithOutputs(DynamicQuantize{}, {node.input(0)}, 3));
    return withBias(node, node.add(MatMul{}, {rounded, dequantize(node, tripleAt(1), {-1})}), 4);
}

} // namespace

OperatorTable quantizedOperators()
{
    return {
        {"QuantizeLinear", {2, 1, quantizeLinear}},
        {"DequantizeLinear", {2, 1, dequantizeLinear}},
        {"DynamicQuantizeLinear", {1, 0, dynamicQuantizeLinear}},
        {"QLinearConv", {8, 1, qLinearConv}},
        {"QLinearMatMul", {8, 0, qLinearMatMul}},
        {"ConvInteger", {2, 2, convInteger}},
        {"MatMulInteger", {2, 2, matMulInteger}},
    };
}

OperatorTable microsoftOperators()
{
    return {
        {"QuantizeLinear", {2, 1, quantizeLinear}},
        {"DequantizeLinear", {2, 1, dequantizeLinear}},
        {"QLinearAdd", qLinear("Add", 2)},
        {"QLinearMul", qLinear("Mul", 2)},
        {"QLinearSigmoid", qLinear("Sigmoid", 1)},
        {"QLinearLeakyRelu", qLinear("LeakyRelu", 1)},
        {"QLinearAveragePool", qLinearPool("AveragePool")},
        {"QLinearGlobalAveragePool", qLinearPool("GlobalAveragePool")},
        {"QLinearSoftmax", {4, 1, qLinearSoftmax}},
        {"QLinearConcat", {3, Operator::many, qLinearConcat}},
        {"QLinearWhere", {9, 0, qLinearWhere}},
        {"QGemm", {6, 3, qGemm}},
        {"MatMulIntegerToFloat", {4, 3, matMulIntegerToFloat}},
        {"DynamicQuantizeMatMul", {3, 2, dynamicQuantizeMatMul}},
    };
}

} // namespace cv::oclnet::importers::onnx
