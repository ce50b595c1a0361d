// Padding and resizing, as tables that say for each output position along an axis what it reads.
#include "base/error.hpp"
#include "graph/lower/rules.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::graph {

namespace {

using Table = prim::ResampleAxis;

int lengthOf(const Table& table)
{
    return static_cast<int>(table.positions.size()) / table.taps;
}

/// A table of one tap, with `source` giving the input position for each output position.
template <class Source>
Table pickingTable(ScheduleBuilder& builder, int length, Source source)
{
    builder.constants().spend(2 * int64_t{length});
    Table table{1, std::vector<int>(length), std::vector<float>(length, 1)};
    for (int position = 0; position < length; ++position)
        table.positions[position] = source(position);
    return table;
}

Table identityTable(ScheduleBuilder& builder, int length)
{
    return pickingTable(builder, length, [](int position) { return position; });
}

/// Whether one Resample step can do an axis. Constants go the other way, which can be folded.
bool isMapAxis(const ScheduleBuilder& builder, ValueId x, int axis)
{
    return builder.rank(x) == 4 && axis >= 2 && !builder.constant(x);
}

ValueId resampleMap(ScheduleBuilder& builder, ValueId x, std::optional<Table> rows, std::optional<Table> columns,
                    float fill)
{
    if (!rows && !columns)
        return x;
    const Shape& shape = builder.shape(x);
    prim::Resample op{rows ? std::move(*rows) : identityTable(builder, shape[2]),
                      columns ? std::move(*columns) : identityTable(builder, shape[3]), fill};
    const Shape result = {shape[0], shape[1], lengthOf(op.rows), lengthOf(op.columns)};
    return builder.step(std::move(op), {x}, result, builder.type(x));
}

/// Along any axis of any tensor, with a table that has no fill.
ValueId resampleAxis(ScheduleBuilder& builder, ValueId x, int axis, Table table)
{
    if (table.taps == 1)
    {
        const auto make = [&] { return Tensor::ofInts({table.positions.begin(), table.positions.end()}); };
        // The positions of a constant do not depend on the input's size, so they may be kept.
        const Tensor& known = builder.constant(x);
        const Tensor positions =
            known
                ? builder.constants().derive({"positions " + toString(table.positions), {known}, lengthOf(table), make})
                : make();
        return builder.gather(x, builder.addConstant(positions), axis);
    }
    Shape shape = builder.shape(x);
    const ValueId map =
        builder.reshape(x, {1, elementCount(shape, 0, axis), shape[axis], elementCount(shape, axis + 1)});
    shape[axis] = lengthOf(table);
    return builder.reshape(resampleMap(builder, map, std::move(table), std::nullopt, 0), shape);
}

/// Applies the table of each axis that has one.
ValueId resample(ScheduleBuilder& builder, ValueId x, std::vector<std::optional<Table>> tables, float fill)
{
    const bool asMap = isMapAxis(builder, x, 2);
    for (int axis = 0; axis < (asMap ? 2 : builder.rank(x)); ++axis)
        if (std::optional<Table>& table = tables[axis])
            x = resampleAxis(builder, x, axis, std::move(*table));
    return asMap ? resampleMap(builder, x, std::move(tables[2]), std::move(tables[3]), fill) : x;
}

/// The cell that stands at `position`, which may lie outside an axis of `size`; -1 for the fill.
int paddedSource(PadMode mode, int64_t position, int64_t size)
{
    if (position >= 0 && position < size)
        return static_cast<int>(position);
    const auto wrapped = [&](int64_t period) { return (position % period + period) % period; };
    switch (mode)
    {
    case PadMode::Constant: return -1;
    case PadMode::Edge: return position < 0 ? 0 : static_cast<int>(size - 1);
    case PadMode::Wrap: return static_cast<int>(wrapped(size));
    case PadMode::Reflect:
        return size == 1 ? 0 : static_cast<int>(size - 1 - std::abs(wrapped(2 * size - 2) - (size - 1)));
    }
    fail("unknown mode");
}

ValueId surround(ScheduleBuilder& builder, ValueId x, int axis, int before, int after, ValueId fill)
{
    const auto margin = [&](int length) {
        Shape shape = builder.shape(x);
        shape[axis] = length;
        return builder.broadcast(fill, shape);
    };
    // Margins take their other sizes from x.
    if (!builder.constant(x))
        builder.constants().setSizeDependent(true);
    return builder.concat({margin(before), x, margin(after)}, axis);
}

/// One axis of a Resize. Sizes make the ratio exact, so that a position that should be whole is.
struct Scaling
{
    int from, to;
    double numerator, denominator;

    double ratio() const { return numerator / denominator; }
    double back(double position) const { return position * denominator / numerator; }
};

double sourceOf(ResizeCoordinates coordinates, const Scaling& scaling, double position)
{
    const double halfPixel = scaling.back(position + 0.5) - 0.5;
    switch (coordinates)
    {
    case ResizeCoordinates::HalfPixel: return halfPixel;
    case ResizeCoordinates::HalfPixelSymmetric: return halfPixel + (scaling.from - scaling.back(scaling.to)) / 2;
    case ResizeCoordinates::PytorchHalfPixel: return scaling.to > 1 ? halfPixel : 0;
    case ResizeCoordinates::TfHalfPixelForNearest: return halfPixel + 0.5;
    case ResizeCoordinates::AlignCorners: return scaling.to > 1 ? position * (scaling.from - 1) / (scaling.to - 1) : 0;
    case ResizeCoordinates::Asymmetric: return scaling.back(position);
    }
    fail("unknown coordinates");
}

double nearest(NearestRounding rounding, double source)
{
    // A scale such as 0.6 is stored a little off, which must not decide on which side of a cell's edge we land.
    const double half = std::round(2 * source) / 2;
    if (std::abs(source - half) <= 1e-7 * (std::abs(source) + 1))
        source = half;
    switch (rounding)
    {
    case NearestRounding::HalfDown: return std::ceil(source - 0.5);
    case NearestRounding::HalfUp: return std::floor(source + 0.5);
    case NearestRounding::Floor: return std::floor(source);
    case NearestRounding::Ceil: return std::ceil(source);
    }
    fail("unknown rounding");
}

double filterWeight(const Resize& op, double distance)
{
    const double d = std::abs(distance), a = op.cubicA;
    if (op.mode == ResizeMode::Linear)
        return std::max(1 - d, 0.);
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : d < 2 ? (((d - 5) * d + 8) * d - 4) * a : 0;
}

Table resizingTable(const Resize& op, ScheduleBuilder& builder, const Scaling& scaling)
{
    const auto inside = [&](double position) { return static_cast<int>(std::clamp(position, 0., scaling.from - 1.)); };
    if (op.mode == ResizeMode::Nearest)
        return pickingTable(builder, scaling.to, [&](int position) {
            return inside(nearest(op.rounding, sourceOf(op.coordinates, scaling, position)));
        });

    const double shrink = op.antialias ? std::min(scaling.ratio(), 1.) : 1;
    const auto radius = static_cast<int64_t>(std::ceil((op.mode == ResizeMode::Linear ? 1 : 2) / shrink));
    Table table{checkedSize(2 * radius)};
    builder.constants().spend(2 * int64_t{table.taps} * scaling.to);
    for (int position = 0; position < scaling.to; ++position)
    {
        const double source = sourceOf(op.coordinates, scaling, position);
        double total = 0;
        for (int64_t tap = 1 - radius; tap <= radius; ++tap)
        {
            const double cell = std::floor(source) + static_cast<double>(tap);
            const double weight =
                op.excludeOutside && cell != inside(cell) ? 0 : filterWeight(op, (cell - source) * shrink);
            table.positions.push_back(inside(cell));
            table.weights.push_back(static_cast<float>(weight));
            total += weight;
        }
        if (total != 0)
            std::for_each(table.weights.end() - table.taps, table.weights.end(),
                          [&](float& weight) { weight = static_cast<float>(weight / total); });
    }
    return table;
}

std::vector<Scaling> scalingsByFactor(const Shape& from, const std::vector<float>& scales)
{
    std::vector<Scaling> scalings;
    for (size_t i = 0; i < from.size(); ++i)
    {
        // In single precision, like the scale: 10 * 0.7 is 7.
        const double size = scales[i] == 1 ? from[i] : double{std::floor(static_cast<float>(from[i]) * scales[i])};
        if (!(size >= 1 && size <= maxElements))
            fail("a scale of ", scales[i], " on a size of ", from[i], " leaves nothing, or more than the limit of ",
                 maxElements);
        scalings.push_back({from[i], static_cast<int>(size), scales[i], 1});
    }
    return scalings;
}

std::vector<Scaling> scalingsBySize(const Shape& from, const std::vector<int64_t>& sizes, AspectPolicy aspect)
{
    std::vector<Scaling> scalings;
    for (size_t i = 0; i < from.size(); ++i)
    {
        if (sizes[i] < 1)
            fail("cannot resize to a size of ", sizes[i]);
        scalings.push_back({from[i], checkedSize(sizes[i]), static_cast<double>(sizes[i]), 1. * from[i]});
    }
    if (aspect == AspectPolicy::Stretch || scalings.empty())
        return scalings;
    const auto [least, most] = std::minmax_element(
        scalings.begin(), scalings.end(), [](const Scaling& a, const Scaling& b) { return a.ratio() < b.ratio(); });
    const Scaling common = aspect == AspectPolicy::NotLarger ? *least : *most;
    for (Scaling& scaling : scalings)
    {
        const int size = checkedSize(std::llround(scaling.from * common.numerator / common.denominator));
        scaling = {scaling.from, size, common.numerator, common.denominator};
    }
    return scalings;
}

} // namespace

Results lower(const Pad& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(2, 2);
    ValueId x = in[0];
    const std::vector<int> axes =
        in.has(3) ? checkedAxes(in.integers(3, "axes"), builder.rank(x)) : firstAxes(builder.rank(x));
    const std::vector<int64_t>& pads = in.integers(1, "pads");
    if (pads.size() != 2 * axes.size())
        fail("has ", pads.size(), " pads for ", axes.size(), " axes");
    const bool hasFill = in.has(2) && builder.size(in[2]) != 0;
    const ValueId fill =
        hasFill ? builder.cast(builder.reshape(in[2], {}), builder.type(x)) : builder.scalar(0, builder.type(x));

    std::vector<std::optional<Table>> tables(builder.rank(x));
    for (size_t i = 0; i < axes.size(); ++i)
    {
        const int axis = axes[i];
        const int64_t begin = std::max(pads[i], -maxElements), end = std::max(pads[i + axes.size()], -maxElements);
        const int64_t cut = std::max<int64_t>(-begin, 0);
        const int64_t kept = builder.shape(x)[axis] - cut - std::max<int64_t>(-end, 0);
        const int before = checkedSize(std::max<int64_t>(begin, 0)), after = checkedSize(std::max<int64_t>(end, 0));
        if (kept < 1 && (op.mode != PadMode::Constant || kept + before + after < 0))
            fail("the pads leave nothing of axis ", axis, " of ", toString(builder.shape(in[0])));
        if (kept < 1) // only the margins are left
        {
            Shape shape = builder.shape(x);
            shape[axis] = checkedSize(kept + before + after);
            builder.constants().setSizeDependent(true);
            x = builder.broadcast(fill, shape);
            continue;
        }
        x = builder.slice(x, axis, static_cast<int>(cut), static_cast<int>(kept));
        if (before == 0 && after == 0)
            continue;
        const bool byTable = op.mode != PadMode::Constant || (isMapAxis(builder, x, axis) && builder.constant(fill) &&
                                                              builder.type(x) == DataType::Float);
        if (byTable)
            tables[axis] = pickingTable(builder, checkedSize(kept + before + after),
                                        [&](int position) { return paddedSource(op.mode, position - before, kept); });
        else
            x = surround(builder, x, axis, before, after, fill);
    }
    const Tensor& known = builder.constant(fill);
    return {resample(builder, x, std::move(tables), known ? known.converted(DataType::Float).floats()[0] : 0)};
}

Results lower(const Resize& op, ScheduleBuilder& builder, const NodeInputs& in)
{
    in.expect(1, 2);
    const ValueId x = op.mode == ResizeMode::Nearest ? in[0] : in.real(0);
    const int rank = builder.rank(x);
    if (builder.size(x) == 0)
        fail("cannot resize the empty tensor of ", toString(builder.shape(x)));
    const std::vector<int> axes =
        op.axes.empty() ? firstAxes(rank) : checkedAxes({op.axes.begin(), op.axes.end()}, rank);
    const auto isGiven = [&](size_t index) { return in.has(index) && builder.size(in[index]) != 0; };
    if (isGiven(1) == isGiven(2))
        fail("needs either scales or sizes");
    const size_t count = builder.size(in[isGiven(1) ? 1 : 2]);
    if (count != axes.size())
        fail("has ", count, " scales or sizes for ", axes.size(), " axes");

    Shape from;
    for (const int axis : axes)
        from.push_back(builder.shape(x)[axis]);
    const std::vector<Scaling> scalings = isGiven(1) ? scalingsByFactor(from, in.weights(1, "scales").floats())
                                                     : scalingsBySize(from, in.integers(2, "sizes"), op.aspect);
    std::vector<std::optional<Table>> tables(rank);
    for (size_t i = 0; i < axes.size(); ++i)
    {
        if (scalings[i].to == 0)
            fail("leaves nothing of axis ", axes[i]);
        if (scalings[i].ratio() != 1)
            tables[axes[i]] = resizingTable(op, builder, scalings[i]);
    }
    return {resample(builder, x, std::move(tables), 0)};
}

} // namespace cv::oclnet::graph
