// Operations that find a number of things which depends on the data. What they find comes first, and zeros fill the
// rest, so that all of it is safe to use as indices.
#include "base/error.hpp"
#include "graph/lower/rules.hpp"

#include <algorithm>
#include <limits>

namespace cv::oclnet::graph {

namespace {

/// The rows of integers (count, columns) whose flag is 1, moved to the front; and their number.
Results keepRows(ScheduleBuilder& builder, ValueId rows, ValueId flags)
{
    const int count = builder.shape(rows)[0], columns = builder.shape(rows)[1];
    if (count > maxExactInteger)
        fail("picks among ", count, " rows, but indices are exact only up to ", maxExactInteger, " at run time");
    flags = builder.reshape(flags, {1, count, 1});
    const ValueId soFar = sumSoFar(builder, {}, flags, 1);
    const ValueId places =
        builder.select(flags, builder.unary(soFar, {UnaryKind::Affine, 1, -1}), integerList(builder, {count}));
    builder.constants().setSizeDependent(true);
    const ValueId zeros = builder.broadcast(builder.scalar(0, DataType::Int), {1, count, columns});
    const ValueId kept =
        scatter(builder, ScatterKind::Replace, zeros, places, builder.reshape(rows, {1, count, columns}));
    return {builder.reshape(kept, {count, columns}), builder.reshape(builder.slice(soFar, 1, count - 1, 1), {1})};
}

/// For each element of a tensor of `shape`, its position along `axis`, as a column.
ValueId positionsAlong(ScheduleBuilder& builder, const Shape& shape, size_t axis)
{
    Shape line(shape.size(), 1);
    line[axis] = shape[axis];
    return builder.reshape(builder.broadcast(ramp(builder, 0, 1, line), shape), {elementCount(shape), 1});
}

ValueId cornersOf(ScheduleBuilder& builder, ValueId centredBoxes)
{
    const ValueId centres = builder.slice(centredBoxes, 2, 0, 2);
    const ValueId halves = builder.unary(builder.slice(centredBoxes, 2, 2, 2), {UnaryKind::Affine, 0.5f});
    return builder.concat(
        {builder.binary(BinaryKind::Sub, centres, halves), builder.binary(BinaryKind::Add, centres, halves)}, 2);
}

} // namespace

Results lower(const NonZero&, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    const Shape shape = builder.rank(in[0]) == 0 ? Shape{1} : builder.shape(in[0]);
    if (elementCount(shape) == 0)
        return {builder.addValue({static_cast<int>(shape.size()), 0}, DataType::Int), integerList(builder, {0})};
    std::vector<ValueId> columns;
    columns.reserve(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis)
        columns.push_back(positionsAlong(builder, shape, axis));
    const ValueId flags = builder.binary(BinaryKind::Or, in[0], builder.scalar(0, builder.type(in[0])));
    const Results found = keepRows(builder, builder.concat(columns, 1), flags);
    return {builder.transpose(found[0], {1, 0}), found[1]};
}

Results lower(const NonMaxSuppression& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2, 3);
    const Shape &boxes = builder.shape(in.real(0)), &scores = builder.shape(in.real(1));
    if (scores.size() != 3 || boxes != Shape{scores[0], scores[2], 4})
        fail("boxes of ", toString(boxes), " do not suit scores of ", toString(scores));
    const double most = in.has(2) ? in.number(2, "most boxes of a class") : 0;
    const prim::Suppress suppress{static_cast<float>(in.has(3) ? in.number(3, "overlap") : 0),
                                  in.has(4) ? static_cast<float>(in.number(4, "least score"))
                                            : -std::numeric_limits<float>::infinity()};
    if (!(suppress.overlap >= 0 && suppress.overlap <= 1))
        fail("the overlap of ", suppress.overlap, " is not between 0 and 1");
    if (scores[2] > maxExactInteger)
        fail("has ", scores[2], " boxes, but indices are exact only up to ", maxExactInteger, " at run time");
    const Shape shape = {scores[0], scores[1], static_cast<int>(std::clamp<int64_t>(toInteger(most), 0, scores[2]))};
    if (elementCount(shape) == 0)
        return {builder.addValue({0, 3}, DataType::Int), integerList(builder, {0})};

    const ValueId kept =
        builder.step(suppress, {op.centred ? cornersOf(builder, in[0]) : in[0], in[1]}, shape, DataType::Int);
    const ValueId column = builder.reshape(kept, {elementCount(shape), 1});
    const ValueId rows =
        builder.concat({positionsAlong(builder, shape, 0), positionsAlong(builder, shape, 1), column}, 1);
    return keepRows(builder, rows, builder.binary(BinaryKind::Less, builder.scalar(-1, DataType::Int), column));
}

} // namespace cv::oclnet::graph
