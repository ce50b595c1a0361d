// Steps that only move values, which a back end tries to leave to their neighbours.
#include "ops/random_graphs/blocks.hpp"

#include <numeric>

namespace cv::oclnet::test::random_graphs {
namespace {

using namespace graph;

std::vector<int> someOrder(Draft& draft, int count)
{
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int place = count - 1; place > 0; --place)
        std::swap(order[place], order[draft.random.between(0, place)]);
    return order;
}

/// A position inside an axis, which is often on a whole vector.
int someCut(Draft& draft, int size)
{
    Draft::require(size > 1);
    const int unit = size > 8 && draft.random.oneIn(2) ? 8 : 1;
    return unit * draft.random.between(1, (size - 1) / unit);
}

/// Something to join with `x`: an earlier tensor, a constant, an input, or a new result of any kind of step.
Value somePart(Draft& draft, const Value& x, int axis)
{
    const Shape shape = with(x.shape, axis, draft.random.oneIn(2) ? 8 : draft.random.between(1, 5));
    switch (draft.random.between(0, 6))
    {
    case 0: return draft.weights(draft.random.floats(shape));
    case 1: return draft.input(draft.random.floats(shape));
    case 2: return activate(draft, x);
    case 3: return layerNorm(draft, x, x.rank() - 1);
    case 4:
    case 5:
        if (x.rank() == 4 && (axis == 1 || draft.random.oneIn(2)))
            return convolve(draft, x, axis == 1 ? someChannels(draft) : x.size(1));
        return linear(draft, x, axis == x.rank() - 1 ? someChannels(draft) : x.size(-1));
    default: return draft.relativeOf(x, axis);
    }
}

Value joinedAlong(Draft& draft, const Value& x, int axis)
{
    std::vector<Value> parts = {x};
    for (int left = draft.random.between(1, 3); left > 0; --left)
        parts.push_back(somePart(draft, x, axis));
    std::swap(parts.front(), parts[draft.random.between(0, 1)]);
    return concat(draft, parts, axis);
}

Value concatenation(Draft& draft, const Value& x)
{
    const Value y = joinedAlong(draft, x, someAxisOf(draft, x));
    return draft.random.oneIn(3) ? activate(draft, scaleAndShift(draft, y, someAxisOf(draft, y))) : y;
}

/// A tensor may be a part of several, and several times.
Value nestedConcatenation(Draft& draft, const Value& x)
{
    const int axis = someAxisOf(draft, x);
    const Value inner = joinedAlong(draft, x, axis);
    if (draft.random.oneIn(2))
        return joinedAlong(draft, inner, draft.random.oneIn(2) ? axis : someAxisOf(draft, x));
    return concat(draft, {joinedAlong(draft, x, axis), inner, draft.random.oneIn(2) ? x : inner}, axis);
}

Value splitAndJoin(Draft& draft, const Value& x)
{
    const int axis = someAxisOf(draft, x), cut = someCut(draft, x.size(axis));
    std::vector<Value> parts = split(draft, x, axis, {cut, x.size(axis) - cut});
    Value& changed = parts[draft.random.between(0, 1)];
    changed = draft.random.oneIn(4) ? changed : somePart(draft, changed, axis);
    if (draft.random.oneIn(2))
        std::swap(parts[0], parts[1]);
    return concat(draft, parts, axis);
}

Value slicing(Draft& draft, const Value& x)
{
    const int axis = someAxisOf(draft, x), size = x.size(axis);
    const int start = draft.random.oneIn(3) ? 0 : someCut(draft, size),
              end = draft.random.oneIn(2) ? size : someCut(draft, size);
    return slice(draft, x, axis, start, end, draft.random.oneIn(4) ? 2 : 1);
}

/// Swin's and YOLOv5's: the four cells of each 2x2 block become channels.
Value patchMerging(Draft& draft, const Value& x)
{
    Draft::require(x.rank() == 4);
    const int rows = draft.random.between(1, 2), height = x.size(rows) / 2 * 2, width = x.size(rows + 1) / 2 * 2;
    std::vector<Value> cells(4);
    for (int cell = 0; cell < 4; ++cell)
        cells[cell] = slice(draft, slice(draft, x, rows, cell % 2, height, 2), rows + 1, cell / 2, width, 2);
    return concat(draft, cells, rows == 1 ? 3 : 1);
}

Value rolling(Draft& draft, const Value& x)
{
    const int axis = someAxisOf(draft, x);
    return roll(draft, x, axis, someCut(draft, x.size(axis)));
}

Value transposition(Draft& draft, const Value& x)
{
    return transpose(draft, x, someOrder(draft, x.rank()));
}

/// A function between a transpose and its inverse, or another.
Value functionBetweenTransposes(Draft& draft, const Value& x)
{
    const std::vector<int> order = someOrder(draft, x.rank());
    std::vector<int> back(order.size());
    for (int axis = 0; axis < x.rank(); ++axis)
        back[order[axis]] = axis;
    const Value turned = transpose(draft, x, order),
                y = activate(draft, scaleAndShift(draft, turned, someAxisOf(draft, x)));
    return transpose(draft, y, draft.random.oneIn(3) ? order : back);
}

/// To any shape, whose axes need not begin where the old ones do.
Value reshaping(Draft& draft, const Value& x)
{
    Shape shape(draft.random.between(2, 5), -1);
    int rest = elementCount(x.shape);
    for (size_t axis = shape.size() - 1; axis > 0; --axis)
    {
        shape[axis] = draft.random.oneIn(8) ? 1 : someDivisorOf(draft, rest);
        rest /= shape[axis];
    }
    return reshape(draft, x, shape);
}

/// An axis is cut in two, all are mixed, and they are read in the old shape.
Value shuffling(Draft& draft, const Value& x)
{
    Draft::require(x.rank() < 6);
    const int axis = someAxisOf(draft, x);
    Shape shape = with(x.shape, axis, someDivisorOf(draft, x.size(axis)));
    shape.insert(shape.begin() + axis, -1);
    return reshape(draft, transposition(draft, reshape(draft, x, shape)), x.shape);
}

Value padding(Draft& draft, const Value& x)
{
    std::vector<int> pads(2 * x.shape.size());
    for (int left = 3; left > 0; --left)
    {
        const int axis = x.rank() == 4 && !draft.random.oneIn(4) ? draft.random.between(2, 3) : someAxisOf(draft, x);
        ++pads[axis + draft.random.between(0, 1) * x.rank()];
    }
    return draft.apply(Pad{draft.random.oneIn(2) ? PadMode::Constant : PadMode::Edge}, {x, draft.list(pads)});
}

Value gathering(Draft& draft, const Value& x)
{
    const int axis = someAxisOf(draft, x);
    const Shape shape = x.rank() > 2 && draft.random.oneIn(3) ? Shape() : Shape{draft.random.between(1, 9)};
    return draft.apply(Gather{axis}, {x, draft.constant(draft.random.ints(shape, 0, x.size(axis) - 1))});
}

/// Each position along an axis twice, as for heads that share keys.
Value repeating(Draft& draft, const Value& x)
{
    Draft::require(x.rank() < 6);
    const int axis = someAxisOf(draft, x);
    Shape shape = x.shape;
    shape.insert(shape.begin() + axis + 1, 1);
    const Value twice = draft.apply(Expand{}, {reshape(draft, x, shape), draft.list(with(shape, axis + 1, 2))});
    return reshape(draft, twice, with(x.shape, axis, -1));
}

} // namespace

std::vector<Block> movementBlocks()
{
    return {{"concatenation", concatenation},
            {"concatenation", concatenation},
            {"nestedConcatenation", nestedConcatenation},
            {"splitAndJoin", splitAndJoin},
            {"slicing", slicing},
            {"patchMerging", patchMerging},
            {"rolling", rolling},
            {"transposition", transposition},
            {"functionBetweenTransposes", functionBetweenTransposes},
            {"reshaping", reshaping},
            {"shuffling", shuffling},
            {"padding", padding},
            {"gathering", gathering},
            {"repeating", repeating}};
}

} // namespace cv::oclnet::test::random_graphs
