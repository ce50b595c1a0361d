// Each quantised tensor gets a twin of floats, and the node that would turn it back into floats reads the twin instead.
// Lowering then drops whatever is no longer read.
#include "graph/unrounded.hpp"

#include <algorithm>
#include <unordered_set>

namespace cv::oclnet::graph {

namespace {

struct Twin
{
    enum class Kind
    {
        Static,  ///< of a Quantize with this constant scale and zero
        Dynamic, ///< of a DynamicQuantize with these results
        Unscaled ///< the tensor is the twin over `scale`
    };

    Kind kind = Kind::Static;
    ValueId value = noValue, scale = noValue, zero = noValue;
    PrecisionHint precision = PrecisionHint::None;
};

ValueId inputOf(const Node& node, size_t index)
{
    return index < node.inputs.size() ? node.inputs[index] : noValue;
}

/// Whether the node's result holds values of its first input, picked in a way that a rising function does not change.
bool onlyPicks(const Node& node)
{
    if (const auto* pool = std::get_if<Pool>(&node.op))
        return pool->kind == PoolKind::Max && node.outputs.size() == 1;
    if (const auto* resize = std::get_if<Resize>(&node.op))
        return resize->mode == ResizeMode::Nearest;
    if (const auto* unary = std::get_if<Unary>(&node.op))
        return unary->kind == UnaryKind::Identity;
    return isAnyOf<Reshape, Flatten, Squeeze, Unsqueeze, Transpose, Slice, Split, Gather, Expand, Tile, DepthToSpace,
                   SpaceToDepth>(node.op);
}

class Unrounder
{
public:
    explicit Unrounder(const Graph& graph) : graph_(graph)
    {
        graph_.nodes.clear();
        for (const Input& input : graph.inputs)
            computed_.insert(input.value);
        for (const Node& node : graph.nodes)
        {
            const bool computed =
                std::any_of(node.inputs.begin(), node.inputs.end(), [&](ValueId x) { return computed_.count(x) != 0; });
            if (computed)
                computed_.insert(node.outputs.begin(), node.outputs.end());
            append(computed && !node.outputs.empty() ? visit(node) : node);
        }
    }

    std::optional<Graph> finish() { return changed_ ? std::optional(std::move(graph_)) : std::nullopt; }

private:
    /// Of a scale or a zero that is one constant number. A zero that is left out is 0.
    std::optional<float> numberIn(ValueId value) const
    {
        if (value == noValue)
            return 0;
        const Tensor& tensor = graph_.values[value].constant;
        return tensor && tensor.size() == 1 ? std::optional(tensor.converted(DataType::Float).floats()[0])
                                            : std::nullopt;
    }

    const Twin* twinOf(ValueId value, Twin::Kind kind) const
    {
        const auto found = twins_.find(value);
        return found != twins_.end() && found->second.kind == kind ? &found->second : nullptr;
    }

    /// Appends a copy of the node that reads `twin` as its first input. Its results are the twins of the node's.
    void addTwinNode(const Node& node, Op op, Twin twin)
    {
        Node copy{node.name, node.kind, std::move(op), node.inputs, {}, twin.precision};
        copy.inputs[0] = twin.value;
        if (isAnyOf<Unary>(copy.op))
            copy.inputs.resize(1);
        for (const ValueId output : node.outputs)
        {
            twin.value = copy.outputs.emplace_back(graph_.addValue());
            if (output != noValue)
                twins_[output] = twin;
        }
        append(std::move(copy));
    }

    /// For a Quantize. After a pooling or a reshape, its input is often within those bounds already.
    void clamp(const Node& node, const Unary& clip)
    {
        const Twin twin{Twin::Kind::Static, node.inputs[0], node.inputs[1], inputOf(node, 2), node.precision};
        const auto known = clips_.find(twin.value);
        if (known != clips_.end() && known->second.alpha >= clip.alpha && known->second.beta <= clip.beta)
        {
            twins_[node.outputs[0]] = twin;
            return;
        }
        addTwinNode(node, clip, twin);
        clips_[graph_.nodes.back().outputs[0]] = clip;
    }

    void append(Node node)
    {
        if (const auto known = clips_.find(inputOf(node, 0)); known != clips_.end() && onlyPicks(node))
        {
            const Unary clip = known->second;
            for (const ValueId output : node.outputs)
                if (output != noValue)
                    clips_[output] = clip;
        }
        graph_.nodes.push_back(std::move(node));
    }

    Node replaced(const Node& node, Op op, std::vector<ValueId> inputs, PrecisionHint precision)
    {
        changed_ = true;
        return {node.name, node.kind, std::move(op), std::move(inputs), node.outputs, precision};
    }

    /// Returns the node, or what takes its place.
    Node visit(const Node& node)
    {
        const ValueId x = inputOf(node, 0), scale = inputOf(node, 1), zero = inputOf(node, 2);
        if (x == noValue)
            return node;
        const Twin *fixed = twinOf(x, Twin::Kind::Static), *dynamic = twinOf(x, Twin::Kind::Dynamic);
        const std::optional<float> step = numberIn(scale), shift = numberIn(zero);
        if (const auto* quantize = std::get_if<Quantize>(&node.op); quantize && step && *step > 0 && shift)
            clamp(node, {UnaryKind::Clip, (static_cast<float>(quantize->low) - *shift) * *step,
                         (static_cast<float>(quantize->high) - *shift) * *step});
        else if (isAnyOf<DynamicQuantize>(node.op) && node.outputs.size() == 3 && node.outputs[1] != noValue)
            twins_[node.outputs[0]] = {Twin::Kind::Dynamic, x, node.outputs[1], node.outputs[2]};
        else if (fixed && onlyPicks(node))
            addTwinNode(node, node.op, {fixed->kind, fixed->value, fixed->scale, fixed->zero, node.precision});
        else if (!isAnyOf<Dequantize>(node.op))
            return visitUnscaled(node);
        else if (fixed && step == numberIn(fixed->scale) && shift == numberIn(fixed->zero))
            return replaced(node, Unary{}, {fixed->value}, node.precision);
        else if (dynamic && zero == dynamic->zero && scale == dynamic->scale)
            return replaced(node, Unary{}, {dynamic->value}, node.precision);
        else if (dynamic && zero == dynamic->zero && scale == noValue)
            twins_[node.outputs[0]] = {Twin::Kind::Unscaled, dynamic->value, dynamic->scale, noValue, node.precision};
        return node;
    }

    /// Dynamic quantisation multiplies integers, casts the sums, and only then multiplies by the two scales.
    Node visitUnscaled(const Node& node)
    {
        const auto* binary = std::get_if<Binary>(&node.op);
        if (binary && binary->kind == BinaryKind::Mul && node.inputs.size() == 2)
        {
            factors_[node.outputs[0]] = {node.inputs[0], node.inputs[1]};
            for (const size_t side : {0, 1})
            {
                const Twin* sums = twinOf(node.inputs[side], Twin::Kind::Unscaled);
                const auto scales = factors_.find(node.inputs[1 - side]);
                if (!sums || scales == factors_.end())
                    continue;
                if (const auto [a, b] = scales->second; a == sums->scale || b == sums->scale)
                    return replaced(node, node.op, {sums->value, a == sums->scale ? b : a}, node.precision);
            }
        }
        const Twin* twin = twinOf(node.inputs[0], Twin::Kind::Unscaled);
        const auto* unary = std::get_if<Unary>(&node.op);
        const auto* cast = std::get_if<Cast>(&node.op);
        if (twin && isAnyOf<Conv, MatMul>(node.op) && inputOf(node, 2) == noValue &&
            computed_.count(inputOf(node, 1)) == 0)
            addTwinNode(node, node.op, *twin);
        else if (twin && ((unary && unary->kind == UnaryKind::Round) || (cast && cast->bits % 32 == 0)))
            twins_[node.outputs[0]] = Twin(*twin);
        return node;
    }

    Graph graph_;
    std::unordered_set<ValueId> computed_; ///< what depends on an input; weights stay rounded
    std::unordered_map<ValueId, Twin> twins_;
    std::unordered_map<ValueId, std::pair<ValueId, ValueId>> factors_;
    std::unordered_map<ValueId, Unary> clips_; ///< that a tensor has been through
    bool changed_ = false;
};

} // namespace

std::optional<Graph> withoutRounding(const Graph& graph)
{
    const bool rounds = std::any_of(graph.nodes.begin(), graph.nodes.end(),
                                    [](const Node& node) { return isAnyOf<Quantize, DynamicQuantize>(node.op); });
    return rounds ? Unrounder(graph).finish() : std::nullopt;
}

} // namespace cv::oclnet::graph
