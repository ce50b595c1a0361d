#include "graph/graph.hpp"

#include "base/error.hpp"

namespace cv::oclnet::graph {

ValueId Graph::addValue()
{
    return addConstant({});
}

ValueId Graph::addConstant(Tensor tensor)
{
    values.push_back({std::move(tensor)});
    return static_cast<ValueId>(values.size()) - 1;
}

ValueId Graph::addInput(const std::string& name, std::optional<Shape> shape, DataType type)
{
    const ValueId value = addValue();
    inputs.push_back({name, value, std::move(shape), type});
    names[name] = value;
    return value;
}

ValueId Graph::addNode(std::string name, std::string kind, Op op, std::vector<ValueId> operands)
{
    const ValueId value = addValue();
    nodes.push_back({std::move(name), std::move(kind), std::move(op), std::move(operands), {value}});
    return value;
}

void Graph::addOutput(const std::string& name, ValueId value)
{
    outputs.push_back({name, value});
    names[name] = value;
}

std::string describe(const Node& node)
{
    return text("node \"", node.name, "\" (", node.kind, ")");
}

} // namespace cv::oclnet::graph
