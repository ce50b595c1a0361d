// Resizing and padding by tables: input rows are blended, and the result is sampled. Where the map grows taller,
// sampling comes first, since it is the slower of the two.
#include "cpu/host.hpp"
#include "cpu/routine.hpp"
#include "cpu/vector_math.hpp"

#include <algorithm>
#include <utility>

namespace cv::oclnet::cpu {
namespace {

using graph::prim::Resample;
using graph::prim::ResampleAxis;

/// The table of the columns, with each tap's entries together.
struct ColumnTaps
{
    int count, taps, inputs;
    float fill;
    std::vector<int> positions;
    std::vector<float> weights;       ///< 0 stands for no tap, so that an infinity there does not matter
    std::vector<int> lowest, highest; ///< of the positions of the columns from this one on, and up to this one

    ColumnTaps(const ResampleAxis& axis, int inputWidth, float fillValue)
        : count(static_cast<int>(axis.positions.size()) / axis.taps), taps(axis.taps), inputs(inputWidth),
          fill(fillValue), positions(axis.positions.size()), weights(positions.size()), lowest(count), highest(count)
    {
        for (size_t x = 0, at = 0; x < size_t(count); ++x)
        {
            const auto own = std::minmax_element(&axis.positions[at], &axis.positions[at] + taps);
            lowest[x] = *own.first;
            highest[x] = std::max(*own.second, x > 0 ? highest[x - 1] : 0);
            for (size_t tap = 0; tap < size_t(taps); ++tap, ++at)
            {
                positions[tap * count + x] = axis.positions[at];
                weights[tap * count + x] = taps > 1 ? axis.weights[at] : 1;
            }
        }
        for (int x = count - 2; x >= 0; --x)
            lowest[x] = std::min(lowest[x], lowest[x + 1]);
    }

    float sample(const float* row, int x) const
    {
        if (taps == 1)
            return positions[x] < 0 ? fill : row[positions[x]];
        float sum = 0;
        for (size_t at = x; at < positions.size(); at += count)
            sum += weights[at] != 0 ? weights[at] * row[positions[at]] : 0;
        return sum;
    }
};

template <class V>
OCLNET_INLINE V sampleVector(const ColumnTaps& columns, const V& inputs, int first, size_t x)
{
    if (columns.taps == 1)
        return pick(inputs, &columns.positions[x], first);
    V sum = {};
    for (size_t at = x; at < columns.positions.size(); at += columns.count)
    {
        const V weight = load<V>(&columns.weights[at]), term = weight * pick(inputs, &columns.positions[at], first);
        sum += ifEqual(weight, V{}, V{}, term);
    }
    return sum;
}

/// A vector of outputs whose inputs lie within one vector is a shuffle of that.
template <class V>
OCLNET_INLINE void sampleRow(const ColumnTaps& columns, const float* row, float* output)
{
    const int count = columns.count, reach = std::min(lanes<V>, columns.inputs);
    for (int done = 0; done < count; done += lanes<V>)
    {
        const int x = std::max(std::min(done, count - lanes<V>), 0), end = std::min(x + lanes<V>, count);
        const int first = std::min(columns.lowest[x], columns.inputs - reach);
        if (end - x == lanes<V> && first >= 0 && columns.highest[end - 1] < first + reach)
        {
            const V inputs = reach == lanes<V> ? load<V>(row + first) : loadFirst<V>(row, reach);
            store(output + x, sampleVector(columns, inputs, first, x));
        }
        else if constexpr (lanes<V> > 4)
            return sampleRow<Vector<lanes<V> / 2>>(columns, row, output);
        else
            for (int i = done; i < end; ++i)
                output[i] = columns.sample(row, i);
    }
}

/// How many sampled rows a band can keep.
constexpr int keptRows = 8;

struct ResampleLayer
{
    ResampleAxis rows;
    ColumnTaps columns;
    MapShape in, out;

    bool samplesFirst() const { return out.height > in.height && rows.taps <= keptRows; }
    size_t bufferSize() const { return samplesFirst() ? size_t{keptRows} * out.width : in.width; }
};

/// Some rows of one plane.
struct ResampleBand
{
    template <class V>
    OCLNET_INLINE static void run(const ResampleLayer& layer, const float* plane, Span band, float* buffer,
                                  float* output)
    {
        const int width = layer.out.width;
        // The sampled rows that the next outputs will need again, each in the slot that its position leaves.
        const float* kept[keptRows] = {};
        const auto inputRow = [&](int position) OCLNET_INLINE_LAMBDA { return plane + position * layer.in.width; };
        const auto sampledRow = [&](int position) OCLNET_INLINE_LAMBDA {
            float* slot = buffer + size_t(position % keptRows) * width;
            if (std::exchange(kept[position % keptRows], inputRow(position)) != inputRow(position))
                sampleRow<V>(layer.columns, inputRow(position), slot);
            return slot;
        };
        for (int y = band.first; y < band.end(); ++y, output += width)
        {
            for (int x = 0; x < width; x += cacheLineFloats)
                prefetchToWrite(output + layer.out.planeSize() + x);
            if (layer.rows.taps == 1 && layer.rows.positions[y] < 0)
                std::fill_n(output, width, layer.columns.fill);
            else if (layer.samplesFirst() && layer.rows.taps == 1)
                copyRow<V>(sampledRow(layer.rows.positions[y]), 1, output, width);
            else if (layer.samplesFirst())
                blend<V>(layer.rows, y, sampledRow, width, output);
            else
                sampleRow<V>(layer.columns,
                             layer.rows.taps == 1 ? inputRow(layer.rows.positions[y])
                                                  : blend<V>(layer.rows, y, inputRow, layer.in.width, buffer),
                             output);
        }
    }

    /// Fills `sums` with output row `y` of the rows that rowAt(position) gives, and returns it.
    template <class V, class RowAt>
    OCLNET_INLINE static const float* blend(const ResampleAxis& rows, int y, const RowAt& rowAt, int width, float* sums)
    {
        bool started = false;
        for (size_t tap = size_t(y) * rows.taps; tap < size_t(y + 1) * rows.taps; ++tap)
        {
            const float weight = rows.weights[tap];
            if (weight == 0)
                continue;
            const float* row = rowAt(rows.positions[tap]);
            int x = 0;
            for (; x <= width - lanes<V>; x += lanes<V>)
                store(sums + x, (started ? load<V>(sums + x) : V{}) + weight * load<V>(row + x));
            if (const int rest = width - x; rest > 0)
                storeFirst(sums + x,
                           (started ? loadFirst<V>(sums + x, rest) : V{}) + weight * loadFirst<V>(row + x, rest), rest);
            started = true;
        }
        if (!started)
            std::fill_n(sums, width, 0.f);
        return sums;
    }
};

} // namespace

Routine prepare(const Resample& resample, const StepContext& step)
{
    const MapShape in(step.inputs[0]), out(step.outputs[0]);
    const auto run = [layer = ResampleLayer{resample.rows, {resample.columns, in.width, resample.fill}, in, out},
                      epilogue = step.epilogue](const Operands& operands) {
        const MapShape& map = layer.out;
        parallelBands(map.planes(), map.height, map.width, layer.columns.taps, [&](Span planes, Span band) {
            float* buffer = threadScratch(layer.bufferSize());
            for (int plane = planes.first; plane < planes.end(); ++plane)
            {
                const Span cells{plane * map.planeSize() + band.first * map.width, band.count * map.width};
                vectorized<ResampleBand>(layer, operands.inputs[0] + plane * layer.in.planeSize(), band, buffer,
                                         operands.outputs[0] + cells.first);
                epilogue.apply(operands, cells);
            }
        });
    };
    return {"resample", run, 0, true};
}

} // namespace cv::oclnet::cpu
