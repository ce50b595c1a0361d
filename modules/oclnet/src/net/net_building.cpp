// Changing a net's graph.
#include "base/error.hpp"
#include "net/layer_impl.hpp"
#include "net/net_impl.hpp"

namespace cv::oclnet::net {
namespace {

using graph::Graph;
using graph::ValueId;

void checkNewName(const Graph& graph, const std::string& name)
{
    if (name.empty())
        fail("a tensor needs a name");
    if (graph.names.count(name))
        fail("the net has a tensor called \"", name, "\" already");
}

std::vector<ValueId> operandsOf(const Graph& graph, const std::vector<String>& names)
{
    std::vector<ValueId> operands;
    for (const String& name : names)
    {
        const auto found = graph.names.find(name);
        if (found == graph.names.end())
            fail("the net has no tensor called \"", name, "\"");
        operands.push_back(found->second);
    }
    if (names.empty())
        for (const graph::Output& output : graph.outputs)
            operands.push_back(output.value);
    if (operands.empty())
        for (const graph::Input& input : graph.inputs)
            operands.push_back(input.value);
    if (operands.empty())
        fail("there is nothing to read; call addInput() first");
    return operands;
}

} // namespace

graph::Graph& NetImpl::editGraph()
{
    cpu_.reset();
    openCl_.reset();
    model_.reset();
    wiring_.reset();
    state_.reset();
    if (graph_.use_count() > 1)
        graph_ = std::make_shared<Graph>(*graph_);
    return *graph_;
}

void NetImpl::addInput(const String& name, const std::vector<int>& shape)
{
    const std::lock_guard lock(mutex_);
    checkNewName(*graph_, name);
    const auto isSize = [](int size) { return size > 0 || size == -1; };
    if (shape.size() > graph::maxRank || !std::all_of(shape.begin(), shape.end(), isSize))
        fail("input \"", name, "\": a shape has up to ", graph::maxRank, " sizes, each positive or -1");
    editGraph().addInput(name, shape.empty() ? std::nullopt : std::optional(shape));
}

void NetImpl::addConstant(const String& name, InputArray value)
{
    const std::lock_guard lock(mutex_);
    checkNewName(*graph_, name);
    graph::Tensor tensor = toTensor(value, "value");
    Graph& graph = editGraph();
    graph.names[name] = graph.addConstant(std::move(tensor));
}

void NetImpl::addLayer(const String& name, const Ptr<Layer>& layer, const std::vector<String>& inputs)
{
    const std::lock_guard lock(mutex_);
    withPlace(text("layer \"", name, "\""), [&] {
        const auto* made = dynamic_cast<const LayerImpl*>(layer.get());
        if (!made)
            fail("expected a layer made by one of Layer's functions");
        const Recipe& recipe = made->recipe();
        const std::vector<ValueId> operands = operandsOf(*graph_, inputs);
        recipe.checkInputCount(operands.size());
        checkNewName(*graph_, name);
        for (const std::string& result : recipe.resultNames(name))
            checkNewName(*graph_, result);
        recipe.appendTo(editGraph(), name, operands);
    });
}

void NetImpl::setLayerPrecision(const String& layer, int precision)
{
    checkPrecision(precision);
    const std::lock_guard lock(mutex_);
    const auto isPart = [&](const graph::Node& node) { return node.name == layer; };
    if (std::none_of(graph_->nodes.begin(), graph_->nodes.end(), isPart))
        fail("the net has no layer called \"", layer, "\"; see getLayerNames()");
    for (graph::Node& node : editGraph().nodes)
        if (isPart(node))
            node.precision = precision == PRECISION_FP32 ? graph::PrecisionHint::Single : graph::PrecisionHint::Half;
}

void NetImpl::clear()
{
    const std::lock_guard lock(mutex_);
    editGraph() = {};
    settings_.input = {};
    settings_.inputs = {};
}

} // namespace cv::oclnet::net
