#include "import/onnx/onnx.hpp"

#include "base/error.hpp"
#include "import/common/text.hpp"
#include "import/onnx/operators.hpp"

#include <algorithm>
#include <protozero/exception.hpp>
#include <queue>

namespace cv::oclnet::importers {

namespace onnx {
namespace {

using graph::noValue;
using graph::ValueId;

/// A later opset may give an operator another meaning.
constexpr int newestOpset = 29;

int checkedOpset(const ModelProto& model)
{
    if (!model.hasGraph)
        fail("has no graph; is the file cut short?");
    constexpr int firstWithOpsets = 3;
    if (!model.opset && model.irVersion >= firstWithOpsets)
        fail("does not say which ONNX opset it uses; is the file cut short?");
    const int64_t opset = model.opset.value_or(1);
    if (opset < 1 || opset > newestOpset)
        fail("opset ", opset, " is not supported; export with one from 1 to ", newestOpset);
    return static_cast<int>(opset);
}

/// Nodes need not have a name; their first output always has one.
std::string nameOf(const NodeProto& node)
{
    constexpr size_t longest = 256; // each node that this one becomes holds a copy
    return std::string((node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name).substr(0, longest));
}

void refuseUnsupportedOperators(const ModelProto& model)
{
    std::map<std::pair<std::string_view, std::string_view>, const NodeProto*> firstUses;
    for (const NodeProto& node : model.nodes)
        if (!findOperator(node))
            firstUses.emplace(std::pair{node.domain, node.type}, &node);
    std::string list;
    for (const auto& [key, node] : firstUses)
        list += text(list.empty() ? "" : ", ", quote(node->type),
                     isDefaultDomain(node->domain) ? "" : " of domain " + quote(node->domain), " (node ",
                     quote(nameOf(*node)), ")");
    if (!list.empty())
        fail("has operators that are not supported: ", list);
}

/// Each node after those that it reads, and otherwise as in the file. ONNX demands this order, but graph editors do
/// not keep to it.
std::vector<const NodeProto*> inRunningOrder(const std::vector<NodeProto>& nodes)
{
    std::unordered_map<std::string_view, size_t> producers;
    for (size_t i = 0; i < nodes.size(); ++i)
        for (const std::string_view output : nodes[i].outputs)
            if (!output.empty())
                producers.emplace(output, i);

    std::vector<std::vector<size_t>> readers(nodes.size());
    std::vector<size_t> awaited(nodes.size());
    std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
    for (size_t i = 0; i < nodes.size(); ++i)
    {
        for (const std::string_view input : nodes[i].inputs)
            if (const auto producer = producers.find(input); producer != producers.end())
            {
                readers[producer->second].push_back(i);
                ++awaited[i];
            }
        if (awaited[i] == 0)
            ready.push(i);
    }

    std::vector<const NodeProto*> order;
    while (!ready.empty())
    {
        const size_t next = ready.top();
        ready.pop();
        order.push_back(&nodes[next]);
        for (const size_t reader : readers[next])
            if (--awaited[reader] == 0)
                ready.push(reader);
    }
    for (size_t i = 0; i < nodes.size(); ++i)
        if (awaited[i] != 0)
            fail("node ", quote(nameOf(nodes[i])), " depends on a cycle of nodes");
    return order;
}

std::optional<graph::Shape> declaredShape(const ValueInfoProto& input)
{
    if (!input.dims)
        return std::nullopt;
    if (input.dims->size() > graph::maxRank)
        fail("rank ", input.dims->size(), " is over the limit of ", graph::maxRank, " axes");
    graph::Shape shape, least;
    for (const int64_t size : *input.dims)
    {
        // Exporters write an open size as 0 or -1 too.
        shape.push_back(size > 0 ? checkedSize(size) : -1);
        least.push_back(std::abs(shape.back()));
    }
    graph::elementCount(least); // fails over the limit
    return shape;
}

class Importer
{
public:
    Importer(const ModelProto& model, const std::optional<std::filesystem::path>& folder)
        : model_(model), opset_(checkedOpset(model)), tensors_(folder)
    {
        for (const Initializer& initializer : model.initializers)
            if (!initializers_.emplace(initializer.name, &initializer).second)
                fail("has two initializers named ", quote(initializer.name));
    }

    graph::Graph run()
    {
        refuseUnsupportedOperators(model_);
        graph_.format = "ONNX";
        for (const ValueInfoProto& input : model_.inputs)
            if (initializers_.count(input.name) == 0)
                withPlace("input " + quote(input.name), [&] { addInput(input); });
        for (const NodeProto* node : inRunningOrder(model_.nodes))
            withPlace(text("node ", quote(nameOf(*node)), " (", node->type, ")"), [&] { addNode(*node); });
        for (const ValueInfoProto& output : model_.outputs)
            graph_.addOutput(std::string(output.name), valueOf(output.name));
        if (graph_.outputs.empty())
            fail("has no outputs");
        return std::move(graph_);
    }

private:
    void claim(std::string_view name) const
    {
        if (graph_.names.count(std::string(name)) != 0 || initializers_.count(name) != 0)
            fail("the tensor ", quote(name), " is defined twice");
    }

    void addInput(const ValueInfoProto& input)
    {
        if (!input.isTensor)
            fail("is not a tensor; sequences, maps and optionals are not supported");
        claim(input.name);
        graph_.addInput(std::string(input.name), declaredShape(input),
                        input.type == ElementType::Undefined ? graph::DataType::Float : dataTypeOf(input.type));
    }

    /// Initializers are decoded when they are first read, so one that nothing reads costs nothing and may be anything.
    ValueId valueOf(std::string_view name)
    {
        if (const auto found = graph_.names.find(std::string(name)); found != graph_.names.end())
            return found->second;
        const auto found = initializers_.find(name);
        if (found == initializers_.end())
            fail("needs the tensor ", quote(name), ", which nothing defines");
        const Initializer& stored = *found->second;
        graph::Tensor tensor = withPlace("initializer " + quote(name), [&] {
            return stored.sparse ? tensors_.read(parseSparseTensor(stored.message))
                                 : tensors_.read(parseTensor(stored.message));
        });
        return graph_.names[std::string(name)] = graph_.addConstant(std::move(tensor));
    }

    std::vector<ValueId> inputsOf(const NodeProto& proto, const Operator& converter)
    {
        std::vector<ValueId> inputs;
        inputs.reserve(proto.inputs.size());
        for (const std::string_view name : proto.inputs)
            inputs.push_back(name.empty() ? noValue : valueOf(name));
        if (const size_t most = converter.requiredInputs + converter.optionalInputs; inputs.size() > most)
            fail("has ", inputs.size(), " inputs, but takes at most ", most);
        for (size_t index = 0; index < converter.requiredInputs; ++index)
            if (index >= inputs.size() || inputs[index] == noValue)
                fail("input ", index, " is missing");
        return inputs;
    }

    void addNode(const NodeProto& proto)
    {
        const Operator& converter = *findOperator(proto);
        OnnxNode node(graph_, nameOf(proto), proto, opset_, inputsOf(proto, converter), tensors_);
        const Outputs outputs = converter.convert(node);
        node.attributes().refuseUnread();
        if (graph_.nodes.size() > graph::maxNodes)
            fail("takes the model over the limit of ", graph::maxNodes, " nodes");

        for (size_t index = 0; index < proto.outputs.size(); ++index)
        {
            const std::string_view name = proto.outputs[index];
            if (name.empty())
                continue;
            claim(name);
            if (index >= outputs.size())
                fail("output ", index, " is not supported");
            graph_.names[std::string(name)] = outputs[index];
        }
    }

    const ModelProto& model_;
    int opset_;
    TensorReader tensors_;
    graph::Graph graph_;
    std::unordered_map<std::string_view, const Initializer*> initializers_;
};

} // namespace
} // namespace onnx

graph::Graph importOnnx(std::string_view bytes, const std::optional<std::filesystem::path>& folder)
{
    try
    {
        return onnx::Importer(onnx::parseModel(bytes), folder).run();
    }
    catch (const protozero::end_of_buffer_exception&)
    {
        fail("ends in the middle of an ONNX message; is the file cut short?");
    }
    catch (const protozero::exception&)
    {
        fail("is damaged, or is not an ONNX model");
    }
}

} // namespace cv::oclnet::importers
