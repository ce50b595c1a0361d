#include "import/onnx/operators.hpp"

#include "base/error.hpp"
#include "import/common/text.hpp"

namespace cv::oclnet::importers::onnx {

using namespace graph;

OnnxNode::OnnxNode(Graph& graph, const std::string& name, const NodeProto& proto, int opset,
                   std::vector<ValueId> inputs, TensorReader& tensors)
    : NodeWriter(graph, name, std::string(proto.type)), graph_(graph), proto_(proto), opset_(opset),
      inputs_(std::move(inputs)), attributes_(proto.attributes, tensors)
{
    attributes_.ignore("consumed_inputs"); // opset 1's hint on which inputs may be overwritten
}

Tensor OnnxNode::constantInput(size_t index) const
{
    return hasInput(index) ? graph_.values[input(index)].constant : Tensor();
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
        outputs.push_back(graph_.addValue());
    graph_.nodes.back().outputs = outputs;
    return outputs;
}

ValueId OnnxNode::modulo(ValueId a, ValueId b)
{
    // Integers divide toward zero, which leaves a rest that is short of one b where the signs differ.
    const ValueId quotient = unary(binary(BinaryKind::Div, a, b), UnaryKind::Truncate);
    const ValueId rest = binary(BinaryKind::Sub, a, binary(BinaryKind::Mul, quotient, b));
    const ValueId signsDiffer = binary(BinaryKind::Min, binary(BinaryKind::Mul, rest, b), integer(0));
    return binary(BinaryKind::Add, rest, binary(BinaryKind::KeepIf, b, signsDiffer));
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
    static const OperatorTable table = [] {
        OperatorTable all = layerOperators();
        all.merge(arithmeticOperators());
        all.merge(layoutOperators());
        return all;
    }();
    const auto found = table.find(node.type);
    return found != table.end() && isDefaultDomain(node.domain) ? &found->second : nullptr;
}

Operator sameAs(Op op, size_t inputs)
{
    return {inputs, 0, [op = std::move(op)](OnnxNode& node) { return Outputs{node.add(op, node.inputs())}; }};
}

} // namespace cv::oclnet::importers::onnx
