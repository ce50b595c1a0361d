// A plane is computed in strips that are one vector wide. Rows of padding are passed over, and columns of padding are
// read from whatever lies there, and masked.
#include "cpu/sliding_window.hpp"

#include "base/arithmetic.hpp"
#include "cpu/vector_math.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

/// How far beyond the ends of a row the masked lanes may lie.
constexpr int margin = 3 * maxLanes;
/// A part of the output of this size stays in the first cache.
constexpr int partFloats = 4096;

/// Some rows of some planes of the output.
struct Part
{
    const SlidingWindow& slide;
    const SlidingWindow::Filter& filter;
    Span planes, rows;
    const float* input; ///< with a margin on either side of what is read
    ptrdiff_t skipped;  ///< the floats of the tensor that would lie before `input`
    float* output;
};

/// Some rows of one plane of the output, at most a vector wide.
struct Strip
{
    Span rows, columns;
    const float* input;
    ptrdiff_t origin; ///< the plane starts at input[origin]
    const float* weights;
    float start;
    Clamp clamp;
    float* output; ///< its top left cell
};

struct WeightedSum
{
    static constexpr bool hasWeights = true;
    static constexpr float padding = 0;

    template <class V, int Count>
    OCLNET_INLINE static V add(const V& start, const V (&cells)[Count], const V (&weights)[Count])
    {
        V sum = start;
        OCLNET_UNROLL
        for (int i = 0; i < Count; ++i)
            sum += weights[i] * cells[i];
        return sum;
    }
};

struct Maximum
{
    static constexpr bool hasWeights = false;
    static constexpr float padding = -infinity;

    /// The cells come first, so that windows that share them share their maximum.
    template <class V, int Count>
    OCLNET_INLINE static V add(const V& best, const V (&cells)[Count], const V (&)[Count])
    {
        V largest = cells[0];
        OCLNET_UNROLL
        for (int i = 1; i < Count; ++i)
            largest = larger(largest, cells[i]);
        return larger(best, largest);
    }
};

/// The lanes of a strip for which a column of the window lies inside the input.
template <class V>
OCLNET_INLINE Span lanesInside(const SlidingWindow& slide, int tapX, Span columns)
{
    const int first = std::clamp(slide.columns[tapX].first - columns.first, 0, lanes<V>);
    return {first, std::clamp(slide.columns[tapX].end() - columns.first, first, lanes<V>) - first};
}

/// row[x], row[x + Stride], ... With a stride of 2, each two x read the same vectors.
template <class V, int Stride>
OCLNET_INLINE V loadCells(const float* row, int x = 0)
{
    if constexpr (Stride == 1)
        return load<V>(row + x);
    else
        return x % 2 == 0 ? loadEverySecond<V>(row + x) : loadEverySecond<V, 1>(row + x - 1);
}

/// Square windows without dilation. Each input row is loaded once, and goes into all the outputs that are under way.
template <class Fold, int Size, int Stride>
struct SquareWindows
{
    static constexpr bool hasWeights = Fold::hasWeights;
    static constexpr int underWay = blocksOf(Size, Stride);

    template <class V>
    OCLNET_INLINE static void compute(const SlidingWindow& slide, const Strip& strip)
    {
        const V start = broadcast<V>(hasWeights ? strip.start : Fold::padding);
        const V padding = hasWeights ? V{} : start;
        V weights[Size][Size] = {}, masks[Size], results[underWay];
        OCLNET_UNROLL
        for (int x = 0; x < Size; ++x)
        {
            const Span inside = lanesInside<V>(slide, x, strip.columns);
            masks[x] = maskOf<V>(inside.first, inside.end());
            OCLNET_UNROLL
            for (int y = 0; y < Size * hasWeights; ++y)
                weights[y][x] = broadcast<V>(strip.weights[y * Size + x]);
        }
        OCLNET_UNROLL
        for (V& result : results)
            result = start;

        const ptrdiff_t inputPitch = slide.in.width, outputPitch = slide.out.width;
        const ptrdiff_t nextInput = slide.in.planeSize();
        int y = strip.rows.first * Stride - slide.window.pads.top;
        const unsigned endY = std::clamp(y + (strip.rows.count - 1) * Stride + Size, 0, slide.in.height);
        ptrdiff_t at = strip.origin + y * inputPitch + strip.columns.first * Stride - slide.window.pads.left;
        float* output = strip.output;
        for (int row = 1 - underWay; row < strip.rows.count; ++row)
        {
            OCLNET_UNROLL
            for (int phase = 0; phase < Stride; ++phase, ++y, at += inputPitch)
            {
                if (static_cast<unsigned>(y) >= endY)
                    continue;
                // For the next plane. The processor's own prefetching does not follow a walk down a strip.
                OCLNET_UNROLL
                for (int i = 0; i < Stride; ++i)
                    prefetchNear(strip.input + at + nextInput + i * lanes<V>);
                V cells[Size];
                OCLNET_UNROLL
                for (int x = 0; x < Size; ++x)
                    cells[x] = select(masks[x], loadCells<V, Stride>(strip.input + at, x), padding);
                OCLNET_UNROLL
                for (int tapY = phase; tapY < Size; tapY += Stride)
                    results[tapY / Stride] = Fold::add(results[tapY / Stride], cells, weights[tapY]);
            }
            if (row >= 0)
            {
                storeFirst(output, clip(results[underWay - 1], strip.clamp.low, strip.clamp.high), strip.columns.count);
                output += outputPitch;
            }
            OCLNET_UNROLL
            for (int i = underWay - 1; i > 0; --i)
                results[i] = results[i - 1];
            results[0] = start;
        }
    }
};

/// Any windows, a tap at a time. `Stride` is the one across, or 0 for any.
template <class Fold, int Stride>
struct AnyWindows
{
    static constexpr bool hasWeights = Fold::hasWeights;
    /// Enough independent results to hide the latency of an addition.
    static constexpr int rowsAtOnce = 8;

    template <class V>
    OCLNET_INLINE static void compute(const SlidingWindow& slide, const Strip& strip)
    {
        for (int done = 0; done < strip.rows.count; done += rowsAtOnce)
        {
            const Span rows{strip.rows.first + done, std::min(rowsAtOnce, strip.rows.count - done)};
            V results[rowsAtOnce];
            OCLNET_UNROLL
            for (V& result : results)
                result = broadcast<V>(hasWeights ? strip.start : Fold::padding);
            for (int tapX = 0; tapX < slide.window.kernel.x; ++tapX)
                addColumn(slide, strip, rows, tapX, results);
            OCLNET_UNROLL
            for (int row = 0; row < rowsAtOnce; ++row)
                if (row < rows.count)
                    storeFirst(strip.output + (done + row) * slide.out.width,
                               clip(results[row], strip.clamp.low, strip.clamp.high), strip.columns.count);
        }
    }

    template <class V>
    OCLNET_INLINE static void addColumn(const SlidingWindow& slide, const Strip& strip, Span rows, int tapX,
                                        V (&results)[rowsAtOnce])
    {
        const graph::Window& window = slide.window;
        const Span inside = lanesInside<V>(slide, tapX, strip.columns);
        const V mask = maskOf<V>(inside.first, inside.end()), padding = hasWeights ? V{} : broadcast<V>(Fold::padding);
        const ptrdiff_t width = slide.in.width, step = window.stride.y;
        const ptrdiff_t left =
            strip.origin + strip.columns.first * window.stride.x - window.pads.left + tapX * window.dilation.x;
        for (int tapY = 0; tapY < window.kernel.y && inside.count > 0; ++tapY)
        {
            const V weight[] = {hasWeights ? broadcast<V>(strip.weights[tapY * window.kernel.x + tapX]) : V{}};
            ptrdiff_t y = rows.first * step - window.pads.top + tapY * window.dilation.y, at = left + y * width;
            const size_t endY = std::clamp<ptrdiff_t>(y + (rows.count - 1) * step + 1, 0, slide.in.height);
            OCLNET_UNROLL
            for (int row = 0; row < rowsAtOnce; ++row, y += step, at += step * width)
                if (static_cast<size_t>(y) < endY)
                {
                    const V cells[] = {select(mask, gather<V>(strip.input, at, window.stride.x, inside), padding)};
                    results[row] = Fold::add(results[row], cells, weight);
                }
        }
    }

    /// At least the lanes `inside` of input[at + lane * stride].
    template <class V>
    OCLNET_INLINE static V gather(const float* input, ptrdiff_t at, ptrdiff_t stride, Span inside)
    {
        if constexpr (Stride > 0)
            return loadCells<V, Stride>(input + at);
        float cells[lanes<V>] = {};
        for (int lane = inside.first; lane < inside.end(); ++lane)
            cells[lane] = input[at + lane * stride];
        return load<V>(cells);
    }
};

template <class Windows>
struct ComputeStrips
{
    template <class V>
    OCLNET_INLINE static void run(const Part& part)
    {
        const SlidingWindow& slide = part.slide;
        const SlidingWindow::Filter filter = part.filter;
        const int width = slide.out.width, outputsPerInput = slide.out.channels / slide.in.channels;
        Strip strip{part.rows, {}, part.input};
        strip.clamp = filter.clamp;
        for (int plane = part.planes.first; plane < part.planes.end(); ++plane)
        {
            strip.origin = plane / outputsPerInput * slide.in.planeSize() - part.skipped;
            if constexpr (Windows::hasWeights)
            {
                strip.weights = filter.weights + plane % filter.count * slide.window.kernel.y * slide.window.kernel.x;
                strip.start = filter.biases[plane % filter.count];
            }
            for (int x = 0; x < width; x += lanes<V>)
            {
                strip.columns = {x, std::min(lanes<V>, width - x)};
                strip.output = part.output + plane * slide.out.planeSize() + strip.rows.first * width + x;
                Windows::template compute<V>(slide, strip);
            }
        }
    }
};

/// Whether it has computed the part.
template <class Fold, int Size, int Stride>
bool computeIfSquare(const Part& part)
{
    const SlidingWindow& slide = part.slide;
    const graph::Window& window = slide.window;
    const auto is = [](graph::Extent extent, int size) { return extent.y == size && extent.x == size; };
    const int lastLeft = (slide.out.width - 1) * Stride - window.pads.left;
    const bool fits = is(window.kernel, Size) && is(window.stride, Stride) && is(window.dilation, 1) &&
                      window.pads.left < Size && lastLeft < slide.in.width;
    if (fits)
        vectorized<ComputeStrips<SquareWindows<Fold, Size, Stride>>>(part);
    return fits;
}

template <class Fold>
void computeWith(const Part& part)
{
    if (computeIfSquare<Fold, 3, 1>(part) || computeIfSquare<Fold, 3, 2>(part) || computeIfSquare<Fold, 2, 2>(part) ||
        computeIfSquare<Fold, 5, 1>(part) || computeIfSquare<Fold, 5, 2>(part) || computeIfSquare<Fold, 7, 1>(part))
        return;
    switch (part.slide.window.stride.x)
    {
    case 1: return vectorized<ComputeStrips<AnyWindows<Fold, 1>>>(part);
    case 2: return vectorized<ComputeStrips<AnyWindows<Fold, 2>>>(part);
    default: return vectorized<ComputeStrips<AnyWindows<Fold, 0>>>(part);
    }
}

/// At the two ends of the tensor there is no margin, so the rows there are read from a copy.
void compute(Part part)
{
    const SlidingWindow& slide = part.slide;
    const graph::Window& window = slide.window;
    const auto offsetOf = [&](int plane, int outputRow, int inputRow) {
        const int y = std::clamp(outputRow * window.stride.y - window.pads.top + inputRow, 0, slide.in.height);
        return plane / (slide.out.channels / slide.in.channels) * slide.in.planeSize() + y * slide.in.width;
    };
    const int first = offsetOf(part.planes.first, part.rows.first, 0);
    const int end = offsetOf(part.planes.end() - 1, part.rows.end() - 1, (window.kernel.y - 1) * window.dilation.y + 1);
    if (first < margin || end > slide.in.planes() * slide.in.planeSize() - margin)
    {
        if (part.planes.count > 1) // so that only the plane at the end is copied
        {
            const Span planes = part.planes;
            for (int half = 0; half < 2; ++half)
            {
                part.planes = partOf(planes.count, 2, half);
                part.planes.first += planes.first;
                compute(part);
            }
            return;
        }
        float* copy = threadScratch(size_t(end - first) + 2 * margin) + margin;
        std::copy(part.input + first, part.input + end, copy);
        part.input = copy;
        part.skipped = first;
    }
    part.filter.weights ? computeWith<WeightedSum>(part) : computeWith<Maximum>(part);
}

} // namespace

bool SlidingWindow::suits(const graph::Window& window, const MapShape& in, const MapShape& out)
{
    const auto paddedSize = [](int outputs, int kernel, int stride, int dilation, int pad) {
        return 1. * outputs * stride + (kernel - 1.) * dilation + std::abs(pad);
    };
    const double padded = paddedSize(out.height, window.kernel.y, window.stride.y, window.dilation.y, window.pads.top) *
                          paddedSize(out.width, window.kernel.x, window.stride.x, window.dilation.x, window.pads.left);
    return padded <= std::min(4. * in.planeSize() + partFloats, graph::maxElements / 4.);
}

SlidingWindow::SlidingWindow(const graph::Window& shape, const MapShape& input, const MapShape& output)
    : window(shape), in(input), out(output)
{
    for (int tap = 0; tap < window.kernel.x; ++tap)
    {
        const auto outputsBefore = [&](int position) {
            const int distance = position + window.pads.left - tap * window.dilation.x;
            return std::min(blocksOf(std::max(distance, 0), window.stride.x), out.width);
        };
        columns.push_back({outputsBefore(0), outputsBefore(in.width) - outputsBefore(0)});
    }
}

void SlidingWindow::run(const Filter& filter, const float* input, float* output,
                        const std::function<void(Span, Span)>& finish) const
{
    constexpr int leastRows = 24; // since parts both read the rows that they share
    const double valueCost = 1. * window.stride.y * window.stride.x + 1. * window.kernel.y * window.kernel.x / maxLanes;
    parallelBands(out.planes(), out.height, out.width, valueCost, [&](Span planes, Span band) {
        const int mostPlanes = blocksOf(partFloats, band.count * out.width);
        const int mostRows = blocksOf(band.count, blocksOf(band.count, std::max(partFloats / out.width, leastRows)));
        for (Span some{planes.first}; some.first < planes.end(); some.first += some.count)
        {
            some.count = std::min(mostPlanes, planes.end() - some.first);
            for (Span rows{band.first}; rows.first < band.end(); rows.first += rows.count)
            {
                rows.count = std::min(mostRows, band.end() - rows.first);
                compute({*this, filter, some, rows, input, 0, output});
                finish(some, {rows.first * out.width, rows.count * out.width});
            }
        }
    });
}

} // namespace cv::oclnet::cpu
