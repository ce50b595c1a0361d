// Pooling and local response normalisation.
#include "base/error.hpp"
#include "graph/lower/windows.hpp"

#include <limits>

namespace cv::oclnet::graph {

namespace {

/// The row-major position in x of the maximum of each window. Of equal values, the first counts.
ValueId positionsOfMaxima(ScheduleBuilder& builder, ValueId x, const Window& window, const Shape& result)
{
    const Shape& input = builder.shape(x);
    const Sweep rows = vertical(window), columns = horizontal(window);
    // A whole stride more at the end holds the last window of sizes that round up.
    const std::vector<int64_t> pads = {
        0, 0, rows.before, columns.before, 0, 0, rows.after + rows.stride, columns.after + columns.stride};
    const ValueId lowest = builder.scalar(-std::numeric_limits<float>::infinity());
    const ValueId padded = lowerAs(Pad{}, builder, {x, integerList(builder, pads), lowest});

    const Extent kernel = window.kernel, stride = window.stride, dilation = window.dilation;
    const prim::Strided taps{{0, 0, 0, 0}, {{0}, {1}, {2, stride.y}, {3, stride.x}, {2, dilation.y}, {3, dilation.x}}};
    Shape shape = result;
    shape.insert(shape.end(), {kernel.y, kernel.x});
    const ValueId windows = builder.strided(padded, taps, shape);
    const ValueId flat = builder.reshape(windows, {elementCount(result), elementCount(shape, 4)});
    const Shape column = {elementCount(result), 1};
    const Results best = {builder.addValue(column, DataType::Float), builder.addValue(column, DataType::Int)};
    builder.addStep(prim::TopK{1}, {flat}, best);

    const auto add = [&](ValueId a, ValueId b) { return builder.binary(BinaryKind::Add, a, b); };
    const int64_t width = input[3];
    const ValueId offsets =
        add(ramp(builder, 0, dilation.y * width, {kernel.y, 1}), ramp(builder, 0, dilation.x, {kernel.x}));
    ValueId positions = builder.gather(builder.reshape(offsets, {builder.size(offsets)}), best[1], 0);
    positions = add(builder.reshape(positions, result), ramp(builder, -columns.before, stride.x, {result[3]}));
    positions = add(positions, ramp(builder, -rows.before * width, stride.y * width, {result[2], 1}));
    return add(positions, ramp(builder, 0, input[2] * width, {input[0], input[1], 1, 1}));
}

bool coversMap(const Window& window, const Shape& map)
{
    const Pads& pads = window.pads;
    return window.kernel.y == map[2] && window.kernel.x == map[3] && window.dilation.y == 1 && window.dilation.x == 1 &&
           pads.top + pads.left + pads.bottom + pads.right == 0;
}

ValueId poolGlobally(ScheduleBuilder& builder, ValueId x, PoolKind kind)
{
    const Shape& shape = builder.shape(x);
    if (shape.size() < 3)
        fail("needs a batch, channels and a map, not a tensor of ", toString(shape));
    if (elementCount(shape, 2) == 1)
        return x;
    return builder.reduce(kind == PoolKind::Max ? ReduceKind::Max : ReduceKind::Mean, x, 2, builder.rank(x));
}

} // namespace

Results lower(const Pool& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    if (op.global)
        return {poolGlobally(builder, in.real(0), op.kind)};
    // A maximum of integers is one of them, so it can be taken in floats.
    const ValueId real = op.kind == PoolKind::Max ? builder.cast(in[0], DataType::Float) : in.real(0);
    const ValueId x = builder.reshape(real, asMap(builder.shape(in[0])));
    Window window = op.window;
    const Shape result = placeWindows(window, builder.shape(x), op.autoPad, op.ceil && op.autoPad == AutoPad::None);
    const Pads& pads = window.pads;
    const bool oneCell = window.kernel.y == 1 && window.kernel.x == 1 && window.stride.y == 1 && window.stride.x == 1;
    const bool changesNothing = oneCell && pads.top + pads.left + pads.bottom + pads.right == 0;
    const prim::Pool pool{op.kind, window, op.countPadding};
    const ValueId pooled = changesNothing                        ? x
                           : coversMap(window, builder.shape(x)) ? poolGlobally(builder, x, op.kind)
                                                                 : builder.step(pool, {x}, result);
    Results results = {builder.cast(withRankOf(builder, in[0], pooled), builder.type(in[0]))};
    if (op.kind == PoolKind::Max && in.outputCount() > 1)
        results.push_back(withRankOf(builder, in[0], positionsOfMaxima(builder, x, window, result)));
    return results;
}

Results lower(const Lrn& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    checkRange("a size", op.size, 1);
    const Shape& shape = builder.shape(in.real(0));
    Shape map = shape;
    if (shape.size() != 4)
    {
        if (shape.size() < 2 || op.region == LrnRegion::WithinChannel)
            fail("needs a map with channels (NCHW), not a tensor of ", toString(shape));
        map = {shape[0], shape[1], 1, elementCount(shape, 2)};
    }
    return {builder.reshape(builder.step(op, {builder.reshape(in[0], map)}, map), shape)};
}

} // namespace cv::oclnet::graph
