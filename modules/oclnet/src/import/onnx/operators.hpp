// How each ONNX operator becomes nodes of a graph.
#pragma once

#include "import/common/node_writer.hpp"
#include "import/onnx/attributes.hpp"

#include <functional>

namespace cv::oclnet::importers::onnx {

/// A value for each output of an operator, or for the first few.
using Outputs = std::vector<graph::ValueId>;

/// The graph that is being written, with what the converters of all nodes share.
struct Workshop
{
    graph::Graph graph;
    TensorReader tensors;
    std::unordered_map<graph::ValueId, ElementType> types; ///< as ONNX has them
    /// Initializers that the present node is the first to read. One that it takes out is dropped from the graph.
    std::set<graph::ValueId> unshared;
};

/// The node that is being converted, and the way to write what it becomes.
class OnnxNode : public NodeWriter
{
public:
    OnnxNode(Workshop& workshop, const std::string& name, const NodeProto& proto, int opset,
             std::vector<graph::ValueId> inputs, std::vector<AttributeProto> attributes);

    int opset() const { return opset_; }
    Attributes& attributes() { return attributes_; }

    const std::vector<graph::ValueId>& inputs() const { return inputs_; }
    /// noValue for one that was left out.
    graph::ValueId input(size_t index) const { return index < inputs_.size() ? inputs_[index] : graph::noValue; }
    bool hasInput(size_t index) const { return input(index) != graph::noValue; }
    /// No tensor unless the input is an initializer or a Constant.
    graph::Tensor constantInput(size_t index) const;
    /// Whether the input is an initializer that nothing has read so far. If so, it leaves the graph, and no node may
    /// read it.
    bool consumeInput(size_t index);
    /// For an operator that wraps another's converter.
    void replaceInputs(std::vector<graph::ValueId> inputs) { inputs_ = std::move(inputs); }
    /// A list of integers that older opsets give as an attribute, and newer ones as an input.
    graph::ValueId inputOrList(size_t index, std::string_view attribute);

    size_t outputCount() const { return proto_.outputs.size(); }
    bool hasOutput(size_t index) const { return index < outputCount() && !proto_.outputs[index].empty(); }

    /// Undefined for an input that was left out.
    ElementType inputType(size_t index) const;
    /// States the type of an output. Without this, it is that of the first input.
    graph::ValueId typed(graph::ValueId value, ElementType type);
    /// x as that type. Narrow integers wrap around.
    graph::ValueId cast(graph::ValueId x, ElementType type);
    /// A result in the first input's type, which may have left that type's range.
    graph::ValueId wrapped(graph::ValueId x);

    /// Adds a node that has several outputs.
    Outputs addWithOutputs(graph::Op op, std::vector<graph::ValueId> operands, size_t count);
    graph::ValueId scalar(float value) { return constant(graph::Tensor::ofFloats({}, {value})); }
    graph::ValueId integer(int64_t value) { return constant(graph::Tensor::ofInts({}, {value})); }
    /// The size of one axis of x, as a list of one.
    graph::ValueId sizeOf(graph::ValueId x, int axis);
    /// 0, 1, ... count - 1
    graph::ValueId upTo(graph::ValueId count);
    /// The number of axes of x from `first` on, as a list of one.
    graph::ValueId rankOf(graph::ValueId x, int first = 0);
    /// `operand` with axes of size 1 appended, so that it broadcasts against x from `axis` on.
    graph::ValueId alignAt(graph::ValueId operand, graph::ValueId x, int axis);

private:
    Workshop& workshop_;
    const NodeProto& proto_;
    int opset_;
    std::vector<graph::ValueId> inputs_;
    Attributes attributes_;
};

struct Operator
{
    /// For an operator that takes any number of inputs.
    static constexpr size_t many = graph::maxNodes;

    size_t requiredInputs, optionalInputs;
    std::function<Outputs(OnnxNode&)> convert;
};

using OperatorTable = std::map<std::string_view, Operator>;

OperatorTable layerOperators();
OperatorTable arithmeticOperators();
OperatorTable layoutOperators();
OperatorTable reductionOperators();
OperatorTable indexingOperators();
OperatorTable sequenceOperators();
OperatorTable quantizedOperators();
/// Of the domain com.microsoft.
OperatorTable microsoftOperators();

/// Null if it is not supported.
const Operator* findOperator(const NodeProto& node);
/// One of the default domain that is supported.
const Operator& standardOperator(std::string_view type);

/// An operator without attributes that is one node, with the same inputs.
Operator sameAs(graph::Op op, size_t inputs);

} // namespace cv::oclnet::importers::onnx
