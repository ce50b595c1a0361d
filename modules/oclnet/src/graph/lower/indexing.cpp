// Reading and writing at positions that a tensor gives, and running sums.
#include "base/error.hpp"
#include "graph/fold.hpp"
#include "graph/lower/windows.hpp"

#include <algorithm>

namespace cv::oclnet::graph {

namespace {

/// (outer, size, inner), with `axis` in the middle.
Shape aroundAxis(const Shape& shape, int axis)
{
    return {elementCount(shape, 0, axis), shape[axis], elementCount(shape, axis + 1)};
}

/// Known indices must lie on an axis of `length`. For others, the length must be one that floats can count.
void checkIndices(ScheduleBuilder& builder, ValueId indices, int length)
{
    const Tensor& known = builder.constant(indices);
    if (!known && length > maxExactInteger)
        fail("indexes ", length, " positions, but indices are exact only up to ", maxExactInteger, " at run time");
    if (!known)
        return;
    builder.constants().spend(known.size());
    for (const int64_t index : known.ints())
        if (index < -length || index >= length)
            fail("index ", index, " is out of range for an axis of ", length);
}

ValueId gatherElements(ScheduleBuilder& builder, ValueId x, ValueId indices)
{
    const Shape result = {builder.shape(x)[0], builder.shape(indices)[1], builder.shape(x)[2]};
    const ValueId folded =
        builder.tryFold("gather elements", {x, indices}, elementCount(result),
                        [&](const auto& known) { return fold::gatherElements(known[0], known[1], result); });
    return folded != noValue ? folded : builder.step(prim::GatherElements{}, {x, indices}, result, builder.type(x));
}

/// Checks indices that have a place for each element of their own, and returns their axis.
int checkedElementAxis(ScheduleBuilder& builder, ValueId x, ValueId indices, int givenAxis)
{
    const Shape &shape = builder.shape(x), &own = builder.shape(indices);
    const int axis = checkedAxis(givenAxis, builder.rank(x));
    bool fits = own.size() == shape.size();
    for (int other = 0; fits && other < builder.rank(x); ++other)
        fits = other == axis || own[other] <= shape[other];
    if (!fits)
        fail("indices of ", toString(own), " do not suit a tensor of ", toString(shape));
    checkIndices(builder, indices, shape[axis]);
    return axis;
}

/// For rows of indices into the axes of `shape` from `first` on: the last axis that they index, plus one.
int endOfIndexedAxes(const Shape& shape, const Shape& indices, int first)
{
    const int rank = static_cast<int>(shape.size());
    if (first < 0 || first >= static_cast<int>(indices.size()) || indices.back() < 1 || indices.back() > rank - first ||
        !std::equal(shape.begin(), shape.begin() + first, indices.begin()))
        fail("indices of ", toString(indices), " do not suit a tensor of ", toString(shape));
    return first + indices.back();
}

/// The row-major position in a tensor of `sizes` that each row of indices names, as a column. If one of a row is out
/// of range, so is its position.
ValueId flatPositions(ScheduleBuilder& builder, ValueId indices, const Shape& sizes)
{
    const int axes = static_cast<int>(sizes.size()), total = elementCount(sizes);
    const ValueId rows = builder.reshape(indices, {builder.size(indices) / axes, axes});
    for (int axis = 0; axis < axes; ++axis)
        checkIndices(builder, builder.slice(rows, 1, axis, 1), builder.constant(rows) ? sizes[axis] : total);
    if (axes == 1)
        return rows;

    const std::vector<int> steps = denseStrides(sizes);
    const ValueId limits = integerList(builder, {sizes.begin(), sizes.end()}), zero = builder.scalar(0, DataType::Int);
    const ValueId fromEnd = builder.binary(BinaryKind::KeepIf, limits, builder.binary(BinaryKind::Less, rows, zero));
    const ValueId along = builder.binary(BinaryKind::Add, rows, fromEnd);
    const ValueId inside = builder.binary(BinaryKind::And, builder.binary(BinaryKind::LessOrEqual, zero, along),
                                          builder.binary(BinaryKind::Less, along, limits));
    const ValueId terms = builder.binary(BinaryKind::Mul, along, integerList(builder, {steps.begin(), steps.end()}));
    return builder.reduce(ReduceKind::Sum, builder.select(inside, terms, integerList(builder, {total})), 1, 2);
}

/// What rows of indices pick from a tensor whose axes from `last` on they leave whole.
Shape pickedShape(const Shape& shape, const Shape& indices, int last)
{
    Shape result(indices.begin(), indices.end() - 1);
    result.insert(result.end(), shape.begin() + last, shape.end());
    return result;
}

void checkUpdates(const ScheduleBuilder& builder, const NodeInputs& in, const Shape& expected)
{
    if (builder.shape(in[2]) != expected)
        fail("the updates should be ", toString(expected), ", not ", toString(builder.shape(in[2])));
    if (builder.type(in[2]) != builder.type(in[0]))
        fail("cannot mix integers and floats");
}

/// Entry `index` of a list that may be empty.
int entryOr(const std::vector<int>& list, size_t index, size_t count, int fallback)
{
    if (!list.empty() && list.size() != count)
        fail("has a list of ", list.size(), " strides, dilations or pads where ", count, " are needed");
    return list.empty() ? fallback : list[index];
}

} // namespace

ValueId scatter(ScheduleBuilder& builder, ScatterKind kind, ValueId x, ValueId indices, ValueId updates)
{
    if (builder.size(updates) == 0)
        return x;
    const ValueId folded = builder.tryFold(
        text("scatter ", int(kind)), {x, indices, updates}, int64_t{builder.size(x)} + builder.size(updates),
        [&](const auto& known) { return fold::scatter(kind, known[0], known[1], known[2]); });
    return folded != noValue
               ? folded
               : builder.step(prim::Scatter{kind}, {x, indices, updates}, builder.shape(x), builder.type(x));
}

ValueId sumSoFar(ScheduleBuilder& builder, const CumSum& op, ValueId x, int axis)
{
    const ValueId lines = builder.reshape(x, aroundAxis(builder.shape(x), axis));
    const ValueId folded = builder.tryFold(text("sum so far ", op.exclusive, op.reverse), {lines}, builder.size(x),
                                           [&](const auto& known) { return fold::cumSum(op, known[0]); });
    return builder.reshape(folded != noValue ? folded
                                             : builder.step(op, {lines}, builder.shape(lines), builder.type(x)),
                           builder.shape(x));
}

Results lower(const GatherElements& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    const int axis = checkedElementAxis(builder, in[0], in.indices(1), op.axis);
    const Shape& result = builder.shape(in[1]);
    ValueId x = in[0];
    for (int other = 0; other < builder.rank(x); ++other)
        x = other == axis ? x : builder.slice(x, other, 0, result[other]);
    const ValueId lines = builder.reshape(x, aroundAxis(builder.shape(x), axis));
    return {builder.reshape(gatherElements(builder, lines, builder.reshape(in[1], aroundAxis(result, axis))), result)};
}

Results lower(const GatherNd& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    const Shape &shape = builder.shape(in[0]), &indices = builder.shape(in.indices(1));
    const int first = op.batchAxes, last = endOfIndexedAxes(shape, indices, first),
              outer = elementCount(shape, 0, first);
    const ValueId positions = flatPositions(builder, in[1], {shape.begin() + first, shape.begin() + last});
    const ValueId x = builder.reshape(in[0], {outer, elementCount(shape, first, last), elementCount(shape, last)});
    const ValueId picked = gatherElements(
        builder, x, builder.reshape(positions, {outer, elementCount(indices, first, indices.size() - 1), 1}));
    return {builder.reshape(picked, pickedShape(shape, indices, last))};
}

Results lower(const ScatterElements& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3);
    const int axis = checkedElementAxis(builder, in[0], in.indices(1), op.axis);
    const Shape& shape = builder.shape(in[0]);
    checkUpdates(builder, in, builder.shape(in[1]));

    // Where the updates cover only a part of the other axes, the rest gets an index that is passed over.
    std::vector<int64_t> pads(2 * shape.size());
    for (int other = 0; other < builder.rank(in[0]); ++other)
        pads[shape.size() + other] = other == axis ? 0 : shape[other] - builder.shape(in[1])[other];
    const auto lines = [&](ValueId x) { return builder.reshape(x, aroundAxis(builder.shape(x), axis)); };
    const ValueId margins = integerList(builder, pads);
    const ValueId indices = lowerAs(Pad{}, builder, {in[1], margins, integerList(builder, {shape[axis]})});
    const ValueId updates = lowerAs(Pad{}, builder, {in[2], margins});
    return {builder.reshape(scatter(builder, op.kind, lines(in[0]), lines(indices), lines(updates)), shape)};
}

Results lower(const ScatterNd& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3);
    const Shape &shape = builder.shape(in[0]), &indices = builder.shape(in.indices(1));
    const int last = endOfIndexedAxes(shape, indices, 0), inner = elementCount(shape, last);
    checkUpdates(builder, in, pickedShape(shape, indices, last));
    const ValueId positions = flatPositions(builder, in[1], {shape.begin(), shape.begin() + last});
    const int count = builder.size(positions);
    const ValueId x = builder.reshape(in[0], {1, elementCount(shape, 0, last), inner});
    return {builder.reshape(scatter(builder, op.kind, x, builder.reshape(positions, {1, count, 1}),
                                    builder.reshape(in[2], {1, count, inner})),
                            shape)};
}

Results lower(const FoldWindows& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3);
    const Shape& shape = builder.shape(in[0]);
    const std::vector<int64_t>&sizes = in.integers(1, "sizes of the map"),
          &window = in.integers(2, "sizes of the window");
    const size_t axes = sizes.size();
    if (shape.size() != 3 || axes == 0 || 2 * axes > maxRank || window.size() != axes)
        fail("needs an input of rank 3, and a map and a window of one rank up to ", maxRank / 2);

    // The windows are added into a map with its padding, at positions that are (taps..., windows...).
    Shape padded;
    std::vector<Sweep> sweeps;
    for (size_t axis = 0; axis < axes; ++axis)
    {
        const Sweep& sweep = sweeps.emplace_back(
            checked({window[axis], entryOr(op.strides, axis, axes, 1), entryOr(op.dilations, axis, axes, 1),
                     entryOr(op.pads, axis, 2 * axes, 0), entryOr(op.pads, axes + axis, 2 * axes, 0)}));
        padded.push_back(checkedSize(checkedSize(sizes[axis]) + sweep.before + sweep.after));
        if (sweep.span() > padded.back())
            fail("a window of ", sweep.span(), " cells does not fit into ", padded.back());
    }
    const std::vector<int> steps = denseStrides(padded);
    ValueId positions = builder.scalar(0, DataType::Int);
    const auto addAxis = [&](size_t axis, int64_t count, int64_t step) {
        Shape line(2 * axes, 1);
        line[axis] = static_cast<int>(count);
        positions = builder.binary(BinaryKind::Add, positions, ramp(builder, 0, step, line));
    };
    for (size_t axis = 0; axis < axes; ++axis)
    {
        const Sweep& sweep = sweeps[axis];
        addAxis(axis, sweep.kernel, sweep.dilation * steps[axis]);
        addAxis(axes + axis, (padded[axis] - sweep.span()) / sweep.stride + 1, sweep.stride * steps[axis]);
    }
    const int taps = elementCount(builder.shape(positions), 0, axes),
              windows = elementCount(builder.shape(positions), axes);
    if (shape[1] % taps != 0 || shape[2] != windows)
        fail("an input of ", toString(shape), " does not suit ", windows, " windows of ", taps, " cells");

    const int maps = elementCount({shape[0], shape[1] / taps});
    builder.constants().setSizeDependent(true);
    const ValueId zeros = builder.broadcast(builder.scalar(0, builder.type(in[0])), {maps, elementCount(padded), 1});
    ValueId result = scatter(builder, ScatterKind::Add, zeros, builder.reshape(positions, {1, taps * windows, 1}),
                             builder.reshape(in[0], {maps, taps * windows, 1}));
    padded.insert(padded.begin(), {shape[0], shape[1] / taps});
    result = builder.reshape(result, padded);
    for (size_t axis = 0; axis < axes; ++axis)
        result = builder.slice(result, static_cast<int>(2 + axis), static_cast<int>(sweeps[axis].before),
                               static_cast<int>(sizes[axis]));
    return {result};
}

Results lower(const CumSum& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    return {sumSoFar(builder, op, in[0], checkedAxis(toInteger(in.number(1, "axis")), builder.rank(in[0])))};
}

} // namespace cv::oclnet::graph
