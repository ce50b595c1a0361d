#include "graph/traversal.hpp"

#include "base/error.hpp"
#include "graph/integers/integers.hpp"
#include "graph/picture_input.hpp"
#include "graph/rewrite/rewriter.hpp"
#include "graph/rewrite/rewrites.hpp"

#include <opencv2/core.hpp>

#include <algorithm>

namespace cv::oclnet::graph {

namespace {

/// For each value, its name or null. Of several names, the first in the alphabet, so that the choice never varies.
std::vector<const std::string*> namesByValue(const Graph& graph)
{
    std::vector<const std::string*> names(graph.values.size());
    for (const auto& [name, value] : graph.names)
        if (!names[value] || name < *names[value])
            names[value] = &name;
    return names;
}

/// Makes one report of the outputs from `first` on, each a list of one float.
void joinIntoReport(Schedule& schedule, size_t first)
{
    const std::vector<ValueId> entries(schedule.outputs.begin() + static_cast<ptrdiff_t>(first),
                                       schedule.outputs.end());
    if (entries.size() < 2)
        return;
    const auto report = static_cast<ValueId>(schedule.values.size());
    schedule.values.push_back({{static_cast<int>(entries.size())}});
    schedule.steps.push_back({"(report)", prim::Concat{0}, entries, {report}});
    schedule.outputs.resize(first);
    schedule.outputs.push_back(report);
}

} // namespace

Traversal::Traversal(const Graph& graph, ConstantCache& cache, const std::vector<Shape>& inputs,
                     const std::vector<Tensor>& values, bool fuse)
    : graph_(graph), constants_(cache), builder_(constants_, fuse), fuse_(fuse),
      picture_(inputs.empty() ? Shape() : inputs[0]), lowered_(graph.values.size())
{
    for (size_t index = 0; index < inputs.size(); ++index)
    {
        const Input& input = graph.inputs[index];
        ValueId x = inputs_.emplace_back(builder_.addValue(inputs[index], input.type));
        if (values[index])
            x = builder_.addConstant(values[index].reshaped(inputs[index]));
        builder_.enter(input.name, PrecisionHint::None);
        // OpenCV's masks hold 255.
        lowered_[input.value] = {input.bytes == ByteKind::Boolean ? builder_.binary(BinaryKind::Or, x, x) : x};
    }
}

void Traversal::takeFrames(size_t index, const Shape& nchw, int batch)
{
    const Input& input = graph_.inputs[index];
    inputs_[index] = builder_.addValue(nchw, DataType::Float);
    lowered_[input.value] = {adaptPictures(builder_, graph_, input, inputs_[index], batch)};
    givenFrames_ = nchw[0];
    batch_ = batch;
}

void Traversal::visit(const std::vector<const Node*>& nodes, const std::vector<Output>& wanted,
                      const Traversal* declared)
{
    const bool chooses =
        std::any_of(nodes.begin(), nodes.end(), [](const Node* node) { return isAnyOf<Choose>(node->op); });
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

const Lowered& Traversal::lowered(ValueId value)
{
    static const Lowered leftOut;
    if (value != noValue && lowered_[value].value == noValue)
        lowered_[value] = {builder_.addConstant(graph_.values[value].constant)};
    return value == noValue ? leftOut : lowered_[value];
}

/// Nothing unless the node has been lowered.
std::optional<NodeShapes> Traversal::shapesOf(const Node& node) const
{
    const auto isThere = [&](const std::vector<ValueId>& values) {
        return !values.empty() && values[0] != noValue && lowered_[values[0]].value != noValue;
    };
    if (!isThere(node.inputs) || !isThere(node.outputs))
        return std::nullopt;
    return NodeShapes{builder_.shape(lowered_[node.inputs[0]].value), builder_.shape(lowered_[node.outputs[0]].value)};
}

/// The failure of an input that the node needs, if there is one. A Choose does not need the branch that it leaves.
std::exception_ptr Traversal::inheritedFailure(const Node& node)
{
    std::vector<ValueId> needed = node.inputs;
    if (isAnyOf<Choose>(node.op) && needed.size() == 3 && needed[0] != noValue && failures_.count(needed[0]) == 0)
    {
        const Tensor& condition = builder_.constant(lowered(needed[0]).value);
        needed = {condition && condition.size() == 1
                      ? needed[condition.converted(DataType::Float).floats()[0] != 0 ? 1 : 2]
                      : noValue};
    }
    for (const ValueId input : needed)
        if (const auto found = failures_.find(input); found != failures_.end())
            return found->second;
    return nullptr;
}

bool Traversal::followsInputSize(ValueId value) const
{
    return value != noValue && builder_.constant(value) && !constants_.isLasting(builder_.constant(value));
}

void Traversal::visit(const Node& node, const Traversal* declared)
{
    std::vector<Lowered> inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId input : node.inputs)
        inputs.push_back(lowered(failures_.count(input) == 0 ? input : node.inputs[0])); // a branch not taken
    constants_.setSizeDependent(
        std::any_of(inputs.begin(), inputs.end(), [&](const Lowered& input) { return followsInputSize(input.value); }));
    builder_.enter(node.name, node.precision);

    const ValueId firstNew = builder_.nextValue();
    std::vector<Lowered> results = dealsWithCounts(node, inputs) ? lowerWithCounts(node, builder_, inputs, faults_)
                                                                 : lowerPlainly(node, inputs, declared);
    if (node.outputs.size() > results.size())
        fail("has ", node.outputs.size(), " outputs, but gives at most ", results.size());
    for (size_t index = 0; index < node.outputs.size(); ++index)
    {
        ValueId& result = results[index].value;
        if (!fuse_ && result < firstNew && !builder_.constant(result))
            result = builder_.elementwise({{Unary{}}}, {result}, builder_.shape(result), builder_.type(result));
        if (node.outputs[index] != noValue)
            lowered_[node.outputs[index]] = results[index];
    }
}

std::vector<Lowered> Traversal::lowerPlainly(const Node& node, const std::vector<Lowered>& inputs,
                                             const Traversal* declared)
{
    std::vector<ValueId> values(inputs.size());
    std::transform(inputs.begin(), inputs.end(), values.begin(), [](const Lowered& input) { return input.value; });
    const NodeInputs in(builder_, std::move(values), node.outputs.size(), picture_);
    const Results results = std::visit([&](const auto& op) { return lower(op, builder_, in); }, node.op);
    if (const auto own = declared ? declared->shapesOf(node) : std::nullopt)
    {
        const NodeShapes given{builder_.shape(in[0]), builder_.shape(results[0])};
        checkBakedSizes(node, builder_, in, *own, given);
        hidesChange_ = hidesChange_ || graph::hidesChange(node, *own, given);
    }
    std::vector<Lowered> outputs(results.size());
    std::transform(results.begin(), results.end(), outputs.begin(), [](ValueId result) { return Lowered{result}; });
    return outputs;
}

/// Without the pictures that only made up the batch.
ValueId Traversal::outputValue(const Output& output, bool isState)
{
    const Lowered& result = lowered(output.value);
    if (isState && result.isCounted())
        fail("has a number of rows that depends on the data, so it cannot be state");
    if (isState || givenFrames_ == batch_)
        return result.value;
    if (builder_.rank(result.value) == 0 || builder_.shape(result.value)[0] != batch_ || result.axis == 0)
        fail("has no part for each picture, so the model needs its whole batch of ", batch_, " frames");
    return builder_.slice(result.value, 0, 0, givenFrames_);
}

/// Lists the schedule's outputs in `net`, with an entry of the report as an output of its own.
void Traversal::addOutputs(const std::vector<Output>& wanted, size_t stateOutputs, bool reports, LoweredNet& net)
{
    std::vector<ValueId>&outputs = net.schedule.outputs, entries;
    for (const Output& output : wanted)
        withPlace("output \"" + output.name + "\"", [&] {
            const bool isState = outputs.size() + stateOutputs >= wanted.size();
            builder_.enter(output.name, PrecisionHint::None);
            ValueId value = outputValue(output, isState);
            if (reports && !isState)
            {
                const Lowered& result = lowered(output.value);
                const ByteKind bytes = builder_.type(value) == DataType::Int ? output.bytes : ByteKind::None;
                net.forms.push_back({builder_.shape(value), builder_.type(value), bytes, result.axis});
                if (result.isCounted())
                    entries.push_back(builder_.cast(result.count.value, DataType::Float));
                value = builder_.size(value) == 0 ? builder_.scalar(0)
                        : bytes != ByteKind::None ? builder_.cast(value, DataType::Float)
                                                  : value;
            }
            else
                net.forms.push_back({builder_.shape(value), builder_.type(value)});
            outputs.push_back(builder_.forBackEnd(value));
        });
    for (const Fault& fault : reports ? faults_ : std::vector<Fault>())
    {
        entries.push_back(fault.flags);
        net.faults.push_back(fault.message);
    }
    outputs.insert(outputs.end(), entries.begin(), entries.end());
}

LoweredNet Traversal::finish(const std::vector<Output>& wanted, size_t stateOutputs, bool reports)
{
    constants_.setSizeDependent(false);
    const std::vector<const std::string*> names = namesByValue(graph_);
    for (size_t value = 0; value < names.size(); ++value)
        if (names[value] && lowered_[value].value != noValue)
            builder_.offerName(lowered_[value].value, *names[value]);

    LoweredNet net;
    Schedule& schedule = net.schedule;
    addOutputs(wanted, stateOutputs, reports, net);
    schedule = builder_.finish(inputs_, std::move(schedule.outputs));
    dropUnusedSteps(schedule);

    std::vector<Interval> ranges;
    ranges.reserve(inputs_.size());
    for (const Input& input : graph_.inputs)
        ranges.push_back(Interval::ofIntegers(input.bytes));
    for (const Fault& fault : settleIntegers(schedule, constants_, ranges))
        if (reports)
        {
            schedule.outputs.push_back(fault.flags);
            net.faults.push_back(fault.message);
        }
    joinIntoReport(schedule, wanted.size());
    for (std::string& message : net.faults)
        message.insert(0, graph_.source.empty() ? "" : graph_.source + ": ");

    if (fuse_)
        rewrite(schedule, constants_);
    dropUnused(schedule);
    return net;
}

} // namespace cv::oclnet::graph
