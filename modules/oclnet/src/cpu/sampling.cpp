// The primitives that read a map between its cells. Each works out a point's taps once, for all the channels.
#include "cpu/host.hpp"
#include "cpu/routine.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace cv::oclnet::cpu {
namespace {

using graph::Outside;
using graph::ResizeMode;
using graph::prim::GridSample;
using graph::prim::RoiAlign;

struct Tap
{
    int cell = 0;
    float weight = 0;
};

/// The taps along one axis that are not zeros.
class Taps
{
public:
    void add(int cell, double weight) { taps_[count_++] = {cell, static_cast<float>(weight)}; }
    const Tap* begin() const { return taps_.data(); }
    const Tap* end() const { return taps_.data() + count_; }

private:
    std::array<Tap, 4> taps_;
    int count_ = 0;
};

int mirrored(int position, int size, bool atCentres)
{
    if (size == 1)
        return 0;
    const int run = atCentres ? size - 1 : size;
    const int distance = position >= 0 ? position : atCentres ? -position : -position - 1;
    return distance / run % 2 == 0 ? distance % run : size - 1 - distance % run;
}

double cubicWeight(double distance)
{
    constexpr double a = -0.75;
    return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                         : (((distance - 5) * distance + 8) * distance - 4) * a;
}

Taps tapsAround(const GridSample& op, const GridSample::Axis& axis, float number, int size)
{
    const double place = std::fmin(std::fmax(number * axis.scale + axis.shift, -0x1p30f), 0x1p30f);
    const int radius = op.mode == ResizeMode::Cubic ? 2 : 1;
    const bool nearest = op.mode == ResizeMode::Nearest;
    const int base = static_cast<int>(nearest ? std::nearbyint(place) : std::floor(place));
    Taps taps;
    for (int position = base + 1 - radius; position <= (nearest ? base : base + radius); ++position)
    {
        const double distance = std::abs(place - position);
        const double weight = nearest ? 1 : radius == 1 ? 1 - distance : cubicWeight(distance);
        if (position >= 0 && position < size)
            taps.add(position, weight);
        else if (op.outside != Outside::Zeros)
            taps.add(op.outside == Outside::Edge ? std::clamp(position, 0, size - 1)
                                                 : mirrored(position, size, op.mirrorsAtCentres),
                     weight);
    }
    return taps;
}

/// One side of a bin: the taps of those points that lie on the map, and the number of all.
struct Side
{
    std::vector<Tap> taps;
    double points = 0;

    bool isWhollyInside() const { return points > 0 && static_cast<double>(taps.size()) == 2 * points; }
};

Side sideOf(const RoiAlign& op, float from, float to, int bin, int bins, int size)
{
    const float shift = op.halfPixel ? 0.5f : 0, low = from * op.scale - shift, high = to * op.scale - shift;
    const float length = (op.halfPixel ? high - low : std::fmax(high - low, 1.f)) / static_cast<float>(bins);
    Side side{{}, op.samples > 0 ? op.samples : std::fmin(std::fmax(std::ceil(double{length}), 0), 0x1p30)};
    const double start = low + static_cast<float>(bin) * length, step = length / side.points;
    // Points are over half a cell apart when their number follows the box, so few of a large box are on the map.
    const double first = op.samples > 0 ? 0 : std::fmin(std::fmax(std::floor((-1 - start) / step) - 1, 0), side.points);
    const double last = op.samples > 0 ? side.points : std::min(side.points, first + 2. * size + 8);
    for (int point = static_cast<int>(first); point < last; ++point)
        if (const double place = start + (point + 0.5) * step; place >= -1 && place <= size)
        {
            const double inside = std::clamp(place, 0., size - 1.);
            const int cell = static_cast<int>(inside);
            side.taps.push_back({cell, static_cast<float>(1 - (inside - cell))});
            side.taps.push_back({std::min(cell + 1, size - 1), static_cast<float>(inside - cell)});
        }
    return side;
}

float poolBin(graph::PoolKind kind, const float* plane, int width, const Side& rows, const Side& columns)
{
    double sum = 0;
    float largest = rows.isWhollyInside() && columns.isWhollyInside() ? -std::numeric_limits<float>::infinity() : 0;
    for (const Tap& row : rows.taps)
        for (const Tap& column : columns.taps)
        {
            const float term = row.weight * column.weight * plane[row.cell * width + column.cell];
            sum += term;
            largest = std::isnan(term) ? term : std::max(largest, term);
        }
    return kind == graph::PoolKind::Max ? largest
                                        : static_cast<float>(sum / std::max(rows.points * columns.points, 1.));
}

} // namespace

Routine prepare(const GridSample& sample, const StepContext& step)
{
    const auto run = [sample, in = MapShape(step.inputs[0]),
                      out = MapShape(step.outputs[0])](const Operands& operands) {
        constexpr int pointsAtOnce = 128;
        parallelChunks(out.batch, out.planeSize(), pointsAtOnce, 8. * in.channels, [&](int picture, Span points) {
            Taps rows[pointsAtOnce], columns[pointsAtOnce];
            const float* grid = operands.inputs[1] + 2 * (picture * out.planeSize() + points.first);
            for (int point = 0; point < points.count; ++point)
            {
                columns[point] = tapsAround(sample, sample.x, grid[2 * point], in.width);
                rows[point] = tapsAround(sample, sample.y, grid[2 * point + 1], in.height);
            }
            for (int plane = picture * in.channels; plane < (picture + 1) * in.channels; ++plane)
            {
                const float* input = operands.inputs[0] + plane * in.planeSize();
                for (int point = 0; point < points.count; ++point)
                {
                    float sum = 0;
                    for (const Tap& row : rows[point])
                        for (const Tap& column : columns[point])
                            sum += row.weight * column.weight * input[row.cell * in.width + column.cell];
                    operands.outputs[0][plane * out.planeSize() + points.first + point] = sum;
                }
            }
        });
    };
    return {"grid_sample", run};
}

Routine prepare(const RoiAlign& align, const StepContext& step)
{
    const auto run = [align, in = MapShape(step.inputs[0]), out = MapShape(step.outputs[0])](const Operands& operands) {
        parallelTasks(out.batch * out.planeSize(), 32. * in.channels, [&](int task) {
            const int index = task / out.planeSize(), bin = task % out.planeSize();
            const float *box = operands.inputs[1] + 4 * index, picture = operands.inputs[2][index];
            const bool valid = picture >= 0 && picture < static_cast<float>(in.batch);
            const Side rows = sideOf(align, box[1], box[3], bin / out.width, out.height, in.height);
            const Side columns = sideOf(align, box[0], box[2], bin % out.width, out.width, in.width);
            for (int channel = 0; channel < in.channels; ++channel)
                operands.outputs[0][(index * in.channels + channel) * out.planeSize() + bin] =
                    valid ? poolBin(align.kind,
                                    operands.inputs[0] +
                                        (static_cast<int>(picture) * in.channels + channel) * in.planeSize(),
                                    in.width, rows, columns)
                          : std::numeric_limits<float>::quiet_NaN();
        });
    };
    return {"roi_align", run};
}

} // namespace cv::oclnet::cpu
