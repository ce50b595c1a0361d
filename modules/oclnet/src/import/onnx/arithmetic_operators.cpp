// Element-wise operators.
#include "base/error.hpp"
#include "import/onnx/operators.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <limits>
#include <optional>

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

/// For a function that may take an integer out of its type's range.
Operator wrappingUnary(UnaryKind kind, float alpha = 0)
{
    return {1, 0, [=](OnnxNode& node) { return Outputs{node.wrapped(node.unary(node.input(0), kind, alpha))}; }};
}

Outputs celu(OnnxNode& node)
{
    return apply(node, {UnaryKind::Celu, node.attributes().real("alpha", 1)});
}

Outputs swish(OnnxNode& node)
{
    const float alpha = node.attributes().real("alpha", 1);
    if (alpha == 1)
        return apply(node, {UnaryKind::Swish});
    return {
        node.binary(BinaryKind::Mul, node.input(0), node.unary(node.affine(node.input(0), alpha), UnaryKind::Sigmoid))};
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
    return {2, 0, [kind](OnnxNode& node) {
                return Outputs{node.wrapped(node.binary(kind, node.input(0), secondOperand(node)))};
            }};
}

/// For a function whose result is true or false.
Operator predicate(BinaryKind kind, bool swapped = false)
{
    return {2, 0, [=](OnnxNode& node) {
                const ValueId a = node.input(0), b = secondOperand(node);
                return Outputs{node.typed(node.binary(kind, swapped ? b : a, swapped ? a : b), ElementType::Bool)};
            }};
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

Outputs mean(OnnxNode& node)
{
    const ValueId sum = standardOperator("Sum").convert(node)[0];
    return {node.binary(BinaryKind::Div, sum, node.scalar(static_cast<float>(node.inputs().size())))};
}

Outputs mod(OnnxNode& node)
{
    return {node.binary(node.attributes().flag("fmod") ? BinaryKind::Remainder : BinaryKind::Modulo, node.input(0),
                        node.input(1))};
}

ValueId isZero(OnnxNode& node, ValueId x)
{
    return node.typed(node.binary(BinaryKind::Equal, x, node.integer(0)), ElementType::Bool);
}

Outputs isNan(OnnxNode& node)
{
    return {isZero(node, node.binary(BinaryKind::Equal, node.input(0), node.input(0)))};
}

Outputs isInfinite(OnnxNode& node)
{
    const auto equals = [&](std::string_view attribute, float infinity) {
        const float wanted =
            node.attributes().flag(attribute, true) ? infinity : std::numeric_limits<float>::quiet_NaN();
        return node.binary(BinaryKind::Equal, node.input(0), node.scalar(wanted));
    };
    const ValueId positive = equals("detect_positive", std::numeric_limits<float>::infinity());
    const ValueId negative = equals("detect_negative", -std::numeric_limits<float>::infinity());
    return {node.typed(node.binary(BinaryKind::Or, positive, negative), ElementType::Bool)};
}

Outputs where(OnnxNode& node)
{
    return {node.typed(node.add(Select{}, node.inputs()), node.inputType(1))};
}

Outputs castAs(OnnxNode& node, ElementType type)
{
    node.attributes().ignore("saturate"); // both only for 8-bit floats, which are refused
    node.attributes().ignore("round_mode");
    return {node.cast(node.input(0), type)};
}

Outputs cast(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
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
    return castAs(node, type);
}

/// The double that a constant had before it became a float, if it was written with up to seven digits.
std::optional<double> asWritten(const Tensor& constant)
{
    if (!constant || constant.size() != 1 || constant.type() != DataType::Float)
        return std::nullopt;
    std::istringstream digits(text(std::setprecision(7), constant.floats()[0]));
    digits.imbue(std::locale::classic());
    double value = 0;
    digits >> value;
    return static_cast<float>(value) == constant.floats()[0] ? value : constant.floats()[0];
}

Outputs range(OnnxNode& node)
{
    node.attributes().ignore("stash_type"); // floats are always computed in single precision
    const auto start = asWritten(node.constantInput(0)), limit = asWritten(node.constantInput(1)),
               step = asWritten(node.constantInput(2));
    if (node.inputType(0) != ElementType::Double || !start || !limit || !step)
        return {node.add(Range{}, node.inputs())};
    // From 0 to 0.3 there are three steps of 0.1 in doubles, and four in floats. Half a step short, both agree.
    const double count = std::ceil((*limit - *start) / *step);
    const ValueId end = node.scalar(static_cast<float>(*start + (count - 0.5) * *step));
    return {node.add(Range{}, {node.input(0), end, node.input(2)})};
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
    {
        const ValueId ones = node.add(Expand{}, {node.integer(1), node.add(ShapeOf{}, {node.input(0)})});
        outputs.push_back(node.cast(ones, node.opset() < 10 ? ElementType::Float : ElementType::Bool));
    }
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
        {"Neg", wrappingUnary(UnaryKind::Affine, -1)},
        {"Abs", wrappingUnary(UnaryKind::Abs)},
        {"Exp", unary(UnaryKind::Exp)},
        {"Log", unary(UnaryKind::Log)},
        {"Sqrt", unary(UnaryKind::Sqrt)},
        {"Reciprocal", unary(UnaryKind::Reciprocal)},
        {"Floor", unary(UnaryKind::Floor)},
        {"Ceil", unary(UnaryKind::Ceil)},
        {"Round", unary(UnaryKind::Round)},
        {"Sign", unary(UnaryKind::Sign)},
        {"Softsign", unary(UnaryKind::Softsign)},
        {"Sin", unary(UnaryKind::Sin)},
        {"Cos", unary(UnaryKind::Cos)},
        {"Tan", unary(UnaryKind::Tan)},
        {"Asin", unary(UnaryKind::Asin)},
        {"Acos", unary(UnaryKind::Acos)},
        {"Atan", unary(UnaryKind::Atan)},
        {"Celu", {1, 0, celu}},
        {"Swish", {1, 0, swish}},
        {"IsNaN", {1, 0, isNan}},
        {"IsInf", {1, 0, isInfinite}},
        {"Not", {1, 0, [](OnnxNode& node) { return Outputs{isZero(node, node.input(0))}; }}},
        {"Add", binary(BinaryKind::Add)},
        {"Sub", binary(BinaryKind::Sub)},
        {"Mul", binary(BinaryKind::Mul)},
        {"Div", binary(BinaryKind::Div)},
        {"Pow", binary(BinaryKind::Pow)},
        {"Mod", {2, 0, mod}},
        {"Equal", predicate(BinaryKind::Equal)},
        {"Less", predicate(BinaryKind::Less)},
        {"LessOrEqual", predicate(BinaryKind::LessOrEqual)},
        {"And", predicate(BinaryKind::And)},
        {"Or", predicate(BinaryKind::Or)},
        {"Xor", predicate(BinaryKind::Xor)},
        {"Greater", predicate(BinaryKind::Less, true)},
        {"GreaterOrEqual", predicate(BinaryKind::LessOrEqual, true)},
        {"Min", variadic(BinaryKind::Min)},
        {"Max", variadic(BinaryKind::Max)},
        {"Sum", variadic(BinaryKind::Add)},
        {"Mean", {1, Operator::many, mean}},
        {"Where", {3, 0, where}},
        {"CastLike", {2, 0, [](OnnxNode& node) { return castAs(node, node.inputType(1)); }}},
        {"Cast", {1, 0, cast}},
        {"Range", {3, 0, range}},
    };
}

} // namespace cv::oclnet::importers::onnx
