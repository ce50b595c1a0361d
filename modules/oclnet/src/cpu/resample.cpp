// Resizing and padding by tables: input rows are blended, and the result is sampled. Where the map grows taller,
// sampling comes first, since it is the slower of the two.
#include "cpu/host.hpp"
#include "cpu/routine.hpp"
#include "cpu/rows.hpp"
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

/// A vector of outputs whose inputs lie within one vector is a shuffle of that.
struct SampleRow
{
    template <class V>
    OCLNET_INLINE static void run(const ColumnTaps& columns, const float* row, float* output)
    {
        for (int done = 0; done < columns.count; done += lanes<V>)
        {
            const int x = std::max(std::min(done, columns.count - lanes<V>), 0),
                      end = std::min(x + lanes<V>, columns.count);
            const int first = std::min(columns.lowest[x], columns.inputs - lanes<V>);
            if (end - x == lanes<V> && first >= 0 && columns.highest[end - 1] < first + lanes<V>)
                store(output + x, sampleVector<V>(columns, load<V>(row + first), first, x));
            else if constexpr (lanes<V> > 4)
                return run<Vector<lanes<V> / 2>>(columns, row, output);
            else
                for (int i = done; i < end; ++i)
                    output[i] = columns.sample(row, i);
        }
    }

    template <class V>
    OCLNET_INLINE static V sampleVector(const ColumnTaps& columns, const V& inputs, int first, size_t x)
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
};

struct ResampleLayer
{
    ResampleAxis rows;
    ColumnTaps columns;
    MapShape in, out;

    /// Output row `y` of the rows that rowAt(position) gives, each `width` wide: one of those, or `buffer`.
    template <class RowAt>
    const float* blend(int y, const RowAt& rowAt, int width, float* buffer) const
    {
        if (rows.taps == 1)
            return rowAt(rows.positions[y]);
        std::fill_n(buffer, width, 0.f);
        for (size_t tap = size_t(y) * rows.taps; tap < size_t(y + 1) * rows.taps; ++tap)
            if (rows.weights[tap] != 0)
                addScaledRow(rowAt(rows.positions[tap]), rows.weights[tap], buffer, width);
        return buffer;
    }

    void run(const Operands& operands, int first, int last) const
    {
        // The sampled rows that the next outputs will need again, each in the slot that its position leaves.
        constexpr int slots = 8;
        const float* kept[slots] = {};
        const bool samplesFirst = out.height > in.height && rows.taps <= slots;
        float* buffer = threadScratch(samplesFirst ? size_t{slots} * out.width : in.width);
        for (int row = first; row < last; ++row)
        {
            const int y = row % out.height;
            const float* plane = operands.inputs[0] + row / out.height * in.planeSize();
            float* output = operands.outputs[0] + row * out.width;
            const auto inputRow = [&](int position) { return plane + position * in.width; };
            const auto sampledRow = [&](int position) {
                float* slot = buffer + size_t(position % slots) * out.width;
                if (std::exchange(kept[position % slots], inputRow(position)) != inputRow(position))
                    vectorized<SampleRow>(columns, inputRow(position), slot);
                return slot;
            };
            if (rows.taps == 1 && rows.positions[y] < 0)
                std::fill_n(output, out.width, columns.fill);
            else if (samplesFirst)
                mapRow({}, blend(y, sampledRow, out.width, output), output, out.width);
            else
                vectorized<SampleRow>(columns, blend(y, inputRow, in.width, buffer), output);
        }
    }
};

} // namespace

Routine prepare(const Resample& resample, const StepContext& step)
{
    const MapShape in(step.inputs[0]), out(step.outputs[0]);
    const auto run = [layer = ResampleLayer{resample.rows, {resample.columns, in.width, resample.fill}, in, out}](
                         const Operands& operands) {
        parallelRanges(layer.out.planes() * layer.out.height, 1. * layer.out.width * layer.columns.taps,
                       [&](int first, int last) { layer.run(operands, first, last); });
    };
    return {"resample", run};
}

} // namespace cv::oclnet::cpu
