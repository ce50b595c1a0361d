#include "graph/lowering.hpp"

#include "base/error.hpp"
#include "graph/baked_sizes.hpp"
#include "graph/fusion.hpp"

#include <opencv2/core.hpp>

#include <algorithm>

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

Shape checkedInput(const Input& input, const Shape& given)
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
    if (declared.size() == 4 && declared[1] > 0 && given[1] != declared[1])
        fail("has ", given[1], " channels (", toString(given), "), but the model takes ", declared[1], " (",
             toString(declared), ")");
    return given;
}

std::vector<Shape> checkedInputs(const Graph& graph, const std::vector<Shape>& given)
{
    if (given.size() != graph.inputs.size())
        fail("takes ", graph.inputs.size(), " inputs, not ", given.size());
    std::vector<Shape> shapes;
    shapes.reserve(given.size());
    for (size_t i = 0; i < given.size(); ++i)
        shapes.push_back(withPlace("input \"" + graph.inputs[i].name + "\"",
                                   [&] { return checkedInput(graph.inputs[i], given[i]); }));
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
    Walk(const Graph& graph, ConstantCache& cache, const std::vector<Shape>& inputs, bool fuse)
        : graph_(graph), constants_(cache), builder_(constants_, fuse), fuse_(fuse),
          picture_(inputs.empty() ? Shape() : inputs[0]), lowered_(graph.values.size(), noValue)
    {
        for (size_t i = 0; i < inputs.size(); ++i)
        {
            inputs_.push_back(builder_.addValue(inputs[i], graph.inputs[i].type));
            lowered_[graph.inputs[i].value] = inputs_.back();
        }
    }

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
            outputs.push_back(withPlace("output \"" + output.name + "\"",
                                        [&] { return builder_.forBackEnd(valueFor(output.value)); }));

        Schedule schedule = builder_.finish(inputs_, std::move(outputs));
        if (fuse_)
            fuse(schedule, constants_);
        dropUnused(schedule);
        return schedule;
    }

private:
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
        builder_.enter(node);

        const ValueId firstNew = builder_.nextValue();
        const Operands in(builder_, std::move(inputs), node.outputs.size(), picture_);
        const Results results = std::visit([&](const auto& op) { return lower(op, builder_, in); }, node.op);
        if (node.outputs.size() > results.size())
            fail("has ", node.outputs.size(), " outputs, but gives at most ", results.size());
        if (declared && canBakeSizes(node) && declared->lowered_[node.inputs[0]] != noValue)
            checkBakedSizes(node, builder_, in, declared->builder_.shape(declared->lowered_[node.inputs[0]]),
                            builder_.shape(results[0]));

        for (size_t i = 0; i < node.outputs.size(); ++i)
        {
            ValueId result = results[i];
            if (!fuse_ && result < firstNew && !builder_.constant(result))
                result = builder_.step(prim::Elementwise{{{Unary{}}}}, {result}, builder_.shape(result),
                                       builder_.type(result));
            if (node.outputs[i] != noValue)
                lowered_[node.outputs[i]] = result;
        }
    }

    const Graph& graph_;
    Constants constants_;
    Builder builder_;
    bool fuse_;
    Shape picture_;
    std::vector<ValueId> lowered_; ///< for each value of the graph, the builder's
    std::vector<ValueId> inputs_;
    /// For values of the graph. With a Choose in it, a failure counts only once it reaches an output.
    std::unordered_map<ValueId, std::exception_ptr> failures_;
};

} // namespace

struct Lowering::Impl
{
    explicit Impl(std::shared_ptr<const Graph> model) : graph(std::move(model)), cache(*graph) {}

    /// Null if the model does not work at that size, which then says nothing about other sizes.
    std::unique_ptr<Walk> tryWalk(const std::vector<const Node*>& nodes, const std::vector<Shape>& inputs)
    {
        try
        {
            auto walk = std::make_unique<Walk>(*graph, cache, inputs, true);
            walk->visit(nodes, {}, nullptr);
            return walk;
        }
        catch (const Exception&)
        {
            return nullptr;
        }
    }

    Schedule lower(const LoweringRequest& request)
    {
        checkStructure(*graph);
        const std::vector<Shape> inputs = checkedInputs(*graph, request.inputs), own = atDeclaredSize(*graph, inputs);
        const std::vector<Output> outputs = findOutputs(*graph, request.outputs);
        const std::vector<const Node*> nodes = nodesNeededFor(*graph, outputs);

        const bool resized = inputs != own;
        const bool mayBeBaked =
            resized && std::any_of(nodes.begin(), nodes.end(), [](const Node* node) { return canBakeSizes(*node); });
        const std::unique_ptr<Walk> declared = mayBeBaked ? tryWalk(nodes, own) : nullptr;

        Walk walk(*graph, cache, inputs, request.fuse);
        withPlace(resized ? text("made for ", listOf(own), " and given ", listOf(inputs)) : "",
                  [&] { walk.visit(nodes, outputs, declared.get()); });
        return walk.finish(outputs);
    }

    std::shared_ptr<const Graph> graph;
    ConstantCache cache;
};

Lowering::Lowering(std::shared_ptr<const Graph> graph) : impl_(std::make_unique<Impl>(std::move(graph))) {}

Lowering::~Lowering() = default;

const Graph& Lowering::graph() const
{
    return *impl_->graph;
}

Schedule Lowering::lower(const LoweringRequest& request) const
{
    return withPlace(graph().source, [&] { return impl_->lower(request); });
}

} // namespace cv::oclnet::graph
