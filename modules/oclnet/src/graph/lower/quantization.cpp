// Between floats and the small integers that stand for them.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "graph/lower/rules.hpp"

namespace cv::oclnet::graph {

namespace {

/// A scale or a zero as floats that broadcast against x.
ValueId spreadOver(ScheduleBuilder& builder, ValueId x, ValueId parameter, int givenAxis, int block)
{
    parameter = builder.cast(parameter, DataType::Float);
    if (builder.size(parameter) == 1)
        return builder.reshape(parameter, {});
    const int axis = checkedAxis(givenAxis, builder.rank(x)), size = builder.shape(x)[axis];
    Shape shape = block > 0 ? builder.shape(x) : Shape(builder.rank(x), 1);
    shape[axis] = block > 0 ? blocksOf(size, block) : size;
    if (builder.shape(parameter) != (block == 0 ? Shape{size} : shape))
        fail("a scale or zero point of ", toString(builder.shape(parameter)), " does not suit axis ", axis, " of ",
             toString(builder.shape(x)));
    if (block <= 0)
        return builder.reshape(parameter, shape);
    return builder.gather(
        parameter, builder.binary(BinaryKind::Div, ramp(builder, 0, 1, {size}), integerList(builder, {block})), axis);
}

/// `zero` holds floats, or is noValue.
ValueId quantize(ScheduleBuilder& builder, ValueId x, ValueId scale, ValueId zero, const Quantize& range)
{
    ValueId y = builder.unary(builder.binary(BinaryKind::Div, x, scale), {UnaryKind::Round});
    if (zero != noValue)
        y = builder.binary(BinaryKind::Add, y, zero);
    return builder.cast(
        builder.unary(y, {UnaryKind::Clip, static_cast<float>(range.low), static_cast<float>(range.high)}),
        DataType::Int);
}

} // namespace

Results lower(const Quantize& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2, 1);
    const ValueId scale = spreadOver(builder, in[0], in[1], op.axis, op.block);
    const ValueId zero = in.has(2) ? spreadOver(builder, in[0], in[2], op.axis, op.block) : noValue;
    return {quantize(builder, builder.cast(in[0], DataType::Float), scale, zero, op)};
}

Results lower(const Dequantize& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1, 2);
    ValueId y = builder.cast(in[0], DataType::Float);
    if (in.has(2))
        y = builder.binary(BinaryKind::Sub, y, spreadOver(builder, y, in[2], op.axis, op.block));
    return {in.has(1) ? builder.binary(BinaryKind::Mul, y, spreadOver(builder, y, in[1], op.axis, op.block)) : y};
}

Results lower(const DynamicQuantize&, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    const ValueId x = in.real(0), zero = builder.scalar(0);
    const auto extreme = [&](ReduceKind kind, BinaryKind withZero) {
        // Axis by axis, so that many lines share the work.
        ValueId result = x;
        for (int axis = builder.rank(x) - 1; axis >= 0; --axis)
            result = builder.shape(x)[axis] == 1 ? result : builder.reduce(kind, result, axis, axis + 1);
        return builder.binary(withZero, builder.reshape(result, {}), zero);
    };
    const ValueId low = extreme(ReduceKind::Min, BinaryKind::Min), high = extreme(ReduceKind::Max, BinaryKind::Max);
    const ValueId step =
        builder.binary(BinaryKind::Div, builder.binary(BinaryKind::Sub, high, low), builder.scalar(255));
    const ValueId scale = builder.select(step, step, builder.scalar(1));
    const ValueId point = quantize(builder, builder.unary(low, {UnaryKind::Affine, -1}), scale, noValue, {});
    return {quantize(builder, x, scale, builder.cast(point, DataType::Float), {}), scale, point};
}

} // namespace cv::oclnet::graph
