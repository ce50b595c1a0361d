#include "graph/lowering.hpp"

#include "base/error.hpp"
#include "graph/inputs.hpp"
#include "graph/picture_input.hpp"
#include "graph/traversal.hpp"
#include "graph/unrounded.hpp"

#include <opencv2/core.hpp>

#include <algorithm>
#include <cstring>

namespace cv::oclnet::graph {

namespace {

/// Checks that every value is defined once, before it is read.
void checkStructure(const Graph& graph)
{
    if (graph.nodes.size() > maxNodes)
        fail("has ", graph.nodes.size(), " nodes, which is over the limit of ", maxNodes);
    std::vector<bool> defined;
    defined.reserve(graph.values.size());
    for (const Value& value : graph.values)
        defined.push_back(static_cast<bool>(value.constant));
    const auto exists = [&](ValueId value) { return value >= 0 && static_cast<size_t>(value) < defined.size(); };
    const auto isDefined = [&](ValueId value) { return exists(value) && defined[value]; };
    const auto define = [&](ValueId value) { return exists(value) && !defined[value] && (defined[value] = true); };

    for (const Input& input : graph.inputs)
        if (!define(input.value))
            fail("input \"", input.name, "\" is not a tensor of its own");
    for (const Node& node : graph.nodes)
    {
        for (const ValueId input : node.inputs)
            if (input != noValue && !isDefined(input))
                fail(describe(node), ": reads a tensor that nothing before it computes");
        for (const ValueId output : node.outputs)
            if (output != noValue && !define(output))
                fail(describe(node), ": writes to something that is not a tensor of its own");
    }
    for (const Output& output : graph.outputs)
        if (!isDefined(output.value))
            fail("nothing computes the output \"", output.name, "\"");
    for (const auto& [name, value] : graph.names)
        if (!isDefined(value))
            fail("nothing computes the tensor \"", name, "\"");
}

std::vector<Output> findOutputs(const Graph& graph, const std::vector<std::string>& names)
{
    if (names.empty() && graph.outputs.empty())
        fail("has no outputs");
    if (names.empty())
        return graph.outputs;
    std::vector<Output> outputs;
    for (const std::string& name : names)
    {
        const auto found = graph.names.find(name);
        if (found == graph.names.end())
            fail("has no tensor named \"", name, "\"");
        const auto own = std::find_if(graph.outputs.begin(), graph.outputs.end(),
                                      [&](const Output& output) { return output.name == name; });
        outputs.push_back({name, found->second, own == graph.outputs.end() ? ByteKind::None : own->bytes});
    }
    return outputs;
}

std::vector<const Node*> nodesNeededFor(const Graph& graph, const std::vector<Output>& outputs)
{
    std::vector<bool> needed(graph.values.size());
    for (const Output& output : outputs)
        needed[output.value] = true;
    std::vector<const Node*> nodes;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
    {
        if (std::none_of(node->outputs.begin(), node->outputs.end(),
                         [&](ValueId output) { return output != noValue && needed[output]; }))
            continue;
        nodes.push_back(&*node);
        for (const ValueId input : node->inputs)
            if (input != noValue)
                needed[input] = true;
    }
    return {nodes.rbegin(), nodes.rend()};
}

void checkChannels(const Graph& graph, const Input& input, const Shape& declared, const Shape& given)
{
    const bool last = hasChannelsLast(graph, input);
    const size_t axis = last ? 3 : 1, other = last ? 1 : 3;
    if (declared[axis] < 0 || given[axis] == declared[axis])
        return;
    if (given[other] == declared[axis] && declared[other] != given[other])
        fail("seems to have its channels ", last ? "first" : "last", " (", toString(given),
             "), but the model takes them ", last ? "last" : "first", " (", toString(declared), "); transpose it");
    fail("has ", given[axis], " channels (", toString(given), "), but the model takes ", declared[axis], " (",
         toString(declared), ")");
}

Shape checkedInput(const Graph& graph, const Input& input, const Shape& given)
{
    if (given.size() > maxRank || elementCount(given) == 0)
        fail("a tensor of ", toString(given), " is empty or has more than ", maxRank, " axes");
    if (!input.shape)
        return given;
    const Shape& declared = *input.shape;
    if (declared.empty() && elementCount(given) == 1)
        return declared;
    if (given.size() != declared.size())
        fail("has rank ", given.size(), " (", toString(given), "), but the model takes rank ", declared.size(), " (",
             toString(declared), ")");
    if (declared.size() == 4 && given != declared)
        checkChannels(graph, input, declared, given);
    return given;
}

/// As the model's nodes see them. Frames are made up to `batch`.
std::vector<Shape> checkedInputs(const Graph& graph, const LoweringRequest& request, int batch)
{
    std::vector<Shape> shapes = request.inputs;
    if (request.frameInput)
    {
        Shape& pictures = shapes[*request.frameInput];
        pictures[0] = batch;
        pictures = shapeForPictures(graph, graph.inputs[*request.frameInput], pictures);
    }
    for (size_t i = 0; i < shapes.size(); ++i)
        shapes[i] = withPlace("input \"" + graph.inputs[i].name + "\"",
                              [&] { return checkedInput(graph, graph.inputs[i], shapes[i]); });
    return shapes;
}

/// The inputs with every size that the model declares put back.
std::vector<Shape> atDeclaredSize(const Graph& graph, std::vector<Shape> inputs)
{
    for (size_t i = 0; i < inputs.size(); ++i)
        if (const std::optional<Shape>& declared = graph.inputs[i].shape)
            for (size_t axis = 0; axis < declared->size(); ++axis)
                if ((*declared)[axis] > 0)
                    inputs[i][axis] = (*declared)[axis];
    return inputs;
}

/// The inputs with each size doubled that is not the declared one.
std::vector<Shape> fartherFrom(const std::vector<Shape>& declared, std::vector<Shape> inputs)
{
    for (size_t i = 0; i < inputs.size(); ++i)
        for (size_t axis = 0; axis < inputs[i].size(); ++axis)
            if (inputs[i][axis] != declared[i][axis])
                inputs[i][axis] = checkedSize(2 * int64_t{inputs[i][axis]});
    return inputs;
}

std::string listOf(const std::vector<Shape>& shapes)
{
    std::string list;
    for (const Shape& shape : shapes)
        list += (list.empty() ? "" : ", ") + toString(shape);
    return list;
}

} // namespace

struct Lowering::Impl
{
    explicit Impl(std::shared_ptr<const Graph> model)
        : graph(std::move(model)), cache(*graph), toRead(graph::inputsToRead(*graph))
    {
    }

    std::vector<Tensor> valuesToRead(const LoweringRequest& request) const
    {
        std::vector<Tensor> values(toRead.size());
        for (size_t i = 0; i < values.size(); ++i)
            if (toRead[i] && i < request.values.size())
                values[i] = request.values[i];
        return values;
    }

    /// For the message of a failure that a missing value may have caused.
    std::string noteOnMissing(const std::vector<Tensor>& values, const LoweringRequest& request) const
    {
        for (size_t i = 0; i < values.size(); ++i)
            if (toRead[i] && !values[i] && request.frameInput != i)
                return text("without a value for input \"", graph->inputs[i].name,
                            "\" (see Net::setInputValue and --set)");
        return "";
    }

    const Graph& graphFor(const LoweringRequest& request)
    {
        if (request.half)
            std::call_once(unrounding, [&] { unrounded = withoutRounding(*graph); });
        return request.half && unrounded ? *unrounded : *graph;
    }

    LoweredNet lower(const LoweringRequest& request, bool reports, int batch)
    {
        const Graph& source = graphFor(request);
        const std::vector<Shape> inputs = checkedInputs(*graph, request, batch);
        const std::vector<Tensor> values = valuesToRead(request);
        const std::vector<Output> outputs = findOutputs(*graph, request.outputs);
        const std::vector<const Node*> nodes = nodesNeededFor(source, outputs);
        std::vector<Shape> own = atDeclaredSize(*graph, inputs);
        for (size_t i = 0; i < own.size(); ++i)
            own[i] = values[i] ? inputs[i] : own[i];

        const auto traverseAt = [&](const std::vector<Shape>& shapes, const Traversal* declared) {
            auto traversal = std::make_unique<Traversal>(source, cache, shapes, values, true);
            traversal->visit(nodes, outputs, declared);
            return traversal;
        };
        std::unique_ptr<Traversal> declared;
        try
        {
            declared = inputs != own ? traverseAt(own, nullptr) : nullptr;
        }
        catch (const Exception&) // NOLINT(bugprone-empty-catch): failing at its own size says nothing of others
        {
        }

        Traversal traversal(source, cache, inputs, values, request.fuse);
        if (request.frameInput)
            traversal.takeFrames(*request.frameInput, request.inputs[*request.frameInput], batch);
        withPlace(inputs != own ? text("made for ", listOf(own), " and given ", listOf(inputs)) : "", [&] {
            withPlace(noteOnMissing(values, request), [&] { traversal.visit(nodes, outputs, declared.get()); });
            if (traversal.hidesChange())
                withPlace("these have as many cells, but in other places, and the graph does not follow its input's "
                          "size. At twice the size",
                          [&] { traverseAt(fartherFrom(own, inputs), declared.get()); });
        });
        return traversal.finish(outputs, request.stateOutputs, reports);
    }

    LoweredNet lower(const LoweringRequest& request, bool reports)
    {
        checkStructure(*graph);
        if (request.inputs.size() != graph->inputs.size())
            fail("takes ", graph->inputs.size(), " inputs, not ", request.inputs.size());
        if (!request.frameInput)
            return lower(request, reports, 0);
        const std::optional<Shape> picture = asPicture(*graph, graph->inputs[*request.frameInput]);
        const int frames = request.inputs[*request.frameInput][0], batch = picture ? picture->front() : -1;
        if (frames >= batch || request.stateOutputs > 0)
            return lower(request, reports, std::max(frames, batch));
        try
        {
            return lower(request, reports, frames);
        }
        catch (const Exception&)
        {
            return lower(request, reports, batch);
        }
    }

    std::shared_ptr<const Graph> graph;
    ConstantCache cache;
    std::vector<bool> toRead;
    std::once_flag unrounding;
    std::optional<Graph> unrounded;
};

bool haveSameValues(const Tensor& a, const Tensor& b)
{
    if (!a || !b || a.shape() != b.shape() || a.type() != b.type())
        return !a && !b;
    return a.id() == b.id() || (a.type() == DataType::Int
                                    ? a.ints() == b.ints()
                                    : std::memcmp(a.floats().data(), b.floats().data(), a.size() * sizeof(float)) == 0);
}

Lowering::Lowering(std::shared_ptr<const Graph> graph) : impl_(std::make_unique<Impl>(std::move(graph))) {}

Lowering::~Lowering() = default;

const Graph& Lowering::graph() const
{
    return *impl_->graph;
}

const std::vector<bool>& Lowering::inputsToRead() const
{
    return impl_->toRead;
}

bool Lowering::areAlike(const LoweringRequest& a, const LoweringRequest& b) const
{
    const auto settings = [](const LoweringRequest& of) {
        return std::tie(of.half, of.halfSums, of.fuse, of.frameInput, of.stateOutputs, of.inputs, of.outputs);
    };
    if (settings(a) != settings(b) || a.values.size() != b.values.size())
        return false;
    for (size_t i = 0; i < a.values.size(); ++i)
        if (impl_->toRead[i] && !haveSameValues(a.values[i], b.values[i]))
            return false;
    return true;
}

Schedule Lowering::lower(const LoweringRequest& request) const
{
    return withPlace(graph().source, [&] { return impl_->lower(request, false).schedule; });
}

LoweredNet Lowering::lowerNet(const LoweringRequest& request) const
{
    return withPlace(graph().source, [&] { return impl_->lower(request, true); });
}

} // namespace cv::oclnet::graph
