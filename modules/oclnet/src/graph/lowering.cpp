#include "graph/lowering.hpp"

#include "base/error.hpp"
#include "graph/baked_sizes.hpp"
#include "graph/inputs.hpp"
#include "graph/lower/rules.hpp"
#include "graph/picture_input.hpp"
#include "graph/rewrite/rewrites.hpp"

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

/// For each value, its name or null. Of several names, the first in the alphabet, so that the choice never varies.
std::vector<const std::string*> namesByValue(const Graph& graph)
{
    std::vector<const std::string*> names(graph.values.size());
    for (const auto& [name, value] : graph.names)
        if (!names[value] || name < *names[value])
            names[value] = &name;
    return names;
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
        outputs.push_back({name, found->second});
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

/// One pass over the nodes of a graph, for one set of input shapes.
class Walk
{
public:
    /// `values` are those of the inputs that are read.
    Walk(const Graph& graph, ConstantCache& cache, const std::vector<Shape>& inputs, const std::vector<Tensor>& values,
         bool fuse)
        : graph_(graph), constants_(cache), builder_(constants_, fuse), fuse_(fuse),
          picture_(inputs.empty() ? Shape() : inputs[0]), lowered_(graph.values.size(), noValue)
    {
        for (size_t i = 0; i < inputs.size(); ++i)
        {
            inputs_.push_back(builder_.addValue(inputs[i], graph.inputs[i].type));
            lowered_[graph.inputs[i].value] =
                values[i] ? builder_.addConstant(values[i].reshaped(inputs[i])) : inputs_.back();
        }
    }

    /// Lets an input take frames of `nchw`, and then all but the last `stateOutputs` have a part for each frame.
    void takeFrames(size_t index, const Shape& nchw, int batch, size_t stateOutputs)
    {
        const Input& input = graph_.inputs[index];
        inputs_[index] = builder_.addValue(nchw, DataType::Float);
        lowered_[input.value] = adaptPictures(builder_, graph_, input, inputs_[index], batch);
        frames_ = {nchw[0], batch, stateOutputs};
    }

    /// See graph::hidesChange().
    bool hidesChange() const { return hidesChange_; }

    /// `declared`, if there, is a pass at the model's own size.
    void visit(const std::vector<const Node*>& nodes, const std::vector<Output>& wanted, const Walk* declared)
    {
        const bool chooses = std::any_of(nodes.begin(), nodes.end(),
                                         [](const Node* node) { return std::holds_alternative<Choose>(node->op); });
        for (const Node* node : nodes)
        {
            std::exception_ptr failure = inheritedFailure(*node);
            try
            {
                if (!failure)
                    withPlace(describe(*node), [&] { visit(*node, declared); });
            }
            catch (const Exception&)
            {
                if (!chooses)
                    throw;
                failure = std::current_exception();
            }
            for (const ValueId output : node->outputs)
                if (failure && output != noValue)
                    failures_[output] = failure;
        }
        for (const Output& output : wanted)
            if (const auto found = failures_.find(output.value); found != failures_.end())
                std::rethrow_exception(found->second);
    }

    Schedule finish(const std::vector<Output>& wanted)
    {
        constants_.setSizeDependent(false);
        const std::vector<const std::string*> names = namesByValue(graph_);
        for (size_t value = 0; value < names.size(); ++value)
            if (names[value] && lowered_[value] != noValue)
                builder_.offerName(lowered_[value], *names[value]);
        std::vector<ValueId> outputs;
        outputs.reserve(wanted.size());
        for (const Output& output : wanted)
            withPlace("output \"" + output.name + "\"", [&] {
                const bool isState = outputs.size() + frames_.stateOutputs >= wanted.size();
                const ValueId value = valueFor(output.value);
                outputs.push_back(builder_.forBackEnd(isState ? value : ofGivenFrames(value)));
            });

        Schedule schedule = builder_.finish(inputs_, std::move(outputs));
        if (fuse_)
            rewrite(schedule, constants_);
        dropUnused(schedule);
        return schedule;
    }

private:
    ValueId ofGivenFrames(ValueId output)
    {
        if (frames_.given == frames_.batch)
            return output;
        if (builder_.rank(output) == 0 || builder_.shape(output)[0] != frames_.batch)
            fail("has no part for each picture, so the model needs its whole batch of ", frames_.batch, " frames");
        return builder_.slice(output, 0, 0, frames_.given);
    }

    /// Nothing unless the node has been lowered.
    std::optional<NodeShapes> shapesOf(const Node& node) const
    {
        const auto isThere = [&](const std::vector<ValueId>& values) {
            return !values.empty() && values[0] != noValue && lowered_[values[0]] != noValue;
        };
        if (!isThere(node.inputs) || !isThere(node.outputs))
            return std::nullopt;
        return NodeShapes{builder_.shape(lowered_[node.inputs[0]]), builder_.shape(lowered_[node.outputs[0]])};
    }

    ValueId valueFor(ValueId value)
    {
        if (value != noValue && lowered_[value] == noValue)
            lowered_[value] = builder_.addConstant(graph_.values[value].constant);
        return value == noValue ? noValue : lowered_[value];
    }

    /// The failure of an input that the node needs, if there is one. A Choose does not need the branch that it leaves.
    std::exception_ptr inheritedFailure(const Node& node)
    {
        std::vector<ValueId> needed = node.inputs;
        if (std::holds_alternative<Choose>(node.op) && needed.size() == 3 && needed[0] != noValue &&
            failures_.count(needed[0]) == 0)
        {
            const Tensor& condition = builder_.constant(valueFor(needed[0]));
            needed = {condition && condition.size() == 1
                          ? needed[condition.converted(DataType::Float).floats()[0] != 0 ? 1 : 2]
                          : noValue};
        }
        for (const ValueId input : needed)
            if (const auto found = failures_.find(input); found != failures_.end())
                return found->second;
        return nullptr;
    }

    bool followsInputSize(ValueId value) const
    {
        return value != noValue && builder_.constant(value) && !constants_.isLasting(builder_.constant(value));
    }

    void visit(const Node& node, const Walk* declared)
    {
        std::vector<ValueId> inputs;
        inputs.reserve(node.inputs.size());
        for (const ValueId input : node.inputs)
            inputs.push_back(valueFor(failures_.count(input) == 0 ? input : node.inputs[0])); // a branch not taken
        constants_.setSizeDependent(
            std::any_of(inputs.begin(), inputs.end(), [&](ValueId input) { return followsInputSize(input); }));
        builder_.enter(node.name, node.precision);

        const ValueId firstNew = builder_.nextValue();
        const Operands in(builder_, std::move(inputs), node.outputs.size(), picture_);
        const Results results = std::visit([&](const auto& op) { return lower(op, builder_, in); }, node.op);
        if (node.outputs.size() > results.size())
            fail("has ", node.outputs.size(), " outputs, but gives at most ", results.size());

        for (size_t i = 0; i < node.outputs.size(); ++i)
        {
            ValueId result = results[i];
            if (!fuse_ && result < firstNew && !builder_.constant(result))
                result = builder_.elementwise({{Unary{}}}, {result}, builder_.shape(result), builder_.type(result));
            if (node.outputs[i] != noValue)
                lowered_[node.outputs[i]] = result;
        }
        if (const auto own = declared ? declared->shapesOf(node) : std::nullopt)
            if (const auto given = shapesOf(node))
            {
                checkBakedSizes(node, builder_, in, *own, *given);
                hidesChange_ = hidesChange_ || graph::hidesChange(node, *own, *given);
            }
    }

    const Graph& graph_;
    Constants constants_;
    Builder builder_;
    bool fuse_;
    Shape picture_;
    std::vector<ValueId> lowered_; ///< for each value of the graph, the builder's
    std::vector<ValueId> inputs_;
    struct
    {
        int given = 0, batch = 0;
        size_t stateOutputs = 0;
    } frames_;
    bool hidesChange_ = false;
    /// For values of the graph. With a Choose in it, a failure counts only once it reaches an output.
    std::unordered_map<ValueId, std::exception_ptr> failures_;
};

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
            if (toRead[i] && i < request.values.size() && request.values[i])
                values[i] = request.values[i];
            else if (toRead[i] && request.frameInput != i)
                fail("the plan depends on the values of input \"", graph->inputs[i].name,
                     "\"; give them with Net::setInputValue or --set");
        return values;
    }

    Schedule lower(const LoweringRequest& request, int batch)
    {
        const std::vector<Shape> inputs = checkedInputs(*graph, request, batch);
        const std::vector<Tensor> values = valuesToRead(request);
        const std::vector<Output> outputs = findOutputs(*graph, request.outputs);
        const std::vector<const Node*> nodes = nodesNeededFor(*graph, outputs);
        std::vector<Shape> own = atDeclaredSize(*graph, inputs);
        for (size_t i = 0; i < own.size(); ++i)
            own[i] = values[i] ? inputs[i] : own[i];

        const auto walkAt = [&](const std::vector<Shape>& shapes, const Walk* declared) {
            auto walk = std::make_unique<Walk>(*graph, cache, shapes, values, true);
            walk->visit(nodes, outputs, declared);
            return walk;
        };
        std::unique_ptr<Walk> declared;
        try
        {
            declared = inputs != own ? walkAt(own, nullptr) : nullptr;
        }
        catch (const Exception&) // NOLINT(bugprone-empty-catch): failing at its own size says nothing of others
        {
        }

        Walk walk(*graph, cache, inputs, values, request.fuse);
        if (request.frameInput)
            walk.takeFrames(*request.frameInput, request.inputs[*request.frameInput], batch, request.stateOutputs);
        withPlace(inputs != own ? text("made for ", listOf(own), " and given ", listOf(inputs)) : "", [&] {
            walk.visit(nodes, outputs, declared.get());
            if (walk.hidesChange())
                withPlace("these have as many cells, but in other places, and the graph does not follow its input's "
                          "size. At twice the size",
                          [&] { walkAt(fartherFrom(own, inputs), declared.get()); });
        });
        return walk.finish(outputs);
    }

    Schedule lower(const LoweringRequest& request)
    {
        checkStructure(*graph);
        if (request.inputs.size() != graph->inputs.size())
            fail("takes ", graph->inputs.size(), " inputs, not ", request.inputs.size());
        if (!request.frameInput)
            return lower(request, 0);
        const std::optional<Shape> picture = asPicture(*graph, graph->inputs[*request.frameInput]);
        const int frames = request.inputs[*request.frameInput][0], batch = picture ? picture->front() : -1;
        if (frames >= batch || request.stateOutputs > 0)
            return lower(request, std::max(frames, batch));
        try
        {
            return lower(request, frames);
        }
        catch (const Exception&)
        {
            return lower(request, batch);
        }
    }

    std::shared_ptr<const Graph> graph;
    ConstantCache cache;
    std::vector<bool> toRead;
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
        return std::tie(of.half, of.fuse, of.frameInput, of.stateOutputs, of.inputs, of.outputs);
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
    return withPlace(graph().source, [&] { return impl_->lower(request); });
}

} // namespace cv::oclnet::graph
