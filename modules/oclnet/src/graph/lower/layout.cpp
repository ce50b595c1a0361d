// Operations that move values without changing them.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "graph/lower/rules.hpp"

#include <algorithm>

namespace cv::oclnet::graph {

namespace {

/// A list that has at most one entry for each axis.
const std::vector<int64_t>& perAxis(const NodeInputs& in, size_t index, const char* role)
{
    const std::vector<int64_t>& list = in.integers(index, role);
    if (list.size() > maxRank)
        fail("the ", role, " has ", list.size(), " entries, which is over the limit of ", maxRank, " axes");
    return list;
}

ValueId sliceAsPython(ScheduleBuilder& builder, ValueId x, int axis, int64_t start, int64_t end, int64_t step)
{
    if (step == 0)
        fail("a slice cannot have a step of 0");
    const int64_t size = builder.shape(x)[axis];
    if (size == 0)
        return x;
    step = std::clamp(step, -size, size);
    start += start < 0 ? size : 0;
    end += end < 0 ? size : 0;
    start = std::clamp<int64_t>(start, 0, step > 0 ? size : size - 1);
    end = step > 0 ? std::clamp<int64_t>(end, 0, size) : std::clamp<int64_t>(end, -1, size - 1);
    const int64_t count = blocksOf(std::max<int64_t>(step > 0 ? end - start : start - end, 0), std::abs(step));
    return builder.slice(x, axis, static_cast<int>(start), static_cast<int>(count), static_cast<int>(step));
}

std::vector<int64_t> equalParts(int64_t size, int64_t count)
{
    std::vector<int64_t> sizes(count, blocksOf(size, count));
    sizes.back() = size - (count - 1) * sizes[0];
    if (sizes.back() < 0)
        fail("cannot split a size of ", size, " into ", count, " parts");
    return sizes;
}

const Shape& checkedMap(const ScheduleBuilder& builder, ValueId x, int block)
{
    if (builder.rank(x) != 4)
        fail("needs a map (NCHW), not a tensor of ", toString(builder.shape(x)));
    if (block < 1)
        fail("the block size of ", block, " is not positive");
    return builder.shape(x);
}

} // namespace

ValueId spreadChannels(ScheduleBuilder& builder, ValueId x, Extent block, bool channelsOutermost)
{
    const Shape& shape = builder.shape(x);
    const int cells = elementCount({block.y, block.x});
    if (cells == 1)
        return x;
    if (shape[1] % cells != 0)
        fail("cannot spread ", shape[1], " channels over blocks of ", cells, " cells");
    const int channels = shape[1] / cells, cellStep = channelsOutermost ? 1 : channels;
    const prim::Strided view{
        {0, 0, 0, 0}, {{0}, {1, channelsOutermost ? cells : 1}, {2}, {1, cellStep * block.x}, {3}, {1, cellStep}}};
    const ValueId spread = builder.strided(x, view, {shape[0], channels, shape[2], block.y, shape[3], block.x});
    return builder.reshape(spread, {shape[0], channels, shape[2] * block.y, shape[3] * block.x});
}

Results lower(const Concat& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(std::max<size_t>(in.all().size(), 1));
    // Exporters write "nothing yet" as an empty list, whatever the rank of the rest.
    std::vector<ValueId> parts;
    for (const ValueId part : in.all())
        if (builder.shape(part) != Shape{0})
            parts.push_back(part);
    if (parts.empty())
        return {in[0]};
    for (const ValueId part : parts)
        checkedAxis(op.axis, builder.rank(part));
    return {builder.concat(parts, checkedAxis(op.axis, builder.rank(parts[0])))};
}

Results lower(const Split& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1, 1);
    const int axis = checkedAxis(op.axis, builder.rank(in[0])), size = builder.shape(in[0])[axis];
    const std::vector<int64_t> sizes =
        in.has(1) ? in.integers(1, "sizes") : equalParts(size, static_cast<int64_t>(in.outputCount()));
    if (sizes.size() != in.outputCount())
        fail("has ", sizes.size(), " sizes for ", in.outputCount(), " outputs");
    int64_t total = 0;
    for (const int64_t part : sizes)
        total += checkedSize(part);
    if (total != size)
        fail("the parts add up to ", total, ", but axis ", axis, " of ", toString(builder.shape(in[0])), " has ", size);

    Results parts;
    int start = 0;
    for (const int64_t part : sizes)
    {
        parts.push_back(builder.slice(in[0], axis, start, static_cast<int>(part)));
        start += static_cast<int>(part);
    }
    return parts;
}

Results lower(const Slice&, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(3, 2);
    const std::vector<int64_t>&starts = perAxis(in, 1, "list of starts"), &ends = perAxis(in, 2, "list of ends");
    const size_t count = starts.size();
    const std::vector<int> leading = firstAxes(static_cast<int>(count));
    const std::vector<int> axes =
        checkedAxes(in.has(3) ? perAxis(in, 3, "list of axes") : std::vector<int64_t>(leading.begin(), leading.end()),
                    builder.rank(in[0]));
    const std::vector<int64_t> steps = in.has(4) ? perAxis(in, 4, "list of steps") : std::vector<int64_t>(count, 1);
    if (ends.size() != count || axes.size() != count || steps.size() != count)
        fail("the starts, ends, axes and steps differ in number");
    ValueId x = in[0];
    for (size_t i = 0; i < count; ++i)
        x = sliceAsPython(builder, x, axes[i], starts[i], ends[i], steps[i]);
    return {x};
}

Results lower(const Reshape& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    const Shape& input = builder.shape(in[0]);
    Shape shape;
    std::optional<size_t> free;
    for (const int64_t size : perAxis(in, 1, "shape"))
    {
        const size_t axis = shape.size();
        const bool copied = size == 0 && !op.allowZero;
        if (copied && axis >= input.size())
            fail("the shape copies axis ", axis, ", which an input of ", toString(input), " does not have");
        if (size == -1 && free)
            fail("the shape has more than one -1");
        if (size == -1)
            free = axis;
        shape.push_back(copied ? input[axis] : size == -1 ? 1 : checkedSize(size));
    }
    if (free)
    {
        const int rest = elementCount(shape), total = elementCount(input);
        shape[*free] = -1;
        if (rest == 0 || total % rest != 0)
            fail("cannot reshape ", toString(input), " to ", toString(shape));
        shape[*free] = total / rest;
    }
    return {builder.reshape(in[0], shape)};
}

Results lower(const Flatten& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    Shape shape = builder.shape(in[0]);
    const int64_t rank = builder.rank(in[0]);
    const int64_t first = op.first + (op.first < 0 ? rank : 0), end = op.last + (op.last < 0 ? rank : 0) + 1;
    if (first < 0 || first > end || end > rank)
        fail("axes ", op.first, " to ", op.last, " are out of range for a tensor of rank ", rank);
    const int merged = elementCount(shape, first, end);
    shape.insert(shape.erase(shape.begin() + first, shape.begin() + end), merged);
    return {builder.reshape(in[0], shape)};
}

Results lower(const Squeeze&, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1, 1);
    Shape shape = builder.shape(in[0]);
    const std::vector<int> axes = in.has(1) ? checkedAxes(in.integers(1, "axes"), builder.rank(in[0])) : Shape();
    constexpr int dropped = -1;
    for (const int axis : axes)
    {
        if (shape[axis] != 1)
            fail("cannot drop axis ", axis, " of ", toString(builder.shape(in[0])), ", as its size is not 1");
        shape[axis] = dropped;
    }
    shape.erase(std::remove(shape.begin(), shape.end(), axes.empty() ? 1 : dropped), shape.end());
    return {builder.reshape(in[0], shape)};
}

Results lower(const Unsqueeze&, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    Shape shape = builder.shape(in[0]);
    const std::vector<int64_t>& given = perAxis(in, 1, "list of axes");
    std::vector<int> axes = checkedAxes(given, static_cast<int>(shape.size() + given.size()));
    std::sort(axes.begin(), axes.end());
    for (const int axis : axes)
        shape.insert(shape.begin() + axis, 1);
    return {builder.reshape(in[0], shape)};
}

Results lower(const Transpose& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    const int rank = builder.rank(in[0]);
    std::vector<int> order = checkedAxes({op.order.begin(), op.order.end()}, rank);
    if (order.empty())
    {
        order = firstAxes(rank);
        std::reverse(order.begin(), order.end());
    }
    if (static_cast<int>(order.size()) != rank)
        fail("orders ", order.size(), " axes, but its input is ", toString(builder.shape(in[0])));
    return {builder.transpose(in[0], order)};
}

Results lower(const Expand&, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    Shape shape;
    for (const int64_t size : perAxis(in, 1, "shape"))
        shape.push_back(checkedSize(size));
    return {builder.broadcast(in[0], broadcastShape(builder.shape(in[0]), shape))};
}

Results lower(const Tile&, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    ValueId x = in[0];
    const std::vector<int64_t>& repeats = perAxis(in, 1, "list of repeats");
    if (repeats.size() != builder.shape(x).size())
        fail("has ", repeats.size(), " repeats for an input of ", toString(builder.shape(x)));
    for (size_t axis = repeats.size(); axis-- > 0;)
    {
        const int times = checkedSize(repeats[axis]);
        Shape shape = builder.shape(x);
        const int outer = elementCount(shape, 0, axis), inner = elementCount(shape, axis);
        const bool single = shape[axis] == 1;
        shape[axis] = checkedSize(int64_t{shape[axis]} * times);
        if (single || times == 1)
            x = builder.broadcast(x, shape);
        else
            x = builder.reshape(builder.broadcast(builder.reshape(x, {outer, 1, inner}), {outer, times, inner}), shape);
    }
    return {x};
}

Results lower(const Gather& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2);
    return {builder.gather(in[0], in.indices(1), checkedAxis(op.axis, builder.rank(in[0])))};
}

Results lower(const DepthToSpace& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    checkedMap(builder, in[0], op.block);
    return {spreadChannels(builder, in[0], {op.block, op.block}, op.channelsOutermost)};
}

Results lower(const SpaceToDepth& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    const int block = op.block;
    const Shape& shape = checkedMap(builder, in[0], block);
    if (shape[2] % block != 0 || shape[3] % block != 0)
        fail("cannot cut a map of ", toString(shape), " into blocks of ", block, "x", block);
    const int rows = shape[2] / block, columns = shape[3] / block;
    const prim::Strided view{{0, 0, 0, 0}, {{0}, {2}, {3}, {1}, {2, block}, {3, block}}};
    const ValueId blocks = builder.strided(in[0], view, {shape[0], block, block, shape[1], rows, columns});
    return {builder.reshape(blocks, {shape[0], shape[1] * block * block, rows, columns})};
}

Results lower(const ShapeOf& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1);
    const Shape& shape = builder.shape(in[0]);
    const int rank = builder.rank(in[0]);
    const auto position = [&](int axis) { return std::clamp(axis < 0 ? axis + rank : axis, 0, rank); };
    const int first = position(op.first), last = std::max(position(op.last), first);
    const auto make = [&] { return Tensor::ofInts({shape.begin() + first, shape.begin() + last}); };
    const Tensor& known = builder.constant(in[0]);
    return {builder.addConstant(known ? builder.constants().derive({text("shape ", first, " ", last), {known}, 1, make})
                                      : make())};
}

} // namespace cv::oclnet::graph
