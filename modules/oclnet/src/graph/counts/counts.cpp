// For each operation, where the counted axis goes and what its count becomes. One that mixes rows first fills those
// that are not there with something harmless. One that has no rule is refused.
#include "graph/counts/counts.hpp"

#include "base/error.hpp"
#include "graph/counts/counted_node.hpp"

#include <algorithm>
#include <limits>

namespace cv::oclnet::graph {

namespace {

using Outputs = CountedNode::Outputs;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// The one entry that varies, or -1.
int varyingEntry(const CountedNode& node, const std::vector<Count>& entries)
{
    const auto varies = [](const Count& entry) { return entry.varies(); };
    node.require(std::count_if(entries.begin(), entries.end(), varies) <= 1);
    const auto found = std::find_if(entries.begin(), entries.end(), varies);
    return found == entries.end() ? -1 : static_cast<int>(found - entries.begin());
}

/// For a node that treats the rows of its first input apart, and leaves them on their axis.
Outputs rowByRow(CountedNode& node)
{
    const Lowered x = node.in[0];
    const Results results = node.atCapacity();
    node.require(x.isCounted() && node.builder.rank(results[0]) > x.axis &&
                 node.builder.shape(results[0])[x.axis] == x.count.most);
    return node.counted(results, x.axis, x.count);
}

/// All inputs are broadcast against each other from the right.
Outputs elementByElement(CountedNode& node)
{
    const auto first = std::find_if(node.in.begin(), node.in.end(), [](const Lowered& x) { return x.isCounted(); });
    const int fromEnd = first->axis - node.builder.rank(first->value);
    for (size_t index = 0; index < node.in.size(); ++index)
        if (node.in[index].isCounted())
        {
            node.require(node.in[index].axis - node.rank(index) == fromEnd);
            node.checkEqual(node.in[index].count, first->count);
        }
        else if (node.has(index) && node.rank(index) >= -fromEnd && node.shape(index).end()[fromEnd] != 1)
            node.require(false);
    const Results results = node.atCapacity();
    return node.counted(results, node.builder.rank(results[0]) + fromEnd, first->count);
}

/// The rows must stay the outermost part of one axis. `stated` is that axis's size, if the node computes it.
Outputs reshaped(CountedNode& node, const std::vector<Count>& stated = {})
{
    const Lowered x = node.in[0];
    node.require(x.isCounted());
    const Results results = node.atCapacity();
    const Shape& shape = node.builder.shape(results[0]);
    const int before = elementCount(node.shape(0), 0, x.axis);
    size_t axis = 0;
    while (axis < shape.size() && elementCount(shape, 0, axis + 1) <= before)
        ++axis;
    node.require(axis < shape.size() && elementCount(shape, 0, axis) == before && shape[axis] % x.count.most == 0);
    const int64_t factor = shape[axis] / x.count.most;
    const Count count = factor == 1 ? x.count : node.combine(BinaryKind::Mul, x.count, node.fixed(factor));
    if (!stated.empty())
    {
        const int varying = varyingEntry(node, stated);
        node.require(varying < 0 || varying == static_cast<int>(axis));
        if (stated[axis].most > 0)
            node.checkEqual(stated[axis], count);
    }
    return node.counted(results, static_cast<int>(axis), count);
}

Outputs followPlainly(const Op& op, CountedNode& node)
{
    if (isAnyOf<Unary, Binary, Select, Cast>(op))
        return elementByElement(node);
    node.allowOnly({0});
    if (isAnyOf<Flatten, Squeeze, Unsqueeze>(op))
        return reshaped(node);
    const bool takesBatches =
        isAnyOf<Conv, ConvTranspose, Pool, Lrn, BatchNorm, DepthToSpace, SpaceToDepth, Resize>(op);
    node.require(isAnyOf<Quantize, Dequantize>(op) || (takesBatches && node.in[0].axis == 0));
    return rowByRow(node);
}

template <class Operation>
Outputs follow(const Operation&, CountedNode& node)
{
    return followPlainly(node.op(), node);
}

/// For a node that mixes the axes from `first` to `last`.
Outputs apartFromAxes(CountedNode& node, int first, int last)
{
    node.allowOnly({0});
    node.require(node.in[0].axis < checkedAxis(first, node.rank(0)) ||
                 node.in[0].axis > checkedAxis(last, node.rank(0)));
    return rowByRow(node);
}

Outputs follow(const Split& op, CountedNode& node)
{
    return apartFromAxes(node, op.axis, op.axis);
}

Outputs follow(const Normalize& op, CountedNode& node)
{
    return apartFromAxes(node, op.axis, -1);
}

Outputs follow(const FullyConnected& op, CountedNode& node)
{
    return apartFromAxes(node, op.axis, -1);
}

Outputs follow(const NonZero&, CountedNode& node)
{
    node.operands().expect(1);
    node.fill(0, 0.);
    const Results found = node.atCapacity();
    return node.counted({found[0]}, 1, {node.builder.shape(found[0])[1], 0, found[1]});
}

Outputs follow(const NonMaxSuppression&, CountedNode& node)
{
    node.operands().expect(2, 3);
    node.allowOnly({0, 1});
    if (node.in[0].isCounted() || node.in[1].isCounted())
    {
        node.require(node.in[0].axis == 1 && node.in[1].axis == 2);
        node.checkEqual(node.in[0].count, node.in[1].count);
        node.fill(1, std::numeric_limits<double>::quiet_NaN()); // never kept
    }
    const Results found = node.atCapacity();
    return node.counted({found[0]}, 0, {node.builder.shape(found[0])[0], 0, found[1]});
}

Outputs follow(const ShapeOf& op, CountedNode& node)
{
    ScheduleBuilder& builder = node.builder;
    const ValueId most = node.atCapacity()[0];
    const int at = node.in[0].axis - std::clamp(op.first < 0 ? op.first + node.rank(0) : op.first, 0, node.rank(0));
    if (at < 0 || at >= builder.size(most))
        return {{most}};
    std::vector<int64_t> least = builder.constant(most).ints();
    least[at] = node.in[0].count.least;
    const ValueId sizes = builder.concat({builder.slice(most, 0, 0, at), node.in[0].count.value,
                                          builder.slice(most, 0, at + 1, builder.size(most) - at - 1)},
                                         0);
    return {{sizes, -1, {}, most, integerList(builder, least)}};
}

Outputs follow(const Reshape&, CountedNode& node)
{
    node.operands().expect(2);
    node.allowOnly({0}, {1});
    return reshaped(node, node.entries(1));
}

Outputs follow(const Transpose& op, CountedNode& node)
{
    const Results results = node.atCapacity();
    int axis = node.rank(0) - 1 - node.in[0].axis;
    for (size_t at = 0; at < op.order.size(); ++at)
        axis = checkedAxis(op.order[at], node.rank(0)) == node.in[0].axis ? static_cast<int>(at) : axis;
    return node.counted(results, axis, node.in[0].count);
}

Outputs follow(const Expand&, CountedNode& node)
{
    node.allowOnly({0}, {1});
    const Results results = node.atCapacity();
    const std::vector<Count> sizes = node.entries(1);
    const Lowered x = node.in[0];
    const int rank = node.builder.rank(results[0]), listed = rank - static_cast<int>(sizes.size());
    const int own = rank - node.rank(0), varying = varyingEntry(node, sizes);
    if (!x.isCounted() && varying < 0)
        return CountedNode::plain(results);
    const int axis = x.isCounted() ? own + x.axis : listed + varying;
    node.require(varying < 0 || listed + varying == axis);
    node.require(x.isCounted() || axis < own || node.shape(0)[axis - own] == 1);
    if (x.isCounted() && axis >= listed && sizes[axis - listed].most != 1)
        node.checkEqual(sizes[axis - listed], x.count);
    return node.counted(results, axis, x.isCounted() ? x.count : sizes[varying]);
}

Outputs follow(const Tile&, CountedNode& node)
{
    node.allowOnly({0}, {1});
    const Results results = node.atCapacity();
    const std::vector<Count> repeats = node.entries(1);
    const int varying = varyingEntry(node, repeats);
    if (varying < 0)
        return node.in[0].isCounted() ? rowByRow(node) : CountedNode::plain(results);
    node.require(!node.in[0].isCounted());
    return node.counted(results, varying, node.combine(BinaryKind::Mul, repeats[varying], node.sizeOf(0, varying)));
}

Outputs follow(const Range&, CountedNode& node)
{
    node.allowOnly({}, {1});
    const Results results = node.atCapacity();
    node.require(node.builder.type(results[0]) == DataType::Int && node.entries(2)[0].most == 1);
    const Count length = node.combine(BinaryKind::Sub, node.entries(1)[0], node.entries(0)[0]);
    return node.counted(results, 0, node.combine(BinaryKind::Max, length, node.fixed(0)));
}

Outputs follow(const Slice&, CountedNode& node)
{
    node.allowOnly({0}, {2});
    const Results results = node.atCapacity();
    const std::vector<Count> ends = node.entries(2);
    const int varying = varyingEntry(node, ends);
    const auto axisOf = [&](int entry) {
        return node.has(3) ? checkedAxis(node.entries(3)[entry].most, node.rank(0)) : entry;
    };
    const int axis = varying < 0 ? node.in[0].axis : axisOf(varying);
    node.require(!node.in[0].isCounted() || node.in[0].axis == axis);
    for (int entry = 0; entry < static_cast<int>(ends.size()); ++entry)
    {
        if (axisOf(entry) != axis)
            continue;
        const Count size = node.sizeOf(0, axis);
        const int64_t start = std::min(node.entries(1)[entry].most, size.most);
        const int64_t step = node.has(4) ? std::min(node.entries(4)[entry].most, size.most) : 1;
        node.require(start >= 0 && step > 0 && (varying < 0 || std::min(ends[entry].most, ends[entry].least) >= 0));
        Count end = varying < 0 ? node.fixed(std::clamp(ends[entry].most, -size.most, size.most)) : ends[entry];
        end = node.combine(end.most < 0 ? BinaryKind::Add : BinaryKind::Min, size, end);
        if (start > 0 || ends[entry].most < 0)
            end = node.combine(BinaryKind::Max, node.combine(BinaryKind::Sub, end, node.fixed(start)), node.fixed(0));
        if (step > 1)
            end = node.combine(BinaryKind::Div, node.combine(BinaryKind::Add, end, node.fixed(step - 1)),
                               node.fixed(step));
        return node.counted(results, axis, end);
    }
    return axis < 0 ? CountedNode::plain(results) : node.counted(results, axis, node.in[0].count);
}

Outputs follow(const Pad& op, CountedNode& node)
{
    node.allowOnly({0}, {1});
    node.require(node.in[0].isCounted());
    node.atCapacity(); // checks the operands
    const std::vector<Count> pads = node.entries(1);
    const int axis = node.in[0].axis, listed = static_cast<int>(pads.size() / 2), varying = varyingEntry(node, pads);
    for (int entry = 0; entry < listed; ++entry)
    {
        const Count &before = pads[entry], &after = pads[listed + entry];
        if ((node.has(3) ? checkedAxis(node.entries(3)[entry].most, node.rank(0)) : entry) != axis ||
            (before.most == 0 && after.most == 0 && varying != listed + entry))
            continue;
        node.require(op.mode == PadMode::Constant && before.most >= 0 && (varying < 0 || varying == listed + entry));
        ScheduleBuilder& builder = node.builder;
        const DataType type = builder.type(node.in[0].value);
        const bool hasFill = node.has(2) && builder.size(node.in[2].value) != 0;
        node.fillWith(0, hasFill ? builder.cast(builder.reshape(node.in[2].value, {}), type) : builder.scalar(0, type));
        const Count rows =
            node.combine(BinaryKind::Add, node.combine(BinaryKind::Add, node.in[0].count, after), before);
        return node.counted(node.atCapacity(), axis, node.combine(BinaryKind::Max, rows, node.fixed(0)));
    }
    node.require(varying < 0);
    return rowByRow(node);
}

Outputs follow(const Concat& op, CountedNode& node)
{
    ScheduleBuilder& builder = node.builder;
    const Results results = node.atCapacity();
    const int axis = checkedAxis(op.axis, builder.rank(results[0])), length = builder.shape(results[0])[axis];
    const Lowered first = *std::find_if(node.in.begin(), node.in.end(), [](const Lowered& x) { return x.isCounted(); });
    Count total = node.fixed(0);
    const ValueId places = ramp(builder, 0, 1, {length});
    ValueId sources = places;
    for (size_t index = 0; index < node.in.size(); ++index)
    {
        const Lowered& part = node.in[index];
        if (builder.size(part.value) == 0)
            continue;
        node.require(part.axis == first.axis || (first.axis == axis && !part.isCounted()));
        if (first.axis != axis)
        {
            node.checkEqual(part.count, first.count);
            continue;
        }
        // What comes after this part moves up by the rows that it lacks.
        total = node.combine(BinaryKind::Add, total, node.sizeOf(index, axis));
        if (!part.isCounted() || index + 1 == node.in.size())
            continue;
        const ValueId gap = builder.binary(BinaryKind::Sub, builder.integer(part.count.most), part.count.value);
        const ValueId later = builder.binary(BinaryKind::LessOrEqual, total.value, places);
        sources = builder.binary(BinaryKind::Add, sources, builder.binary(BinaryKind::KeepIf, gap, later));
    }
    if (first.axis != axis)
        return node.counted(results, first.axis, first.count);
    sources = builder.binary(BinaryKind::Min, sources, builder.integer(length - 1));
    return node.counted({builder.gather(results[0], sources, axis)}, axis, total);
}

Outputs follow(const Gather& op, CountedNode& node)
{
    node.operands().expect(2);
    const Lowered x = node.in[0], indices = node.in[1];
    const int axis = checkedAxis(op.axis, node.rank(0));
    if (x.isCounted() && x.axis != axis)
    {
        node.require(!indices.isCounted());
        return node.counted(node.atCapacity(), x.axis < axis ? x.axis : x.axis + node.rank(1) - 1, x.count);
    }
    if (x.isCounted())
        node.resolveIndices(1, x.count);
    else if (node.builder.constant(indices.value)) // the rows that are not there may be out of range
        node.fill(1, 0.);
    const Results results = node.atCapacity();
    return indices.isCounted() ? node.counted(results, axis + indices.axis, indices.count)
                               : CountedNode::plain(results);
}

Outputs follow(const GatherElements& op, CountedNode& node)
{
    node.operands().expect(2);
    const Lowered x = node.in[0], indices = node.in[1];
    if (x.axis == checkedAxis(op.axis, node.rank(0)))
        node.resolveIndices(1, x.count);
    else if (x.isCounted())
        node.require(x.axis == indices.axis);
    const Results results = node.atCapacity();
    return indices.isCounted() ? node.counted(results, indices.axis, indices.count) : CountedNode::plain(results);
}

/// For GatherNd and ScatterNd: rows of indices, into data that may be counted on the one axis that they index.
void resolveRowsOfIndices(CountedNode& node)
{
    node.require(node.rank(1) > 0 && node.in[1].axis != node.rank(1) - 1);
    if (!node.in[0].isCounted())
        return;
    node.require(node.in[0].axis == 0 && node.shape(1).back() == 1);
    node.resolveIndices(1, node.in[0].count);
}

Outputs follow(const GatherNd& op, CountedNode& node)
{
    node.operands().expect(2);
    node.require(op.batchAxes == 0);
    resolveRowsOfIndices(node);
    const Results results = node.atCapacity();
    return node.in[1].isCounted() ? node.counted(results, node.in[1].axis, node.in[1].count)
                                  : CountedNode::plain(results);
}

Outputs scattered(CountedNode& node)
{
    node.require(node.in[1].axis == node.in[2].axis);
    node.checkEqual(node.in[1].count, node.in[2].count);
    node.fill(1, node.builder.size(node.in[0].value)); // out of range, and so passed over
    return node.in[0].isCounted() ? rowByRow(node) : CountedNode::plain(node.atCapacity());
}

Outputs follow(const ScatterNd&, CountedNode& node)
{
    node.operands().expect(3);
    resolveRowsOfIndices(node);
    return scattered(node);
}

Outputs follow(const ScatterElements& op, CountedNode& node)
{
    node.operands().expect(3);
    if (node.in[0].axis == checkedAxis(op.axis, node.rank(0)))
        node.resolveIndices(1, node.in[0].count);
    return scattered(node);
}

/// `finish` gets the result, if the counted axis is among those that are reduced.
template <class Reduction, class Finish>
Outputs reduced(const Reduction& op, CountedNode& node, double neutral, const Finish& finish)
{
    node.operands().expect(1, 1);
    node.allowOnly({0});
    const Lowered x = node.in[0];
    const std::vector<bool> gone = reducedAxes(op.emptyAxesMeanNone, node.operands(), node.rank(0));
    const auto dropped = op.keepDims ? 0 : static_cast<int>(std::count(gone.begin(), gone.begin() + x.axis, true));
    if (!gone[x.axis])
        return node.counted(node.atCapacity(), x.axis - dropped, x.count);
    node.fill(0, neutral);
    return {{finish(node.atCapacity()[0])}};
}

Outputs follow(const Reduce& op, CountedNode& node)
{
    const double neutral = op.kind == ReduceKind::Max ? -infinity : op.kind == ReduceKind::Min ? infinity : 0;
    return reduced(op, node, neutral, [&](ValueId result) {
        if (op.kind != ReduceKind::Mean)
            return result;
        ScheduleBuilder& builder = node.builder;
        const Count& rows = node.in[0].count;
        node.require(builder.type(result) == DataType::Float);
        return builder.binary(BinaryKind::Div,
                              builder.unary(result, {UnaryKind::Affine, static_cast<float>(rows.most)}),
                              builder.reshape(rows.value, {}));
    });
}

Outputs follow(const Product& op, CountedNode& node)
{
    return reduced(op, node, 1, [](ValueId result) { return result; });
}

Outputs follow(const Softmax& op, CountedNode& node)
{
    if (node.in[0].axis >= checkedAxis(op.axis, node.rank(0)))
        node.fill(0, -infinity);
    return rowByRow(node);
}

Outputs follow(const CumSum&, CountedNode& node)
{
    node.allowOnly({0});
    node.fill(0, 0.);
    return rowByRow(node);
}

Outputs follow(const TopK& op, CountedNode& node)
{
    node.operands().expect(2);
    node.allowOnly({0}, {1});
    const int axis = checkedAxis(op.axis, node.rank(0));
    if (node.in[0].isCounted() && node.in[0].axis != axis)
    {
        node.allowOnly({0});
        return rowByRow(node);
    }
    node.fill(0, op.largest ? -infinity : infinity);
    const Results results = node.atCapacity();
    const Count k = node.entries(1)[0];
    node.check(node.builder.binary(BinaryKind::LessOrEqual, k.value, node.sizeOf(0, axis).value),
               "picks more rows than were found");
    return node.counted(results, axis, k);
}

Outputs follow(const MatMul& op, CountedNode& node)
{
    node.operands().expect(2);
    node.allowOnly({0});
    node.require(!op.transposeA && node.in[0].axis < node.rank(0) - 1 && node.rank(1) <= 2);
    return rowByRow(node);
}

Outputs follow(const RoiAlign&, CountedNode& node)
{
    node.operands().expect(3);
    node.require(!node.in[0].isCounted() && node.in[1].axis == 0 && node.in[2].axis == 0);
    node.checkEqual(node.in[1].count, node.in[2].count);
    node.fill(1, 0.); // a large box costs time
    return node.counted(node.atCapacity(), 0, node.in[1].count);
}

} // namespace

bool dealsWithCounts(const Node& node, const std::vector<Lowered>& inputs)
{
    return isAnyOf<NonZero, NonMaxSuppression>(node.op) ||
           std::any_of(inputs.begin(), inputs.end(), [](const Lowered& x) { return x.isCounted() || x.isVariable(); });
}

std::vector<Lowered> lowerWithCounts(const Node& node, ScheduleBuilder& builder, std::vector<Lowered> inputs,
                                     std::vector<Fault>& faults)
{
    CountedNode counted(node, builder, std::move(inputs), faults);
    const NodeInputs operands = counted.operands();
    if (isAnyOf<Choose>(node.op))
    {
        operands.expect(3);
        return {counted.in[operands.chosenBranch()]};
    }
    operands.expect(1, maxNodes);
    if (!isAnyOf<NonZero, NonMaxSuppression>(node.op))
        if (std::optional<Outputs> outputs = counted.asArithmetic())
            return std::move(*outputs);
    if (std::any_of(counted.in.begin(), counted.in.end(), [](const Lowered& x) { return x.isVariable(); }))
        builder.constants().setSizeDependent(true);
    return std::visit([&](const auto& op) { return follow(op, counted); }, node.op);
}

} // namespace cv::oclnet::graph
