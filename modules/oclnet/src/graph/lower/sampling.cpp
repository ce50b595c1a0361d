// Operations that read a map between its cells, at places that are data.
#include "base/error.hpp"
#include "graph/lower/windows.hpp"

namespace cv::oclnet::graph {

namespace {

const Shape& checkedMap(const ScheduleBuilder& builder, ValueId x)
{
    const Shape& shape = builder.shape(x);
    if (shape.size() != 4)
        fail("works on 2-D maps (NCHW), not on a tensor of ", toString(shape));
    if (shape[2] > maxExactInteger || shape[3] > maxExactInteger)
        fail("a map of ", toString(shape), " has a side over the limit of ", maxExactInteger);
    return shape;
}

void checkShape(const ScheduleBuilder& builder, ValueId x, const char* role, const Shape& expected)
{
    if (builder.shape(x) != expected)
        fail("the ", role, " should be ", toString(expected), ", not ", toString(builder.shape(x)));
}

/// Where the cells of an axis lie between -1 and 1, along `axis` of a tensor of `rank`.
ValueId cellCentres(ScheduleBuilder& builder, int size, bool alignCorners, int axis, int rank)
{
    Shape shape(rank, 1);
    shape[axis] = size;
    const ValueId doubled =
        builder.cast(ramp(builder, size == 1 && alignCorners ? -1 : 1 - size, 2, shape), DataType::Float);
    const int span = alignCorners && size > 1 ? size - 1 : size;
    return builder.binary(BinaryKind::Div, doubled,
                          builder.addConstant(Tensor::ofFloats({}, {static_cast<float>(span)})));
}

/// Where the taps of a window lie along one axis: (windows, taps), followed by `ones` axes of size 1.
ValueId tapPlaces(ScheduleBuilder& builder, const Sweep& sweep, int windows, size_t ones)
{
    Shape starts = {windows, 1}, taps = {1, static_cast<int>(sweep.kernel)};
    starts.resize(2 + ones, 1);
    taps.resize(2 + ones, 1);
    return builder.cast(builder.binary(BinaryKind::Add, ramp(builder, -sweep.before, sweep.stride, starts),
                                       ramp(builder, 0, sweep.dilation, taps)),
                        DataType::Float);
}

} // namespace

Results lower(const GridSample& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    const Shape &map = checkedMap(builder, in.real(0)), &grid = builder.shape(in.real(1));
    if (grid.size() != 4 || grid[0] != map[0] || grid[3] != 2)
        fail("a grid of ", toString(grid), " does not suit a map of ", toString(map));
    const auto toCells = [&](int size) {
        const float last = static_cast<float>(size - 1);
        return prim::GridSample::Axis{(op.alignCorners ? last : last + 1) / 2, last / 2};
    };
    const prim::GridSample sample{op.mode, op.outside, op.alignCorners, toCells(map[3]), toCells(map[2])};
    return {builder.step(sample, {in[0], in[1]}, {map[0], map[1], grid[1], grid[2]})};
}

Results lower(const AffineGrid& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    const std::vector<int64_t>& sizes = in.integers(1, "shape");
    if (sizes.size() != 4 && sizes.size() != 5)
        fail("the shape must have 4 or 5 axes, not ", sizes.size());
    const int rank = static_cast<int>(sizes.size()), axes = rank - 2, batch = checkedSize(sizes[0]);
    checkShape(builder, in.real(0), "matrices", {batch, axes, axes + 1});

    Shape columnShape(rank, 1);
    columnShape.front() = batch;
    columnShape.back() = axes;
    const auto column = [&](int index) { return builder.reshape(builder.slice(in[0], 2, index, 1), columnShape); };
    ValueId grid = column(axes);
    for (int index = 0; index < axes; ++index) // x comes first, and is the last axis
    {
        const ValueId centres =
            cellCentres(builder, checkedSize(sizes[rank - 1 - index]), op.alignCorners, axes - index, rank);
        grid = builder.binary(BinaryKind::Add, grid, builder.binary(BinaryKind::Mul, column(index), centres));
    }
    return {grid};
}

Results lower(const DeformConv& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3, 2);
    const Shape &map = checkedMap(builder, in.real(0)), &weights = in.weights(1, "weights").shape();
    if (weights.size() != 4)
        fail("weights of ", toString(weights), " do not suit an input of ", toString(map));
    if (op.offsetGroups < 1 || map[1] % op.offsetGroups != 0)
        fail("cannot split ", map[1], " channels into ", op.offsetGroups, " groups of offsets");
    Window window = op.window;
    const Extent kernel = window.kernel = {weights[2], weights[3]};
    const Shape cells = placeWindows(window, map, AutoPad::None, false);
    const int maps = elementCount({map[0], op.offsetGroups}), channels = map[1] / op.offsetGroups;
    const int rows = elementCount({cells[2], kernel.y}), columns = elementCount({cells[3], kernel.x});

    // Each window is sampled into a block of its own. A plain convolution then steps from block to block.
    const auto byBlock = [&](size_t index, const char* role, int parts) {
        checkShape(builder, in.real(index), role,
                   {map[0], elementCount({op.offsetGroups, kernel.y, kernel.x, parts}), cells[2], cells[3]});
        return builder.transpose(builder.reshape(in[index], {maps, kernel.y, kernel.x, parts, cells[2], cells[3]}),
                                 {0, 4, 1, 5, 2, 3});
    };
    const ValueId offsets = byBlock(2, "offsets", 2);
    const ValueId y = builder.binary(BinaryKind::Add, builder.slice(offsets, 5, 0, 1),
                                     tapPlaces(builder, vertical(window), cells[2], 3));
    const ValueId x = builder.binary(BinaryKind::Add, builder.slice(offsets, 5, 1, 1),
                                     tapPlaces(builder, horizontal(window), cells[3], 1));
    const ValueId grid = builder.reshape(builder.concat({x, y}, 5), {maps, rows, columns, 2});
    ValueId blocks = builder.step(prim::GridSample{}, {builder.reshape(in[0], {maps, channels, map[2], map[3]}), grid},
                                  {maps, channels, rows, columns});
    if (in.has(4))
        blocks =
            builder.binary(BinaryKind::Mul, blocks, builder.reshape(byBlock(4, "mask", 1), {maps, 1, rows, columns}));
    return {lowerAs(Conv{Window{kernel, kernel}, op.groups}, builder,
                    {builder.reshape(blocks, {map[0], map[1], rows, columns}), in[1], in.has(3) ? in[3] : noValue})};
}

Results lower(const RoiAlign& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3);
    const Shape& map = checkedMap(builder, in.real(0));
    const int count = builder.size(in.indices(2));
    checkShape(builder, in.real(1), "boxes", {count, 4});
    checkRange("an output size", op.size.y, 1);
    checkRange("an output size", op.size.x, 1);
    constexpr int mostSamples = 256;
    if (op.samples < 0 || op.samples > mostSamples)
        fail("a sampling ratio of ", op.samples, " is not between 0 and ", mostSamples);
    return {builder.step(op, {in[0], in[1], builder.reshape(in[2], {count})}, {count, map[1], op.size.y, op.size.x})};
}

} // namespace cv::oclnet::graph
