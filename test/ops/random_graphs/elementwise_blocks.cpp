// Functions of each element: chains, diamonds and broadcast operands.
#include "ops/random_graphs/blocks.hpp"

namespace cv::oclnet::test::random_graphs {
namespace {

using namespace graph;

Value combined(Draft& draft, const Value& a, const Value& b)
{
    const auto kind =
        draft.random.pick<BinaryKind>({BinaryKind::Add, BinaryKind::Sub, BinaryKind::Sub, BinaryKind::Mul,
                                       BinaryKind::Div, BinaryKind::Min, BinaryKind::Max, BinaryKind::PRelu});
    if (kind != BinaryKind::Div)
        return draft.apply(Binary{kind}, {a, b});
    return divide(draft, a, draft.apply(Unary{UnaryKind::Affine, 1, 0.5f}, {unary(draft, UnaryKind::Abs, b)}));
}

/// A constant or another input, with any of the axes of `x`.
Value broadcastOperand(Draft& draft, const Value& x)
{
    Shape shape(x.shape.begin() + draft.random.between(0, x.rank() - 1), x.shape.end());
    for (int& size : shape)
        size = size == 1 && draft.random.oneIn(6) ? 3 : draft.random.oneIn(2) ? 1 : size;
    const Tensor values = draft.random.floats(shape);
    if (draft.random.oneIn(2))
        return draft.weights(values);
    return draft.random.oneIn(2) ? draft.input(values) : activate(draft, draft.input(values));
}

Value withBroadcast(Draft& draft, const Value& x)
{
    const Value other = broadcastOperand(draft, x);
    return draft.random.oneIn(2) ? combined(draft, x, other) : combined(draft, other, x);
}

/// Each node reads any before it, so paths part and meet again. It may be longer and wider than one kernel takes.
Value expression(Draft& draft, const Value& x)
{
    const std::vector<Unary> functions = {{UnaryKind::Relu},
                                          {UnaryKind::Tanh},
                                          {UnaryKind::Sigmoid},
                                          {UnaryKind::Abs},
                                          {UnaryKind::Affine, -0.5f, 1},
                                          {UnaryKind::Clip, -0.5f, 1},
                                          {UnaryKind::Erf},
                                          {UnaryKind::Elu, 1, 1},
                                          {UnaryKind::HardSwish}};
    std::vector<Value> terms = {x};
    for (int left = draft.random.between(2, draft.random.oneIn(4) ? 24 : 7); left > 0; --left)
    {
        const Value last = terms.back();
        if (draft.random.oneIn(3))
        {
            const Value source = draft.random.oneIn(3) ? draft.random.pick(terms) : last;
            terms.push_back(draft.apply(draft.random.pick(functions), {source}));
            continue;
        }
        const Value other = draft.random.oneIn(4)   ? broadcastOperand(draft, last)
                            : draft.random.oneIn(4) ? draft.relativeOf(x)
                                                    : draft.random.pick(terms);
        terms.push_back(draft.random.oneIn(2) ? combined(draft, last, other) : combined(draft, other, last));
    }
    return terms.back();
}

/// A result that is read both through another step and directly, so that fusing the two ends would make a cycle.
Value diamondAroundAStep(Draft& draft, const Value& x)
{
    const Value first = activate(draft, x);
    const int axis = someAxisOf(draft, x);
    const Value through = draft.random.oneIn(2) ? softmax(draft, first, axis) : roll(draft, first, axis, 1);
    return combined(draft, through, first);
}

Value selection(Draft& draft, const Value& x)
{
    const Value condition = draft.constant(draft.random.ints(broadcastOperand(draft, x).shape, 0, 1));
    return draft.apply(Select{}, {condition, activate(draft, x), draft.relativeOf(x)});
}

} // namespace

std::vector<Block> elementwiseBlocks()
{
    return {{"activate", activate},     {"withBroadcast", withBroadcast},           {"expression", expression},
            {"expression", expression}, {"diamondAroundAStep", diamondAroundAStep}, {"selection", selection}};
}

} // namespace cv::oclnet::test::random_graphs
