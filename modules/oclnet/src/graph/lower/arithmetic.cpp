// Element-wise operations, normalisations and reductions.
#include "base/error.hpp"
#include "graph/lower/rules.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::graph {

namespace {

bool keepsIntegers(const Unary& function)
{
    const auto isWhole = [](float value) { return value == std::trunc(value); };
    return functionOf(function.kind).has(trait::Whole) && isWhole(function.alpha) && isWhole(function.beta);
}

/// Reduces each run of neighbouring axes in turn, which gives the same as all at once for every kind.
ValueId reduceRuns(ScheduleBuilder& builder, ReduceKind kind, ValueId x, const std::vector<bool>& reduced)
{
    const ValueId input = x;
    for (int last = builder.rank(x); last > 0; --last)
    {
        int first = last;
        while (first > 0 && reduced[first - 1])
            --first;
        if (elementCount(builder.shape(x), first, last) != 1)
            x = builder.reduce(kind, x, first, last);
        last = first;
    }
    return x == input && kind == ReduceKind::L2 ? builder.unary(x, {UnaryKind::Abs}) : x;
}

/// Multiplies the halves of an axis by each other until one value is left.
ValueId multiplyAlong(ScheduleBuilder& builder, ValueId x, int axis)
{
    const int size = builder.shape(x)[axis], half = size / 2;
    if (size == 0)
    {
        Shape shape = builder.shape(x);
        shape[axis] = 1;
        return builder.broadcast(builder.scalar(1, builder.type(x)), shape);
    }
    if (size == 1)
        return x;
    const ValueId pairs =
        builder.binary(BinaryKind::Mul, builder.slice(x, axis, 0, half), builder.slice(x, axis, half, half));
    const ValueId product = multiplyAlong(builder, pairs, axis);
    return size % 2 == 0 ? product : builder.binary(BinaryKind::Mul, product, builder.slice(x, axis, size - 1, 1));
}

Tensor integerRange(int64_t start, int64_t step, int count)
{
    std::vector<int64_t> values(count);
    for (int i = 0; i < count; ++i)
        values[i] = static_cast<int64_t>(static_cast<uint64_t>(start) + static_cast<uint64_t>(step) * i);
    return Tensor::ofInts(std::move(values));
}

Tensor floatRange(float start, float step, int count)
{
    std::vector<float> values(count);
    for (int i = 0; i < count; ++i)
        values[i] = start + step * static_cast<float>(i);
    return Tensor::ofFloats({count}, std::move(values));
}

/// May be negative, and is not finite for a step of 0.
double rangeLength(const Tensor& start, const Tensor& limit, const Tensor& step)
{
    if (start.type() == DataType::Float)
        return std::ceil((double{limit.floats()[0]} - start.floats()[0]) / step.floats()[0]);
    const auto wide = [](const Tensor& tensor) { return static_cast<double>(tensor.ints()[0]); };
    return std::ceil((wide(limit) - wide(start)) / wide(step));
}

} // namespace

std::vector<bool> reducedAxes(bool emptyMeansNone, const NodeInputs& in, int rank)
{
    const std::vector<int> axes = in.has(1) ? checkedAxes(in.integers(1, "axes"), rank) : std::vector<int>();
    std::vector<bool> reduced(rank, axes.empty() && !emptyMeansNone);
    for (const int axis : axes)
        reduced[axis] = true;
    return reduced;
}

Results lower(const BatchNorm& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(5);
    const Shape& shape = builder.shape(in.real(0));
    Shape perChannel(shape.size(), 1);
    if (shape.size() > 1)
        perChannel[1] = shape[1];
    const auto parameter = [&](size_t index, const char* role) {
        if (builder.size(in.real(index)) != elementCount(perChannel))
            fail("the ", role, " has ", builder.size(in[index]), " values for ", elementCount(perChannel), " channels");
        return builder.reshape(in[index], perChannel);
    };
    const ValueId scale = parameter(1, "scale"), bias = parameter(2, "bias"), mean = parameter(3, "mean");
    const ValueId variance = builder.unary(parameter(4, "variance"), {UnaryKind::Affine, 1, op.epsilon});
    const ValueId factor = builder.binary(BinaryKind::Div, scale, builder.unary(variance, {UnaryKind::Sqrt}));
    const ValueId shift = builder.binary(BinaryKind::Sub, bias, builder.binary(BinaryKind::Mul, mean, factor));
    return {builder.binary(BinaryKind::Add, builder.binary(BinaryKind::Mul, in[0], factor), shift)};
}

Results lower(const Normalize& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    const Shape& shape = builder.shape(in.real(0));
    const int axis = checkedAxis(op.axis, builder.rank(in[0]));
    if (op.groups < 1 || shape[axis] % op.groups != 0)
        fail("cannot split axis ", axis, " of ", toString(shape), " into ", op.groups, " groups");
    const int rank = builder.rank(in[0]);
    if (op.groups == 1)
        return {builder.step(prim::Normalize{axis, rank, op.epsilon}, {in[0]}, shape)};
    if (op.groups == shape[axis] && axis + 1 < rank)
        return {builder.step(prim::Normalize{axis + 1, rank, op.epsilon}, {in[0]}, shape)};
    const Shape grouped = {elementCount(shape, 0, axis), op.groups, elementCount(shape, axis) / op.groups};
    const ValueId result = builder.step(prim::Normalize{2, 3, op.epsilon}, {builder.reshape(in[0], grouped)}, grouped);
    return {builder.reshape(result, shape)};
}

Results lower(const Softmax& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    const Shape& shape = builder.shape(in.real(0));
    const int axis = checkedAxis(op.axis, builder.rank(in[0]));
    if (!op.flatten || elementCount(shape, axis + 1) == 1)
        return {builder.step(prim::Softmax{axis, op.log}, {in[0]}, shape)};
    const Shape rows = {elementCount(shape, 0, axis), elementCount(shape, axis)};
    return {builder.reshape(builder.step(prim::Softmax{1, op.log}, {builder.reshape(in[0], rows)}, rows), shape)};
}

Results lower(const Unary& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    return {builder.unary(keepsIntegers(op) ? in[0] : in.real(0), op)};
}

Results lower(const Binary& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    return {builder.binary(op.kind, in[0], in[1])};
}

Results lower(const Select&, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3);
    return {builder.select(in[0], in[1], in[2])};
}

Results lower(const Choose&, ScheduleBuilder&, const NodeInputs& in)
{
    in.expect(3);
    return {in[in.chosenBranch()]};
}

Results lower(const Cast& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    const ValueId x = builder.cast(in[0], op.to);
    if (op.bits != 0 && (op.to != DataType::Int || (op.bits != 8 && op.bits != 16 && op.bits != 32)))
        fail("only integers wrap around, and into 8, 16 or 32 bits");
    if (op.bits == 0)
        return {x};
    if (op.bits == 32 && !builder.constant(x))
        return {builder.step(prim::Integer{op.isSigned ? prim::Integer::Kind::Wrap : prim::Integer::Kind::Unsigned},
                             {x, x}, builder.shape(x), DataType::Int)};
    const ValueId count = builder.integer(int64_t{1} << op.bits);
    if (!op.isSigned)
        return {builder.binary(BinaryKind::Modulo, x, count)};
    const ValueId half = builder.integer(int64_t{1} << (op.bits - 1));
    const ValueId shifted = builder.binary(BinaryKind::Modulo, builder.binary(BinaryKind::Add, x, half), count);
    return {builder.binary(BinaryKind::Sub, shifted, half)};
}

Results lower(const Reduce& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1, 1);
    const Shape& shape = builder.shape(in[0]);
    const std::vector<bool> reduced = reducedAxes(op.emptyAxesMeanNone, in, builder.rank(in[0]));
    Shape result;
    int count = 1;
    for (size_t axis = 0; axis < shape.size(); ++axis)
    {
        count *= reduced[axis] ? shape[axis] : 1;
        if (!reduced[axis] || op.keepDims)
            result.push_back(reduced[axis] ? 1 : shape[axis]);
    }
    if (op.kind != ReduceKind::Mean || builder.type(in[0]) == DataType::Float)
        return {builder.reshape(reduceRuns(builder, op.kind, in[0], reduced), result)};
    // A mean of integers is cut once, at the end.
    const ValueId sum = builder.reshape(reduceRuns(builder, ReduceKind::Sum, in[0], reduced), result);
    return {builder.binary(BinaryKind::Div, sum, builder.addConstant(Tensor::ofInts({}, {count})))};
}

Results lower(const Product& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1, 1);
    ValueId x = in[0];
    const std::vector<bool> reduced = reducedAxes(op.emptyAxesMeanNone, in, builder.rank(x));
    Shape result;
    for (int axis = 0; axis < builder.rank(x); ++axis)
    {
        x = reduced[axis] ? multiplyAlong(builder, x, axis) : x;
        if (!reduced[axis] || op.keepDims)
            result.push_back(builder.shape(x)[axis]);
    }
    return {builder.reshape(x, result)};
}

Results lower(const TopK& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    const int axis = checkedAxis(op.axis, builder.rank(in[0]));
    Shape shape = builder.shape(in[0]);
    const std::vector<int64_t>& k = in.integers(1, "count");
    if (k.size() != 1 || k[0] < 0 || k[0] > shape[axis])
        fail("k must be one number between 0 and ", shape[axis]);
    if (shape[axis] > maxExactInteger)
        fail("ranks an axis of ", shape[axis], ", but indices are exact only up to ", maxExactInteger);
    shape[axis] = static_cast<int>(k[0]);
    Results results = {builder.addValue(shape, builder.type(in[0])), builder.addValue(shape, DataType::Int)};
    if (elementCount(shape) != 0)
        builder.addStep(prim::TopK{axis, op.largest, op.preferLast}, {in[0]}, results);
    return results;
}

Results lower(const Range&, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3);
    const Tensor &start = in.known(0, "start"), &limit = in.known(1, "limit"), &step = in.known(2, "step");
    for (const Tensor& part : {start, limit, step})
        if (part.size() != 1 || part.type() != start.type())
            fail("the start, limit and step must be single numbers of one type");
    const double length = rangeLength(start, limit, step);
    if (!std::isfinite(length) || length > maxElements)
        fail("the range has no end, or is over the limit of ", maxElements, " elements");
    const int count = static_cast<int>(std::max(length, 0.));
    const auto make = [&] {
        return start.type() == DataType::Int ? integerRange(start.ints()[0], step.ints()[0], count)
                                             : floatRange(start.floats()[0], step.floats()[0], count);
    };
    return {builder.addConstant(builder.constants().derive({"range", {start, limit, step}, count, make}))};
}

} // namespace cv::oclnet::graph
