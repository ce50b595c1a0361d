#include "cpu/host.hpp"
#include "cpu/routine.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace cv::oclnet::cpu {
namespace {

/// An integer that is ordered as the values are, with -0 equal to 0 and NaN as the largest.
int32_t ordinalOf(float value)
{
    int32_t bits = 0;
    std::memcpy(&bits, &value, sizeof(bits));
    return std::isnan(value) ? INT32_MAX : bits < 0 ? -(bits & INT32_MAX) : bits;
}

/// A value and its position as one number, which is lower for the better.
int64_t entryOf(const graph::TopK& topK, float value, int position)
{
    const int64_t ordinal = topK.largest ? -ordinalOf(value) : ordinalOf(value);
    return ordinal * (int64_t{1} << 32) + (topK.preferLast ? INT32_MAX - position : position);
}

int positionOf(const graph::TopK& topK, int64_t entry)
{
    const auto low = static_cast<int>(entry & INT32_MAX);
    return topK.preferLast ? INT32_MAX - low : low;
}

/// Brings the k lowest entries to the front, in order.
void sortBest(std::vector<int64_t>& entries, int k)
{
    const auto end = entries.begin() + k;
    if (k == 1)
        entries.front() = *std::min_element(entries.begin(), entries.end());
    else if (static_cast<size_t>(k) < entries.size() / 64) // most entries then take one comparison with a heap
        std::partial_sort(entries.begin(), end, entries.end());
    else
    {
        std::nth_element(entries.begin(), end, entries.end());
        std::sort(entries.begin(), end);
    }
}

} // namespace

Routine prepare(const graph::prim::TopK& topK, const StepContext& step)
{
    const AxisSplit in(step.inputs[0], topK.axis, topK.axis + 1), out(step.outputs[0], topK.axis, topK.axis + 1);
    const auto run = [topK, in, out](const Operands& operands) {
        parallelRanges(in.outer * in.inner, 4. * in.size, [&](int first, int last) {
            std::vector<int64_t> entries(in.size);
            for (int index = first; index < last; ++index)
            {
                const int outer = index / in.inner, inner = index % in.inner;
                const float* line = operands.inputs[0] + in.offset(outer) + inner;
                for (int position = 0; position < in.size; ++position)
                    entries[position] = entryOf(topK, line[position * in.inner], position);
                sortBest(entries, out.size);
                for (int rank = 0; rank < out.size; ++rank)
                {
                    const int position = positionOf(topK, entries[rank]);
                    operands.outputs[0][out.offset(outer, rank) + inner] = line[position * in.inner];
                    operands.outputs[1][out.offset(outer, rank) + inner] = static_cast<float>(position);
                }
            }
        });
    };
    return {"top_k", run};
}

} // namespace cv::oclnet::cpu
