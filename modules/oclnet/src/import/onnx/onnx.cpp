#include "import/onnx/onnx.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/metadata.hpp"
#include "import/description/description.hpp"
#include "import/onnx/operators.hpp"
#include "import/onnx/structure.hpp"

#include <algorithm>
#include <protozero/exception.hpp>

namespace cv::oclnet::importers {

namespace onnx {
namespace {

using graph::noValue;
using graph::ValueId;

/// A later opset may give an operator another meaning.
constexpr int newestOpset = 29;

int checkedOpset(int64_t opset)
{
    if (opset < 1 || opset > newestOpset)
        fail("opset ", opset, " is not supported; export with one from 1 to ", newestOpset);
    return static_cast<int>(opset);
}

int checkedOpset(const ModelProto& model)
{
    if (!model.hasGraph)
        fail("has no graph; is the file cut short?");
    constexpr int firstWithOpsets = 3;
    if (!model.opset && model.irVersion >= firstWithOpsets)
        fail("does not say which ONNX opset it uses; is the file cut short?");
    return checkedOpset(model.opset.value_or(1));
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

graph::ByteKind byteKindOf(ElementType type)
{
    using graph::ByteKind;
    return type == ElementType::Uint8  ? ByteKind::Unsigned
           : type == ElementType::Int8 ? ByteKind::Signed
           : type == ElementType::Bool ? ByteKind::Boolean
                                       : ByteKind::None;
}

/// The names of the main graph, of a branch, or of one call of a function.
struct Scope
{
    int opset = 1, depth = 0;
    Scope* outer = nullptr; ///< for a branch: whose tensors it sees
    /// In a function: the attributes of the call, and the name of the calling node.
    const std::map<std::string_view, AttributeProto>* arguments = nullptr;
    std::string caller;
    std::unordered_map<std::string_view, ValueId> tensors;
    std::unordered_map<std::string_view, const Initializer*> initializers;

    void define(std::string_view name, ValueId value)
    {
        if (initializers.count(name) != 0 || !tensors.emplace(name, value).second)
            fail("the tensor ", quote(name), " is defined twice");
    }
};

/// Writes branches and the bodies of functions into the one graph.
class Importer
{
public:
    Importer(std::string_view bytes, const std::optional<std::filesystem::path>& folder)
        : model_(parseModel(bytes)), functions_(model_.functions), workshop_{{}, TensorReader(folder)},
          inlinedBytesLeft_((int64_t{1} << 26) + 8 * static_cast<int64_t>(bytes.size()))
    {
    }

    graph::Graph run()
    {
        Scope scope{checkedOpset(model_)};
        refuseUnsupportedOperators(model_.graph, functions_);
        graph::Graph& graph = workshop_.graph;
        graph.format = "ONNX";
        enterInitializers(scope, model_.graph);
        for (const ValueInfoProto& input : model_.graph.inputs)
            if (scope.initializers.count(input.name) == 0)
                withPlace("input " + quote(input.name), [&] { addInput(scope, input); });
        const Outputs outputs = addBody(scope, model_.graph);
        for (size_t index = 0; index < outputs.size(); ++index)
        {
            graph.addOutput(std::string(model_.graph.outputs[index].name), outputs[index]);
            graph.outputs.back().bytes = byteKindOf(workshop_.types[outputs[index]]);
        }
        if (graph.outputs.empty())
            fail("has no outputs");
        for (const auto& [name, value] : scope.tensors)
            if (!wasConsumed(scope, name, value))
                graph.names[std::string(name)] = value;
        if (model_.producer == "pytorch")
            graph.metadata[graph::metadata::fromPyTorch] = 1;
        describeFromUltralytics(graph, {model_.properties.begin(), model_.properties.end()});
        return std::move(graph);
    }

private:
    static void enterInitializers(Scope& scope, const GraphProto& graph)
    {
        for (const Initializer& initializer : graph.initializers)
            if (!scope.initializers.emplace(initializer.name, &initializer).second)
                fail("has two initializers named ", quote(initializer.name));
    }

    void addInput(Scope& scope, const ValueInfoProto& input)
    {
        if (!input.isTensor)
            fail("is not a tensor; sequences, maps and optionals are not supported");
        const ElementType type = input.type == ElementType::Undefined ? ElementType::Float : input.type;
        const ValueId value = workshop_.graph.addInput(std::string(input.name), declaredShape(input), dataTypeOf(type));
        workshop_.graph.inputs.back().bytes = byteKindOf(type);
        workshop_.types[value] = type;
        scope.define(input.name, value);
    }

    Outputs addBody(Scope& scope, const GraphProto& body)
    {
        checkDepth(scope.depth);
        for (const NodeProto* node : inRunningOrder(body.nodes))
            withPlace(text("node ", quote(nameOf(*node)), " (", node->type, ")"), [&] { addNode(scope, *node); });
        Outputs outputs;
        for (const ValueInfoProto& output : body.outputs)
            if (outputs.emplace_back(valueOf(scope, output.name)) == noValue)
                fail("the output ", quote(output.name), " is an input that was left out");
        return outputs;
    }

    bool wasConsumed(const Scope& scope, std::string_view name, ValueId value) const
    {
        return scope.initializers.count(name) != 0 && !workshop_.graph.values[value].constant;
    }

    /// Initializers are decoded when they are first read, so one that nothing reads costs nothing and may be anything.
    ValueId valueOf(Scope& scope, std::string_view name)
    {
        const auto known = scope.tensors.find(name);
        const bool isNew = known == scope.tensors.end();
        if (!isNew && !wasConsumed(scope, name, known->second))
            return known->second;
        const auto found = scope.initializers.find(name);
        if (found == scope.initializers.end() && scope.outer)
            return valueOf(*scope.outer, name);
        if (found == scope.initializers.end())
            fail("needs the tensor ", quote(name), ", which nothing defines");
        const ValueId value = withPlace("initializer " + quote(name), [&] { return decode(*found->second); });
        if (isNew)
            workshop_.unshared.insert(value);
        return scope.tensors[name] = value;
    }

    ValueId decode(const Initializer& stored)
    {
        const auto add = [&](ElementType type, auto& proto) {
            const ValueId value = workshop_.graph.addConstant(workshop_.tensors.read(std::move(proto)));
            workshop_.types[value] = type;
            return value;
        };
        if (stored.sparse)
        {
            SparseTensorProto proto = parseSparseTensor(stored.message);
            return add(proto.values.type, proto);
        }
        TensorProto proto = parseTensor(stored.message);
        return add(proto.type, proto);
    }

    /// A few functions that call each other could otherwise stand for any amount of work.
    void payForInlining(const Scope& scope, size_t bytes)
    {
        if (scope.arguments && (inlinedBytesLeft_ -= static_cast<int64_t>(bytes)) < 0)
            fail("the model's functions, written out at each call, are over the limit on their size");
    }

    /// With each reference replaced by what the call gives, or left out.
    std::vector<AttributeProto> attributesOf(const Scope& scope, const NodeProto& node)
    {
        std::vector<AttributeProto> attributes;
        for (const std::string_view message : node.attributes)
        {
            AttributeProto own = parseAttribute(message);
            payForInlining(scope, own.bytes);
            if (own.reference.empty())
                attributes.push_back(std::move(own));
            else if (!scope.arguments)
                fail("attribute ", quote(own.name), " refers to another, but is not in a function");
            else if (const auto given = scope.arguments->find(own.reference); given != scope.arguments->end())
            {
                if (given->second.graph)
                    fail("a graph as the attribute of a function is not supported");
                payForInlining(scope, given->second.bytes);
                attributes.emplace_back(given->second).name = own.name;
            }
        }
        return attributes;
    }

    Outputs call(const Scope& scope, const std::string& name, const FunctionProto& function,
                 const std::vector<ValueId>& inputs, const std::vector<AttributeProto>& attributes)
    {
        const GraphProto& body = function.body;
        if (inputs.size() > body.inputs.size())
            fail("has ", inputs.size(), " inputs, but takes at most ", body.inputs.size());
        std::map<std::string_view, AttributeProto> arguments;
        Scope inner{checkedOpset(function.opset.value_or(scope.opset)), scope.depth + 1, nullptr, &arguments,
                    name + "/"};
        payForInlining(inner, bytesOfAName * (body.inputs.size() + body.outputs.size()));
        for (const AttributeProto& attribute : attributes)
            arguments.emplace(attribute.name, attribute);
        for (const std::string_view message : function.defaults)
        {
            payForInlining(inner, bytesOfAName + message.size());
            const AttributeProto fallback = parseAttribute(message);
            arguments.emplace(fallback.name, fallback);
        }
        for (size_t index = 0; index < body.inputs.size(); ++index)
            inner.define(body.inputs[index].name, index < inputs.size() ? inputs[index] : noValue);
        return addBody(inner, body);
    }

    Outputs branch(Scope& scope, OnnxNode& node)
    {
        if (node.inputs().size() != 1 || !node.hasInput(0))
            fail("needs one input, the condition");
        const auto resultsOf = [&](std::string_view attribute) {
            const GraphProto body = node.attributes().subgraph(attribute);
            if (!body.inputs.empty() || body.outputs.size() != node.outputCount())
                fail(quote(attribute), " must have no inputs, and as many outputs as the node");
            Scope inner{scope.opset, scope.depth + 1, &scope, scope.arguments, scope.caller};
            enterInitializers(inner, body);
            return addBody(inner, body);
        };
        const Outputs ifTrue = resultsOf("then_branch"), ifFalse = resultsOf("else_branch");
        Outputs outputs;
        for (size_t index = 0; index < ifTrue.size(); ++index)
            outputs.push_back(node.typed(node.add(graph::Choose{}, {node.input(0), ifTrue[index], ifFalse[index]}),
                                         workshop_.types[ifTrue[index]]));
        return outputs;
    }

    Outputs convert(const Operator& converter, OnnxNode& node)
    {
        if (const size_t most = converter.requiredInputs + converter.optionalInputs; node.inputs().size() > most)
            fail("has ", node.inputs().size(), " inputs, but takes at most ", most);
        for (size_t index = 0; index < converter.requiredInputs; ++index)
            if (!node.hasInput(index))
                fail("input ", index, " is missing");
        const ElementType type = node.inputType(0);
        Outputs outputs = converter.convert(node);
        for (const ValueId output : outputs)
            workshop_.types.emplace(output, type);
        return outputs;
    }

    void addNode(Scope& scope, const NodeProto& proto)
    {
        payForInlining(scope, bytesOfAName * (1 + proto.inputs.size() + proto.outputs.size()));
        workshop_.unshared.clear();
        std::vector<ValueId> inputs;
        inputs.reserve(proto.inputs.size());
        for (const std::string_view name : proto.inputs)
            inputs.push_back(name.empty() ? noValue : valueOf(scope, name));

        constexpr size_t longestName = 256; // each node that this one becomes holds a copy
        const std::string name = (scope.caller + nameOf(proto)).substr(0, longestName);
        Outputs outputs;
        if (const FunctionProto* function = functions_.calledBy(proto))
            outputs = call(scope, name, *function, inputs, attributesOf(scope, proto));
        else
        {
            OnnxNode node(workshop_, name, proto, scope.opset, inputs, attributesOf(scope, proto));
            outputs = isIf(proto) ? branch(scope, node) : convert(*findOperator(proto), node);
            node.attributes().refuseUnread();
        }

        for (size_t index = 0; index < proto.outputs.size(); ++index)
        {
            if (proto.outputs[index].empty())
                continue;
            if (index >= outputs.size())
                fail("output ", index, " is not supported");
            scope.define(proto.outputs[index], outputs[index]);
        }
    }

    /// What a node or the name of a tensor counts as when a function is written out.
    static constexpr size_t bytesOfAName = 32;

    const ModelProto model_;
    Functions functions_;
    Workshop workshop_;
    int64_t inlinedBytesLeft_;
};

} // namespace
} // namespace onnx

graph::Graph importOnnx(std::string_view bytes, const std::optional<std::filesystem::path>& folder)
{
    try
    {
        graph::Graph graph = onnx::Importer(bytes, folder).run();
        if (folder)
            describeFromFolder(graph, *folder);
        return graph;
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
