#include "import/onnx/operators.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <algorithm>

namespace cv::oclnet::importers::onnx {

using namespace graph;

namespace {

const OperatorTable& standardOperators()
{
    static const OperatorTable table = [] {
        OperatorTable all;
        for (const auto part : {layerOperators, arithmeticOperators, layoutOperators, reductionOperators,
                                indexingOperators, sequenceOperators, quantizedOperators})
            all.merge(part());
        return all;
    }();
    return table;
}

Cast castTo(ElementType type)
{
    switch (type)
    {
    case ElementType::Int8: return {DataType::Int, 8};
    case ElementType::Int16: return {DataType::Int, 16};
    case ElementType::Int32: return {DataType::Int, 32};
    case ElementType::Uint8: return {DataType::Int, 8, false};
    case ElementType::Uint16: return {DataType::Int, 16, false};
    case ElementType::Uint32: return {DataType::Int, 32, false};
    default: return {dataTypeOf(type)};
    }
}

} // namespace

OnnxNode::OnnxNode(Workshop& workshop, const std::string& name, const NodeProto& proto, int opset,
                   std::vector<ValueId> inputs, std::vector<AttributeProto> attributes)
    : NodeWriter(workshop.graph, name, std::string(proto.type)), workshop_(workshop), proto_(proto), opset_(opset),
      inputs_(std::move(inputs)), attributes_(std::move(attributes), workshop.tensors)
{
    attributes_.ignore("consumed_inputs"); // opset 1's hint on which inputs may be overwritten
}

Tensor OnnxNode::constantInput(size_t index) const
{
    return hasInput(index) ? workshop_.graph.values[input(index)].constant : Tensor();
}

bool OnnxNode::consumeInput(size_t index)
{
    if (std::count(inputs_.begin(), inputs_.end(), input(index)) != 1 || workshop_.unshared.erase(input(index)) == 0)
        return false;
    workshop_.graph.values[input(index)].constant = {};
    return true;
}

ElementType OnnxNode::inputType(size_t index) const
{
    const auto found = workshop_.types.find(input(index));
    return found == workshop_.types.end() ? ElementType::Undefined : found->second;
}

ValueId OnnxNode::typed(ValueId value, ElementType type)
{
    workshop_.types[value] = type;
    return value;
}

ValueId OnnxNode::cast(ValueId x, ElementType type)
{
    return typed(type == ElementType::Bool ? binary(BinaryKind::Or, x, integer(0)) : add(castTo(type), {x}), type);
}

ValueId OnnxNode::wrapped(ValueId x)
{
    const ElementType type = inputType(0);
    return type != ElementType::Undefined && castTo(type).bits != 0 ? cast(x, type) : x;
}

ValueId OnnxNode::inputOrList(size_t index, std::string_view attribute)
{
    if (!attributes_.has(attribute))
        return input(index);
    if (hasInput(index))
        fail("has ", quote(attribute), " both as an attribute and as an input");
    return integers(attributes_.wideIntegers(attribute));
}

Outputs OnnxNode::addWithOutputs(Op op, std::vector<ValueId> operands, size_t count)
{
    Outputs outputs = {add(std::move(op), std::move(operands))};
    while (outputs.size() < count)
        outputs.push_back(workshop_.graph.addValue());
    workshop_.graph.nodes.back().outputs = outputs;
    return outputs;
}

ValueId OnnxNode::sizeOf(ValueId x, int axis)
{
    return add(ShapeOf{axis, axis == -1 ? maxRank : axis + 1}, {x});
}

ValueId OnnxNode::upTo(ValueId count)
{
    return add(Range{}, {integer(0), count, integer(1)});
}

ValueId OnnxNode::rankOf(ValueId x, int first)
{
    return add(ShapeOf{}, {add(ShapeOf{first}, {x})});
}

ValueId OnnxNode::alignAt(ValueId operand, ValueId x, int axis)
{
    const ValueId missing = unary(binary(BinaryKind::Sub, rankOf(x, axis), rankOf(operand)), UnaryKind::Relu);
    const ValueId ones = add(Expand{}, {integer(1), missing});
    return add(Reshape{}, {operand, add(Concat{0}, {add(ShapeOf{}, {operand}), ones})});
}

const Operator* findOperator(const NodeProto& node)
{
    static const OperatorTable microsoft = microsoftOperators();
    if (!isDefaultDomain(node.domain) && node.domain != "com.microsoft")
        return nullptr;
    const OperatorTable& table = isDefaultDomain(node.domain) ? standardOperators() : microsoft;
    const auto found = table.find(node.type);
    return found == table.end() ? nullptr : &found->second;
}

const Operator& standardOperator(std::string_view type)
{
    return standardOperators().at(type);
}

Operator sameAs(Op op, size_t inputs)
{
    return {inputs, 0, [op = std::move(op)](OnnxNode& node) { return Outputs{node.add(op, node.inputs())}; }};
}

} // namespace cv::oclnet::importers::onnx
