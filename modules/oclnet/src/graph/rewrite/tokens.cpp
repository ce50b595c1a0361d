// Windowed attention rolls its tokens, cuts them into windows and puts them back: a dozen slices, concatenations,
// transposes and reshapes, of which strides can express only some. All of them move whole tokens, so together they are
// one list of where each token comes from. The linear layer beside them can read its rows by that list.
#include "graph/fold.hpp"
#include "graph/rewrite/rewriter.hpp"
#include "graph/rewrite/rewrites.hpp"

#include <algorithm>
#include <numeric>

namespace cv::oclnet::graph {
namespace {

constexpr int narrowestToken = 8, mostTokens = 1 << 21;

/// A value as tokens of another one.
struct Tokens
{
    ValueId source = noValue;
    int width = 0;
    Tensor places;       ///< in the source, of each token in turn
    bool joined = false; ///< by a concatenation
};

bool isRows(const Shape& shape)
{
    return shape.size() == 4 && shape[2] == 1 && shape[3] == 1;
}

/// The shape with its last axis counted in tokens, if it holds whole ones.
std::optional<Shape> inTokens(Shape shape, int width)
{
    int& last = isRows(shape) ? shape[1] : shape.back();
    if (last % width != 0)
        return std::nullopt;
    last /= width;
    return shape;
}

bool isEvenlySpaced(const std::vector<int64_t>& places)
{
    for (size_t i = 2; i < places.size(); ++i)
        if (places[i] - places[i - 1] != places[1] - places[0])
            return false;
    return true;
}

bool isLinear(const Rewriter& rewriter, const Step* step)
{
    const auto* conv = step ? std::get_if<prim::Conv>(&step->op) : nullptr;
    return conv && conv->groups == 1 && isRows(rewriter.shape(step->inputs[0])) &&
           isRows(rewriter.shape(step->outputs[0]));
}

class TokenTracer
{
public:
    void rewrite(Rewriter& rewriter, Step& step)
    {
        if (step.isView() || step.is<prim::Concat>())
        {
            if (std::optional<Tokens> tokens = trace(rewriter, step))
                traced_[step.outputs[0]] = std::move(*tokens);
            return;
        }
        for (ValueId& input : step.inputs)
            if (const auto found = traced_.find(input); found != traced_.end())
                input = gathered(rewriter, step, input, found->second);
    }

private:
    std::optional<Tokens> tokensOf(Rewriter& rewriter, ValueId value) const
    {
        if (const auto found = traced_.find(value); found != traced_.end())
            return found->second;
        const Shape& shape = rewriter.shape(value);
        const int width = isRows(shape) ? shape[1] : shape.back(), count = rewriter.size(value) / width;
        if (width < narrowestToken || count > mostTokens || !rewriter.constants().affords(count) ||
            rewriter.type(value) != DataType::Float || rewriter.constant(value))
            return std::nullopt;
        rewriter.constants().spend(count);
        std::vector<int64_t> places(count);
        std::iota(places.begin(), places.end(), 0);
        return Tokens{value, width, Tensor::ofInts(std::move(places))};
    }

    std::optional<Tokens> trace(Rewriter& rewriter, const Step& step) const
    {
        std::optional<Tokens> tokens = tokensOf(rewriter, step.inputs[0]);
        const Shape& result = rewriter.shape(step.outputs[0]);
        const std::optional<Shape> shape = tokens ? inTokens(result, tokens->width) : std::nullopt;
        if (!shape || step.is<prim::Reshape>())
            return shape ? tokens : std::nullopt;
        if (isRows(result) || elementCount(*shape) > mostTokens || !rewriter.constants().affords(elementCount(*shape)))
            return std::nullopt;
        rewriter.constants().spend(elementCount(*shape));

        std::vector<Tensor> parts;
        for (const ValueId input : step.inputs)
        {
            const std::optional<Tokens> part = input == step.inputs[0] ? tokens : tokensOf(rewriter, input);
            const Shape& given = rewriter.shape(input);
            if (!part || part->source != tokens->source || isRows(given))
                return std::nullopt;
            parts.push_back(part->places.reshaped(inTokens(given, tokens->width).value_or(Shape())));
            tokens->joined = tokens->joined || part->joined;
        }
        if (const auto* concat = std::get_if<prim::Concat>(&step.op))
            return Tokens{tokens->source, tokens->width, fold::concat(parts, concat->axis, *shape), true};

        const auto& order = std::get<prim::Strided>(step.op);
        const Shape& given = rewriter.shape(step.inputs[0]);
        const prim::Strided::Axis last = order.axes.back();
        if (last.source != static_cast<int>(given.size()) - 1 || last.step != 1 || result.back() != given.back())
            return std::nullopt;
        tokens->places = fold::strided(order, parts[0], *shape);
        return tokens;
    }

    /// What `reader` should read in place of `value`.
    ValueId gathered(Rewriter& rewriter, const Step& reader, ValueId value, const Tokens& tokens)
    {
        if (const auto found = gathered_.find(value); found != gathered_.end())
            return found->second;
        const Shape& shape = rewriter.shape(value);
        const int count = tokens.places.size();
        const bool scattered = !isEvenlySpaced(tokens.places.ints());
        const auto gather = [&](ValueId x, int width) {
            const ValueId places = rewriter.addConstant(tokens.places.reshaped({count}));
            return rewriter.gather(rewriter.reshape(x, {1, rewriter.size(x) / width, width}), places, 1);
        };

        const Step* before = rewriter.feeder(tokens.source);
        ValueId result = value;
        if (scattered && isLinear(rewriter, before) && !reader.is<prim::Attention>() &&
            count <= rewriter.shape(tokens.source)[0])
        {
            // A linear layer treats each token alike, so they may as well be reordered before it.
            rewriter.enter(before->name, before->precision);
            const int depth = rewriter.shape(before->inputs[0])[1];
            const ValueId rows = rewriter.reshape(gather(before->inputs[0], depth), {count, depth, 1, 1});
            result = rewriter.step(before->op, {rows}, {count, tokens.width, 1, 1});
            rewriter.enter(reader.name, reader.precision);
        }
        else if (isLinear(rewriter, &reader) ? tokens.joined || (scattered && shape[1] == tokens.width)
                                             : tokens.joined && reader.is<prim::Normalize>())
            result = gather(tokens.source, tokens.width);
        else
            return value;
        result = rewriter.reshape(result, shape);
        rewriter.offerName(result, rewriter.name(value));
        return gathered_[value] = result;
    }

    std::unordered_map<ValueId, Tokens> traced_;
    std::unordered_map<ValueId, ValueId> gathered_;
};

} // namespace

void gatherTokens(Schedule& schedule, Constants& constants)
{
    TokenTracer tracer;
    Rewriter::run(schedule, constants, [&](Rewriter& rewriter, Step& step) { tracer.rewrite(rewriter, step); });
}

} // namespace cv::oclnet::graph
