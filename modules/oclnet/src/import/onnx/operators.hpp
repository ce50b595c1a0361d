// How each ONNX operator becomes nodes of a graph.
#pragma once

#include "import/common/node_writer.hpp"
#include "import/onnx/attributes.hpp"

#include <functional>

namespace cv::oclnet::importers::onnx {

/// A value for each output of an operator, or for the first few.
using Outputs = std::vector<graph::ValueId>;

/// The node that is being converted, and the way to write what it becomes.
class OnnxNode : public NodeWriter
{
public:
    OnnxNode(graph::Graph& graph, const std::string& name, const NodeProto& proto, int opset,
             std::vector<graph::ValueId> inputs, TensorReader& tensors);

    int opset() const { return opset_; }
    Attributes& attributes() { return attributes_; }

    const std::vector<graph::ValueId>& inputs() const { return inputs_; }
    /// noValue for one that was left out.
    graph::ValueId input(size_t index) const { return index < inputs_.size() ? inputs_[index] : graph::noValue; }
    bool hasInput(size_t index) const { return input(index) != graph::noValue; }
    /// No tensor unless the input is an initializer or a Constant.
    graph::Tensor constantInput(size_t index) const;
    /// A list of integers that older opsets give as an attribute, and newer ones as an input.
    graph::ValueId inputOrList(size_t index, std::string_view attribute);

    size_t outputCount() const { return proto_.outputs.size(); }
    bool hasOutput(size_t index) const { return index < outputCount() && !proto_.outputs[index].empty(); }

    /// Adds a node that has several outputs.
    Outputs addWithOutputs(graph::Op op, std::vector<graph::ValueId> operands, size_t count);
    graph::ValueId scalar(float value) { return constant(graph::Tensor::ofFloats({}, {value})); }
    graph::ValueId integer(int64_t value) { return constant(graph::Tensor::ofInts({}, {value})); }
    /// a - floor(a / b) * b
    graph::ValueId modulo(graph::ValueId a, graph::ValueId b);
    /// The number of axes of x from `first` on, as a list of one.
    graph::ValueId rankOf(graph::ValueId x, int first = 0);
    /// `operand` with axes of size 1 appended, so that it broadcasts against x from `axis` on.
    graph::ValueId alignAt(graph::ValueId operand, graph::ValueId x, int axis);

private:
    graph::Graph& graph_;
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

/// Null if it is not supported.
const Operator* findOperator(const NodeProto& node);

/// An operator without attributes that is one node, with the same inputs.
Operator sameAs(graph::Op op, size_t inputs);

} // namespace cv::oclnet::importers::onnx
