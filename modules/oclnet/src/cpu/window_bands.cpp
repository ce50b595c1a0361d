#include "cpu/window_bands.hpp"

#include "base/arithmetic.hpp"
#include "cpu/vector_math.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

/// Enough independent sums to hide the latency of an addition.
constexpr int vectorsAtOnce = 8;
/// How far the flat loop may run past its end.
constexpr int overrun = vectorsAtOnce * maxLanes;
/// The copy of a band of this size stays in the first cache, with its results.
constexpr int bandFloats = 3072;

/// results[i] = start, folded with cells[offsets[tap] + i] for each tap.
template <class V, class Fold>
OCLNET_INLINE void foldTaps(const float* cells, const std::vector<int>& offsets, float start, const Fold& fold,
                            float* results, int count)
{
    for (int i = 0; i < count; i += vectorsAtOnce * lanes<V>)
    {
        V values[vectorsAtOnce];
        OCLNET_UNROLL
        for (V& value : values)
            value = broadcast<V>(start);
        for (size_t tap = 0; tap < offsets.size(); ++tap)
        {
            const float* run = cells + offsets[tap] + i;
            OCLNET_UNROLL
            for (int v = 0; v < vectorsAtOnce; ++v)
                values[v] = fold(values[v], load<V>(run + v * lanes<V>), tap);
        }
        OCLNET_UNROLL
        for (int v = 0; v < vectorsAtOnce; ++v)
            store(results + i + v * lanes<V>, values[v]);
    }
}

} // namespace

struct WindowBands::FilterBand
{
    /// Padding to the left and right is there already: no band overwrites it.
    template <class V>
    OCLNET_INLINE static void copyBand(const WindowBands& self, const float* input, Span rows, float padding,
                                       float* cells)
    {
        for (const Phase& down : self.y_.phases)
            for (const Phase& across : self.x_.phases)
            {
                const int firstX = across.firstPosition + across.inside.first * self.x_.stride;
                float* row = cells + across.inside.first;
                for (int y = rows.first; y < rows.end() + self.y_.reach && across.inside.count > 0;
                     ++y, row += self.pitch_)
                {
                    if (y >= down.inside.first && y < down.inside.end())
                        copyRow<V>(input + (down.firstPosition + y * self.y_.stride) * self.in_.width + firstX,
                                   self.x_.stride, row, across.inside.count);
                    else if (self.bands_ > 1)
                        std::fill_n(row, across.inside.count, padding);
                }
                cells += self.phaseSize_;
            }
    }

    template <class V>
    OCLNET_INLINE static void run(const WindowBands& self, const Filter& filter, Span rows, float* cells,
                                  float* results, float* output)
    {
        copyBand<V>(self, filter.input, rows, paddingFor(filter), cells);

        const float* weights = filter.weights;
        const auto add = [=](const V& sum, const V& x, size_t tap)
                             OCLNET_INLINE_LAMBDA -> V { return sum + weights[tap] * x; };
        const auto keepLarger = [](const V& best, const V& x, size_t)
                                    OCLNET_INLINE_LAMBDA -> V { return larger(best, x); };
        const int width = self.out_.width, count = (rows.count - 1) * self.pitch_ + width;
        if (weights)
            foldTaps<V>(cells, self.tapOffsets_, filter.bias, add, results, count);
        else
            foldTaps<V>(cells, self.tapOffsets_, -infinity, keepLarger, results, count);

        for (int row = 0; row < rows.count; ++row)
            copyRow<V>(results + row * self.pitch_, 1, output + (rows.first + row) * width, width);
    }

    static float paddingFor(const Filter& filter) { return filter.weights ? 0 : -infinity; }
};

WindowBands::Axis::Axis(int kernel, int step, int dilation, int pad, int inputSize, int outputSize)
    : stride(step), reach((kernel - 1) * dilation / step)
{
    const int cells = outputSize + reach;
    for (int tap = 0; tap < kernel; ++tap)
    {
        const int firstPosition = tap * dilation % stride - pad;
        const auto known = std::find_if(phases.begin(), phases.end(),
                                        [&](const Phase& phase) { return phase.firstPosition == firstPosition; });
        tapPhases.push_back(static_cast<int>(known - phases.begin()));
        tapShifts.push_back(tap * dilation / stride);
        if (known != phases.end())
            continue;
        const auto cellsBefore = [&](int position) {
            return std::min(blocksOf(std::max(position - firstPosition, 0), stride), cells);
        };
        phases.push_back({firstPosition, {cellsBefore(0), cellsBefore(inputSize) - cellsBefore(0)}});
    }
}

bool WindowBands::suits(const graph::Window& window, const MapShape& in, const MapShape& out)
{
    const auto paddedSize = [](int outputs, int kernel, int stride, int dilation, int pad) {
        return 1. * outputs * stride + (kernel - 1.) * dilation + std::abs(pad);
    };
    const double padded = paddedSize(out.height, window.kernel.y, window.stride.y, window.dilation.y, window.pads.top) *
                          paddedSize(out.width, window.kernel.x, window.stride.x, window.dilation.x, window.pads.left);
    return padded <= std::min(4. * in.planeSize() + bandFloats, graph::maxElements / 4.);
}

WindowBands::WindowBands(const graph::Window& window, const MapShape& in, const MapShape& out)
    : in_(in), out_(out),
      y_(window.kernel.y, window.stride.y, window.dilation.y, window.pads.top, in.height, out.height),
      x_(window.kernel.x, window.stride.x, window.dilation.x, window.pads.left, in.width, out.width),
      pitch_(out.width + x_.reach)
{
    // Neighbouring bands both copy the rows that they share, so a band is several times as high as those.
    const int phases = static_cast<int>(y_.phases.size() * x_.phases.size());
    bands_ = blocksOf(out.height, std::max({bandFloats / (phases * pitch_), 4 * y_.reach, 1}));
    phaseSize_ = (blocksOf(out.height, bands_) + y_.reach) * pitch_;
    for (int tapY = 0; tapY < window.kernel.y; ++tapY)
        for (int tapX = 0; tapX < window.kernel.x; ++tapX)
        {
            const int phase = y_.tapPhases[tapY] * static_cast<int>(x_.phases.size()) + x_.tapPhases[tapX];
            tapOffsets_.push_back(phase * phaseSize_ + y_.tapShifts[tapY] * pitch_ + x_.tapShifts[tapX]);
        }
}

void WindowBands::run(const std::function<Filter(int)>& filterOf, float* output,
                      const std::function<void(int, Span)>& finish) const
{
    const size_t cellCount = padTo<size_t>(y_.phases.size() * x_.phases.size() * phaseSize_ + overrun, maxLanes);
    const double bandCost = double(cellCount) + double(tapOffsets_.size()) * phaseSize_ / maxLanes;
    parallelRanges(out_.planes() * bands_, bandCost, [&](int first, int last) {
        float* cells = threadScratch(cellCount + phaseSize_ + overrun);
        std::fill_n(cells, cellCount, FilterBand::paddingFor(filterOf(0)));
        for (int task = first; task < last; ++task)
        {
            const int plane = task / bands_;
            const Span rows = partOf(out_.height, bands_, task % bands_);
            vectorized<FilterBand>(*this, filterOf(plane), rows, cells, cells + cellCount,
                                   output + plane * out_.planeSize());
            finish(plane, {rows.first * out_.width, rows.count * out_.width});
        }
    });
}

} // namespace cv::oclnet::cpu
