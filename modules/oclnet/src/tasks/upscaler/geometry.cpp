// The net is lowered for a few sizes, never run, and its geometry is read from those schedules.
#include "tasks/upscaler/geometry.hpp"

#include "base/arena.hpp"
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "tasks/upscaler/dependence.hpp"

#include <algorithm>

namespace cv::oclnet::upscaler {
namespace {

using graph::Schedule;
using graph::Shape;

/// Along the axis that is traced, and across it.
struct ProbeSizes
{
    int shorter, longer, across;
};

/// The first suits strides of up to 128 and nets that see 400 pixels far. The second is for those whose tensors grow
/// faster than the picture.
constexpr std::array<ProbeSizes, 2> probeSizes = {{{1152, 1536, 384}, {64, 128, 64}}};
/// The sides of windows of attention, other than those that the first sizes are multiples of.
constexpr std::array<int, 5> oddWindows = {7, 5, 9, 11, 13};
/// A net without padding may take only sizes that leave a certain remainder.
constexpr int maxRemainder = 32;

/// The net at one or two lengths along an axis.
struct Probe
{
    int axis = 0;
    std::vector<Schedule> schedules;

    int inputLength(size_t index) const { return schedules[index].shape(schedules[index].inputs[0])[axis]; }
    int breadth() const { return schedules[0].shape(schedules[0].inputs[0])[axis == 2 ? 3 : 2]; }
    const Shape& resultShape(size_t index) const { return schedules[index].shape(schedules[index].outputs[0]); }
    int resultAxis() const { return hasChannelsLast() ? axis - 1 : axis; }
    int resultLength(size_t index) const { return resultShape(index)[resultAxis()]; }
    bool hasChannelsLast() const { return resultShape(0)[1] != schedules[0].shape(schedules[0].inputs[0])[1]; }
    std::vector<Reach> trace(size_t index) const { return traceDependence(schedules[index], axis, resultAxis()); }
};

struct Probes
{
    Probe x{3}, y{2};
};

int inputChannels(const tasks::TaskNet& net)
{
    if (net.graph().inputs.size() != 1)
        fail("an upscaler needs a net with one input; this one has ", net.graph().inputs.size());
    if (net.graph().outputs.front().bytes != graph::ByteKind::None)
        fail("an upscaler needs a net that gives floats, and this one gives bytes");
    const int channels = net.access().frameFormat().channels;
    return channels > 0 ? channels : 3;
}

Schedule lowerFor(const tasks::TaskNet& net, const Shape& input)
{
    return net.access().lowerForBlob(input, {net.graph().outputs.front().name});
}

Probes probeAt(const tasks::TaskNet& net, const Geometry& geometry, const ProbeSizes& sizes, int extra)
{
    Probes probes;
    for (const int length : {sizes.shorter + extra, sizes.longer + extra})
    {
        probes.x.schedules.push_back(lowerFor(net, geometry.inputShape({length, sizes.across + extra})));
        probes.y.schedules.push_back(lowerFor(net, geometry.inputShape({sizes.across + extra, length})));
    }
    return probes;
}

/// Falls back on the size that the model declares.
Probes probe(const tasks::TaskNet& net, const Geometry& geometry)
{
    std::vector<std::pair<ProbeSizes, int>> attempts;
    for (const ProbeSizes& sizes : probeSizes)
    {
        for (int extra = 0; extra < maxRemainder; ++extra)
            attempts.emplace_back(sizes, extra);
        for (const int window : oddWindows)
            attempts.push_back({{sizes.shorter / 8 * window, sizes.longer / 8 * window, sizes.across / 8 * window}, 0});
    }
    std::exception_ptr firstRefusal;
    for (const auto& [sizes, extra] : attempts)
        try
        {
            return probeAt(net, geometry, sizes, extra);
        }
        catch (const Exception&)
        {
            firstRefusal = firstRefusal ? firstRefusal : std::current_exception();
        }
    const Size declared = net.access().ownInputParams().size;
    if (declared.empty())
        std::rethrow_exception(firstRefusal);
    Probes probes;
    probes.x.schedules = probes.y.schedules = {lowerFor(net, geometry.inputShape(declared))};
    return probes;
}

/// 0 if the result does not grow by a whole factor.
int scaleOf(const Probe& probe)
{
    if (probe.schedules.size() == 1)
        return blocksOf(probe.resultLength(0) - 2, probe.inputLength(0)); // a transposed convolution may add two
    const int growth = probe.resultLength(1) - probe.resultLength(0);
    const int added = probe.inputLength(1) - probe.inputLength(0);
    return growth % added == 0 ? growth / added : 0;
}

int checkedScale(const Probes& probes)
{
    const Schedule& schedule = probes.x.schedules.front();
    const Shape &input = schedule.shape(schedule.inputs[0]), &result = schedule.shape(schedule.outputs[0]);
    const bool isPicture = result.size() == 4 && result[0] == 1 && (result[1] == input[1] || result[3] == input[1]) &&
                           schedule.values[schedule.outputs[0]].type == graph::DataType::Float;
    if (!isPicture || scaleOf(probes.x) < 1 || scaleOf(probes.x) != scaleOf(probes.y))
        fail("the net turns ", graph::toString(input), " into ", graph::toString(result),
             ", and an upscaler needs a picture with the same channels that is 1, 2, 3 or more times as large");
    return scaleOf(probes.x);
}

/// The least move of the input that only moves the middle of the result; 0 if there is none.
int findAlignment(const std::vector<Reach>& cells, int scale)
{
    const int count = static_cast<int>(cells.size()), sixth = count / 6;
    for (int alignment = 1; alignment * scale <= sixth; ++alignment)
    {
        const auto first = cells.begin() + (count - sixth - alignment * scale) / 2;
        if (std::equal(first, first + sixth, first + alignment * scale,
                       [&](const Reach& a, const Reach& b) { return a.repeatsAs(b, alignment); }))
            return alignment;
    }
    return 0;
}

/// Counts the cells at each end that are not computed like those in the middle.
void findLosses(const std::vector<Reach>& cells, int scale, AxisGeometry& axis)
{
    const int count = static_cast<int>(cells.size()), period = axis.alignment * scale;
    const auto repeats = [&](int cell) { return cells[cell].repeatsAs(cells[cell + period], axis.alignment); };
    int first = (count - period) / 2, last = first;
    while (first > 0 && repeats(first - 1))
        --first;
    while (last + period < count && repeats(last))
        ++last;
    axis.lostBefore = first;
    axis.lostAfter = count - last - period;
}

/// Whether a longer input changes nothing but how much of the middle there is. Only then does a tile do as the whole.
bool onlyMiddleGrows(const std::vector<Reach>& cells, const Probe& probe)
{
    const std::vector<Reach> longer = probe.trace(probe.schedules.size() - 1);
    const auto half = static_cast<ptrdiff_t>(cells.size() / 2);
    const auto movedBy = [](int distance) {
        return [distance](const Reach& a, const Reach& b) { return a.repeatsAs(b, distance); };
    };
    return std::equal(cells.begin(), cells.begin() + half, longer.begin(), movedBy(0)) &&
           std::equal(cells.rbegin(), cells.rbegin() + half, longer.rbegin(),
                      movedBy(probe.inputLength(probe.schedules.size() - 1) - probe.inputLength(0)));
}

/// Returns whether the axis can be cut.
bool measureAxis(const Probe& probe, int scale, AxisGeometry& axis)
{
    axis.shrink = scale * probe.inputLength(0) - probe.resultLength(0);
    const std::vector<Reach> cells = probe.trace(0);
    const int alignment = findAlignment(cells, scale);
    const bool wrapsAround = cells.front().last >= probe.inputLength(0) - 1 || cells.back().first <= 0;
    if (alignment == 0 || wrapsAround || !onlyMiddleGrows(cells, probe))
        return false;
    axis.alignment = alignment;
    findLosses(cells, scale, axis);
    return true;
}

void measureMemory(const Schedule& schedule, Geometry& geometry)
{
    std::vector<ArenaBlock> blocks(schedule.values.size());
    for (int index = 0; index < static_cast<int>(schedule.steps.size()); ++index)
    {
        for (const graph::ValueId value : schedule.steps[index].inputs)
            blocks[value].lastUse = index;
        for (const graph::ValueId value : schedule.steps[index].outputs)
            blocks[value] = {static_cast<size_t>(graph::elementCount(schedule.shape(value))), index, index};
    }
    const std::vector<size_t> offsets = placeBlocks(blocks, 1);
    const double pixels = graph::elementCount(schedule.shape(schedule.inputs[0]), 2);
    for (size_t value = 0; value < blocks.size(); ++value)
    {
        geometry.liveValues = std::max(geometry.liveValues, (offsets[value] + blocks[value].bytes) / pixels);
        geometry.largestTensor = std::max(geometry.largestTensor, blocks[value].bytes / pixels);
    }
}

} // namespace

Geometry measure(const tasks::TaskNet& net)
{
    Geometry geometry;
    geometry.channels = inputChannels(net);
    if (net.graph().outputs.size() > 1)
        geometry.outputNames = {net.graph().outputs.front().name};
    const Probes probes = probe(net, geometry);
    geometry.scale = checkedScale(probes);
    geometry.resultHasChannelsLast = probes.x.hasChannelsLast();
    geometry.fixedSize = probes.x.schedules.size() == 1;
    const bool cutsAcross = measureAxis(probes.x, geometry.scale, geometry.x);
    geometry.tileable = measureAxis(probes.y, geometry.scale, geometry.y) && cutsAcross;
    geometry.x.length = probes.y.breadth();
    geometry.y.length = probes.x.breadth();
    measureMemory(probes.x.schedules.front(), geometry);
    for (const graph::Value& value : net.graph().values)
        geometry.weightCount += value.constant ? value.constant.size() : 0;
    return geometry;
}

bool takes(const tasks::TaskNet& net, const Geometry& geometry, Size input)
{
    try
    {
        const Schedule schedule = lowerFor(net, geometry.inputShape(input));
        return schedule.shape(schedule.outputs[0]) == geometry.resultShape(input);
    }
    catch (const Exception&)
    {
        return false;
    }
}

} // namespace cv::oclnet::upscaler
