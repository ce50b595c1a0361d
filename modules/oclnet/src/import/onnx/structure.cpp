#include "import/onnx/structure.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "import/onnx/operators.hpp"

#include <queue>

namespace cv::oclnet::importers::onnx {

namespace {

std::vector<GraphProto> branchesOf(const NodeProto& node)
{
    std::vector<GraphProto> branches;
    if (isIf(node))
        for (const std::string_view message : node.attributes)
            if (const std::optional<std::string_view> graph = parseAttribute(message).graph)
                branches.push_back(parseGraph(*graph));
    return branches;
}

/// The tensors that a node reads, with those that its branches take from outside.
std::set<std::string_view> readBy(const NodeProto& node, int depth)
{
    checkDepth(depth);
    std::set<std::string_view> names(node.inputs.begin(), node.inputs.end());
    for (const GraphProto& branch : branchesOf(node))
    {
        std::set<std::string_view> inside;
        for (const ValueInfoProto& output : branch.outputs)
            inside.insert(output.name);
        for (const NodeProto& inner : branch.nodes)
            inside.merge(readBy(inner, depth + 1));
        for (const NodeProto& inner : branch.nodes)
            for (const std::string_view output : inner.outputs)
                inside.erase(output);
        for (const Initializer& initializer : branch.initializers)
            inside.erase(initializer.name);
        names.merge(inside);
    }
    return names;
}

class Survey
{
public:
    explicit Survey(const Functions& functions) : functions_(functions) {}

    void visit(const GraphProto& graph, int depth)
    {
        checkDepth(depth);
        for (const NodeProto& node : graph.nodes)
        {
            for (const GraphProto& branch : branchesOf(node))
                visit(branch, depth + 1);
            const FunctionProto* function = functions_.calledBy(node);
            if (function && visited_.insert(function).second)
                visit(function->body, depth + 1);
            if (!function && !isIf(node) && !findOperator(node))
                firstUses_.emplace(std::pair{node.domain, node.type}, nameOf(node));
        }
    }

    std::string unsupported() const
    {
        std::string list;
        for (const auto& [key, node] : firstUses_)
            list +=
                text(list.empty() ? "" : ", ", quote(key.second),
                     isDefaultDomain(key.first) ? "" : " of domain " + quote(key.first), " (node ", quote(node), ")");
        return list;
    }

private:
    const Functions& functions_;
    std::set<const FunctionProto*> visited_;
    std::map<std::pair<std::string_view, std::string_view>, std::string> firstUses_;
};

} // namespace

std::string nameOf(const NodeProto& node)
{
    constexpr size_t longest = 256;
    return std::string((node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name).substr(0, longest));
}

bool isIf(const NodeProto& node)
{
    return node.type == "If" && isDefaultDomain(node.domain);
}

void checkDepth(int depth)
{
    if (depth > limits::nesting)
        fail("branches and calls of functions are nested over the limit of ", limits::nesting, " levels");
}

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
        for (const std::string_view input : readBy(nodes[i], 0))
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

Functions::Functions(const std::vector<FunctionProto>& functions)
{
    for (const FunctionProto& function : functions)
        if (!byName_.emplace(std::tuple{function.domain, function.name, function.overload}, &function).second)
            fail("has two functions named ", quote(function.name));
}

const FunctionProto* Functions::calledBy(const NodeProto& node) const
{
    const auto found = byName_.find({node.domain, node.type, node.overload});
    return found == byName_.end() ? nullptr : found->second;
}

void refuseUnsupportedOperators(const GraphProto& graph, const Functions& functions)
{
    Survey survey(functions);
    survey.visit(graph, 0);
    if (const std::string list = survey.unsupported(); !list.empty())
        fail("has operators that are not supported: ", list);
}

} // namespace cv::oclnet::importers::onnx
