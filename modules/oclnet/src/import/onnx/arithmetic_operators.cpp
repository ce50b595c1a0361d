// Element-wise operators and reductions.
#include "base/error.hpp"
#include "import/onnx/operators.hpp"

#include <algorithm>
#include <limits>

namespace cv::oclnet::importers::onnx {

using namespace graph;

namespace {

Operator unary(UnaryKind kind, float alpha = 0)
{
    return sameAs(Unary{kind, alpha}, 1);
}

Outputs apply(OnnxNode& node, const Unary& function)
{
    return {node.add(function, {node.input(0)})};
}

Outputs leakyRelu(OnnxNode& node)
{
    return apply(node, {UnaryKind::LeakyRelu, node.attributes().real("alpha", 0.01f)});
}

Outputs elu(OnnxNode& node)
{
    return apply(node, {UnaryKind::Elu, node.attributes().real("alpha", 1), 1});
}

Outputs selu(OnnxNode& node)
{
    const bool rounded = node.opset() < 6;
    return apply(node, {UnaryKind::Elu, node.attributes().real("alpha", rounded ? 1.6732f : 1.67326319f),
                        node.attributes().real("gamma", rounded ? 1.0507f : 1.05070102f)});
}

Outputs hardSigmoid(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    return apply(node, {UnaryKind::HardSigmoid, attributes.real("alpha", 0.2f), attributes.real("beta", 0.5f)});
}

Outputs gelu(OnnxNode& node)
{
    return apply(node, {node.attributes().choice<UnaryKind>(
                           "approximate", {{"none", UnaryKind::Gelu}, {"tanh", UnaryKind::GeluTanh}})});
}

Outputs clip(OnnxNode& node)
{
    if (node.inputs().size() == 1)
        return apply(node, {UnaryKind::Clip, node.attributes().real("min", std::numeric_limits<float>::lowest()),
                            node.attributes().real("max", std::numeric_limits<float>::max())});
    // Fusion makes one step of these where the bounds are constants.
    const ValueId x = node.hasInput(1) ? node.binary(BinaryKind::Max, node.input(0), node.input(1)) : node.input(0);
    return {node.hasInput(2) ? node.binary(BinaryKind::Min, x, node.input(2)) : x};
}

Outputs prelu(OnnxNode& node)
{
    // Before opset 7 a list of slopes is for the channels.
    const ValueId slopes = node.opset() < 7 ? node.alignAt(node.input(1), node.input(0), 1) : node.input(1);
    return {node.binary(BinaryKind::PRelu, node.input(0), slopes)};
}

/// The second input of a binary operator. Before opset 7, attributes said where it lines up with the first.
ValueId secondOperand(OnnxNode& node)
{
    if (node.opset() >= 7)
        return node.input(1);
    const bool aligned = node.attributes().flag("broadcast") && node.attributes().has("axis");
    const int axis = node.attributes().integer("axis", 0);
    return aligned ? node.alignAt(node.input(1), node.input(0), axis) : node.input(1);
}

Operator binary(BinaryKind kind)
{
    return {2, 0, [kind](OnnxNode& node) { return Outputs{node.binary(kind, node.input(0), secondOperand(node))}; }};
}

Operator variadic(BinaryKind kind)
{
    return {1, Operator::many, [kind](OnnxNode& node) {
                ValueId result = node.input(0);
                for (size_t index = 1; index < node.inputs().size(); ++index)
                    result = node.binary(kind, result, node.input(index));
                return Outputs{result};
            }};
}

Outputs mod(OnnxNode& node)
{
    if (node.attributes().flag("fmod"))
        fail("fmod is not supported");
    return {node.modulo(node.input(0), node.input(1))};
}

ValueId isZero(OnnxNode& node, ValueId x)
{
    return node.binary(BinaryKind::Equal, x, node.integer(0));
}

Outputs cast(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    attributes.ignore("saturate"); // both only for 8-bit floats, which are refused
    attributes.ignore("round_mode");
    const ElementType type = node.opset() >= 6
                                 ? static_cast<ElementType>(attributes.integer("to"))
                                 : attributes.choice<ElementType>("to", {{"FLOAT", ElementType::Float},
                                                                         {"DOUBLE", ElementType::Double},
                                                                         {"FLOAT16", ElementType::Float16},
                                                                         {"INT8", ElementType::Int8},
                                                                         {"INT16", ElementType::Int16},
                                                                         {"INT32", ElementType::Int32},
                                                                         {"INT64", ElementType::Int64},
                                                                         {"UINT8", ElementType::Uint8},
                                                                         {"UINT16", ElementType::Uint16},
                                                                         {"UINT32", ElementType::Uint32},
                                                                         {"UINT64", ElementType::Uint64},
                                                                         {"BOOL", ElementType::Bool}});
    if (type == ElementType::Bool)
        return {isZero(node, isZero(node, node.input(0)))};
    return {node.add(Cast{dataTypeOf(type)}, node.inputs())};
}

Operator reduce(ReduceKind kind)
{
    return {1, 1, [kind](OnnxNode& node) {
                Attributes& attributes = node.attributes();
                const Reduce op{kind, attributes.flag("keepdims", true), attributes.flag("noop_with_empty_axes")};
                return Outputs{node.add(op, {node.input(0), node.inputOrList(1, "axes")})};
            }};
}

Operator positionOfBest(bool largest)
{
    return {1, 0, [largest](OnnxNode& node) {
                Attributes& attributes = node.attributes();
                const TopK op{attributes.integer("axis", 0), largest, attributes.flag("select_last_index")};
                const ValueId index = node.addWithOutputs(op, {node.input(0), node.integer(1)}, 2)[1];
                if (attributes.flag("keepdims", true))
                    return Outputs{index};
                return Outputs{node.add(Squeeze{}, {index, node.integers({op.axis})})};
            }};
}

Outputs topK(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    attributes.ignore("sorted"); // unsorted means any order
    const TopK op{attributes.integer("axis", -1), attributes.flag("largest", true)};
    return node.addWithOutputs(op, {node.input(0), node.inputOrList(1, "k")}, 2);
}

Outputs range(OnnxNode& node)
{
    node.attributes().ignore("stash_type"); // floats are always computed in single precision
    return {node.add(Range{}, node.inputs())};
}

Outputs dropout(OnnxNode& node)
{
    for (const char* name : {"ratio", "seed", "is_test"})
        node.attributes().ignore(name);
    const auto isOff = [](const Tensor& setting) {
        return setting && setting.size() == 1 && setting.converted(DataType::Float).floats()[0] == 0;
    };
    if (node.hasInput(2) && !isOff(node.constantInput(2)) && !isOff(node.constantInput(1)))
        fail("may be in training mode; export the model for inference");
    Outputs outputs = apply(node, {});
    if (node.hasOutput(1))
        outputs.push_back(node.add(
            Expand{}, {node.opset() < 10 ? node.scalar(1) : node.integer(1), node.add(ShapeOf{}, {node.input(0)})}));
    return outputs;
}

} // namespace

OperatorTable arithmeticOperators()
{
    return {
        {"Identity", unary(UnaryKind::Identity)},
        {"Dropout", {1, 2, dropout}},
        {"Relu", unary(UnaryKind::Relu)},
        {"LeakyRelu", {1, 0, leakyRelu}},
        {"PRelu", {2, 0, prelu}},
        {"Elu", {1, 0, elu}},
        {"Selu", {1, 0, selu}},
        {"Sigmoid", unary(UnaryKind::Sigmoid)},
        {"HardSigmoid", {1, 0, hardSigmoid}},
        {"HardSwish", unary(UnaryKind::HardSwish)},
        {"Tanh", unary(UnaryKind::Tanh)},
        {"Softplus", unary(UnaryKind::Softplus)},
        {"Mish", unary(UnaryKind::Mish)},
        {"Gelu", {1, 0, gelu}},
        {"Erf", unary(UnaryKind::Erf)},
        {"Clip", {1, 2, clip}},
        {"Neg", unary(UnaryKind::Affine, -1)},
        {"Abs", unary(UnaryKind::Abs)},
        {"Exp", unary(UnaryKind::Exp)},
        {"Log", unary(UnaryKind::Log)},
        {"Sqrt", unary(UnaryKind::Sqrt)},
        {"Reciprocal", unary(UnaryKind::Reciprocal)},
        {"Floor", unary(UnaryKind::Floor)},
        {"Ceil", unary(UnaryKind::Ceil)},
        {"Add", binary(BinaryKind::Add)},
        {"Sub", binary(BinaryKind::Sub)},
        {"Mul", binary(BinaryKind::Mul)},
        {"Div", binary(BinaryKind::Div)},
        {"Pow", binary(BinaryKind::Pow)},
        {"Mod", {2, 0, mod}},
        {"Equal", binary(BinaryKind::Equal)},
        {"Min", variadic(BinaryKind::Min)},
        {"Max", variadic(BinaryKind::Max)},
        {"Sum", variadic(BinaryKind::Add)},
        {"Where", sameAs(Select{}, 3)},
        {"Cast", {1, 0, cast}},
        {"Range", {3, 0, range}},
        {"ReduceSum", reduce(ReduceKind::Sum)},
        {"ReduceMean", reduce(ReduceKind::Mean)},
        {"ReduceMax", reduce(ReduceKind::Max)},
        {"ReduceMin", reduce(ReduceKind::Min)},
        {"ReduceL2", reduce(ReduceKind::L2)},
        {"ArgMax", positionOfBest(true)},
        {"ArgMin", positionOfBest(false)},
        {"TopK", {1, 1, topK}},
    };
}

} // namespace cv::oclnet::importers::onnx
