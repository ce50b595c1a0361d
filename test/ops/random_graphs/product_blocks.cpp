// Linear layers on tokens, and other matrix products.
#include "ops/random_graphs/blocks.hpp"

#include <numeric>

namespace cv::oclnet::test::random_graphs {
namespace {

using namespace graph;

Value linearLayer(Draft& draft, const Value& x)
{
    const Value y = linear(draft, x, draft.random.oneIn(4) ? draft.random.between(60, 200) : someChannels(draft));
    return draft.random.oneIn(2) ? activate(draft, y) : y;
}

/// With the layer scale and the residual of a transformer.
Value perceptron(Draft& draft, const Value& input)
{
    const Value x = asTokens(draft, input), normal = draft.random.oneIn(2) ? layerNorm(draft, x, 2) : x;
    Value y = linear(draft, activate(draft, linear(draft, normal, 2 * someChannels(draft))), x.size(2));
    if (draft.random.oneIn(2))
        y = multiply(draft, y, valuesAlong(draft, y, draft.random.oneIn(6) ? 1 : 2));
    return add(draft, y, draft.relativeOf(x));
}

/// Two layers read one tensor, or are the halves of one, and one is the other's gate.
Value gatedLayer(Draft& draft, const Value& input)
{
    const Value x = asTokens(draft, input);
    const int channels = someChannels(draft);
    const std::vector<Value> both = draft.random.oneIn(2)
                                        ? split(draft, linear(draft, x, 2 * channels), 2, {channels, channels})
                                        : std::vector{linear(draft, x, channels), linear(draft, x, channels)};
    return multiply(draft, both[1], activate(draft, both[0]));
}

Value siblingLayers(Draft& draft, const Value& input)
{
    const Value x = asTokens(draft, input);
    const int axis = draft.random.between(0, 2), channels = someChannels(draft);
    std::vector<Value> branches(draft.random.between(2, 4));
    for (Value& branch : branches)
    {
        const Value source = nearly(draft, x);
        branch = linear(draft, source, axis == 2 ? someChannels(draft) : channels);
        if (draft.random.oneIn(3))
            branch = activate(draft, branch);
        else if (draft.random.oneIn(3)) // a later sibling may need an earlier one
            branch = add(draft, branch, reduce(draft, ReduceKind::Mean, branches.front(), {2}));
    }
    return concat(draft, branches, axis);
}

/// MLP-Mixer's: a layer across the tokens.
Value tokenMixing(Draft& draft, const Value& input)
{
    const Value x = asTokens(draft, input);
    return add(draft, x, transpose(draft, linear(draft, transpose(draft, x, {0, 2, 1}), x.size(1)), {0, 2, 1}));
}

/// A class token before the others, and their positions added.
Value embedding(Draft& draft, const Value& input)
{
    const Value x = asTokens(draft, input), token = draft.weights(draft.random.floats({1, 1, x.size(2)}));
    const Value all = concat(draft, {draft.apply(Expand{}, {token, draft.list({x.size(0), 1, 1})}), x}, 1);
    return add(draft, all, draft.weights(draft.random.floats(with(all.shape, 0, 1))));
}

Value swapLastAxes(Draft& draft, const Value& x)
{
    std::vector<int> order(x.rank());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order.end()[-1], order.end()[-2]);
    return transpose(draft, x, order);
}

/// An operand that broadcasts against the leading axes of `x`, as a constant or as another input.
Value otherOperand(Draft& draft, const Value& x, int rows, int columns, int depth)
{
    Shape shape(x.shape.begin() + draft.random.between(0, x.rank() - 2), x.shape.end() - 2);
    for (int& size : shape)
        size = draft.random.oneIn(3) ? 1 : size;
    shape.insert(shape.end(), {rows, columns});
    Draft::require(elementCount(shape) < 30000);
    const float limit = std::sqrt(3.f / static_cast<float>(depth));
    const Tensor values = draft.random.floats(shape, -limit, limit);
    return draft.random.oneIn(2) ? draft.weights(values) : draft.input(values);
}

/// What may be fused after a product.
Value followed(Draft& draft, Value y)
{
    if (draft.random.oneIn(3))
        y = add(draft, y, valuesAlong(draft, y, y.rank() - draft.random.between(1, 2)));
    if (draft.random.oneIn(3))
        y = activate(draft, y);
    return draft.random.oneIn(3) ? add(draft, y, draft.relativeOf(y)) : y;
}

Value productWithAnother(Draft& draft, const Value& x)
{
    Draft::require(x.rank() > 1);
    const MatMul op{draft.random.oneIn(3), draft.random.oneIn(3)};
    const bool onLeft = draft.random.oneIn(2);
    const int depth = x.size((onLeft ? op.transposeA : !op.transposeB) ? -2 : -1), size = someChannels(draft);
    const bool depthFirst = onLeft ? !op.transposeB : op.transposeA;
    const Value other = otherOperand(draft, x, depthFirst ? depth : size, depthFirst ? size : depth, depth);
    return followed(draft, draft.apply(op, onLeft ? std::vector{x, other} : std::vector{other, x}));
}

Value productOfResults(Draft& draft, const Value& x)
{
    Draft::require(x.rank() > 1);
    const bool overColumns = draft.random.oneIn(2);
    const Value other = draft.relativeOf(x, x.rank() - (overColumns ? 2 : 1));
    const int depth = x.size(overColumns ? -1 : -2);
    Draft::require(1. * elementCount(x.shape) * other.size(overColumns ? -2 : -1) < 1e7);
    const Value y = draft.random.oneIn(2) ? draft.apply(MatMul{!overColumns, overColumns}, {x, other})
                                          : draft.apply(MatMul{}, {overColumns ? x : swapLastAxes(draft, x),
                                                                   overColumns ? swapLastAxes(draft, other) : other});
    return followed(draft, scaled(draft, y, 1 / std::sqrt(static_cast<float>(depth))));
}

} // namespace

std::vector<Block> productBlocks()
{
    return {{"linearLayer", linearLayer},
            {"perceptron", perceptron},
            {"gatedLayer", gatedLayer},
            {"siblingLayers", siblingLayers},
            {"tokenMixing", tokenMixing},
            {"embedding", embedding},
            {"productWithAnother", productWithAnother},
            {"productOfResults", productOfResults}};
}

} // namespace cv::oclnet::test::random_graphs
