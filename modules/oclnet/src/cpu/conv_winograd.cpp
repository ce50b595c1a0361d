// 3x3 convolution by Winograd's F(4x4, 3x3): a tile of 4x4 outputs takes 36 multiplications for each pair of channels,
// not 144. The 6x6 inputs of a tile and the kernels are transformed, each of their 36 cells is a matrix product of its
// own, and the products are transformed back. The lanes of a vector are tiles.
//
// An infinity or a NaN in the input makes a NaN of each tile that reads it.
#include "base/arithmetic.hpp"
#include "cpu/conv.hpp"
#include "cpu/gemm.hpp"
#include "cpu/quads.hpp"
#include "cpu/rows.hpp"
#include "cpu/weight_cache.hpp"

#include <algorithm>
#include <array>

namespace cv::oclnet::cpu {
namespace {

constexpr int tileSide = 4, patchSide = 6, patchCells = patchSide * patchSide;
/// Output channels whose products are made before they are transformed back.
constexpr int groupRows = 8 * panelRows;

/// The polynomials are taken at 0, +-inner, +-outer and infinity. These lose fewer digits than the usual 1 and 2.
constexpr float inner = 0.625f, outer = 1.5f, inner2 = inner * inner, outer2 = outer * outer;

std::array<double, patchSide> transformKernelLine(double g0, double g1, double g2)
{
    const auto at = [&](double x, double otherSquare) {
        return (g0 + x * (g1 + x * g2)) / (2 * x * x * (x * x - otherSquare));
    };
    return {g0 / (inner2 * outer2), at(inner, outer2), at(-inner, outer2), at(outer, inner2), at(-outer, inner2), g2};
}

struct InputLine
{
    static constexpr int results = patchSide;

    template <class V>
    OCLNET_INLINE static void transform(const V (&d)[patchSide], V (&r)[results])
    {
        const V innerEven = d[4] - outer2 * d[2], innerOdd = d[3] - outer2 * d[1];
        const V outerEven = d[4] - inner2 * d[2], outerOdd = d[3] - inner2 * d[1];
        r[0] = inner2 * outer2 * d[0] + (d[4] - (inner2 + outer2) * d[2]);
        r[1] = innerEven + inner * innerOdd;
        r[2] = innerEven - inner * innerOdd;
        r[3] = outerEven + outer * outerOdd;
        r[4] = outerEven - outer * outerOdd;
        r[5] = inner2 * outer2 * d[1] + (d[5] - (inner2 + outer2) * d[3]);
    }
};

struct OutputLine
{
    static constexpr int results = tileSide;

    template <class V>
    OCLNET_INLINE static void transform(const V (&m)[patchSide], V (&r)[results])
    {
        const V innerEven = m[1] + m[2], innerOdd = m[1] - m[2], outerEven = m[3] + m[4], outerOdd = m[3] - m[4];
        r[0] = m[0] + innerEven + outerEven;
        r[1] = inner * innerOdd + outer * outerOdd;
        r[2] = inner2 * innerEven + outer2 * outerEven;
        r[3] = inner2 * inner * innerOdd + (outer2 * outer * outerOdd + m[5]);
    }
};

/// Applies Line's transform across and down a vector of patches. read(y, row) and write(y, row) move a row of cells.
template <class V, class Line, class Read, class Write>
OCLNET_INLINE void transformPatches(const Read& read, const Write& write)
{
    V across[patchSide][Line::results], down[Line::results][Line::results];
    OCLNET_UNROLL
    for (int y = 0; y < patchSide; ++y)
    {
        V row[patchSide];
        read(y, row);
        Line::transform(row, across[y]);
    }
    OCLNET_UNROLL
    for (int x = 0; x < Line::results; ++x)
    {
        V column[patchSide], results[Line::results];
        OCLNET_UNROLL
        for (int y = 0; y < patchSide; ++y)
            column[y] = across[y][x];
        Line::transform(column, results);
        OCLNET_UNROLL
        for (int y = 0; y < Line::results; ++y)
            down[y][x] = results[y];
    }
    OCLNET_UNROLL
    for (int y = 0; y < Line::results; ++y)
        write(y, down[y]);
}

int tileCount(const MapShape& out)
{
    return out.batch * blocksOf(out.height, tileSide) * blocksOf(out.width, tileSide);
}

/// Where the tiles of one panel lie, in channel 0. Tiles are counted through the whole batch.
struct TilePanel
{
    int rowStarts[patchSide][panelColumns] = {}; ///< of the patches; a row of padding has the nearest one's
    int lowest = 0, highest = 0;                 ///< of those
    int inside[patchCells][panelColumns] = {};   ///< -1, or 0 for padding
    /// Neighbours in one row of tiles.
    struct Run
    {
        int lane, offset, height, width; ///< of the first tile; and of the outputs
    };
    Run runs[panelColumns] = {};
    int runCount = 0;

    TilePanel(const ConvLayer& layer, Span tiles)
    {
        const MapShape &in = layer.in, &out = layer.out;
        const int across = blocksOf(out.width, tileSide), down = blocksOf(out.height, tileSide);
        for (int i = 0, tile = tiles.first; i < tiles.count; ++i, ++tile)
        {
            const int image = tile / across / down, top = tile / across % down * tileSide,
                      left = tile % across * tileSide;
            if (i == 0 || left == 0)
                runs[runCount++] = {i, image * out.channels * out.planeSize() + top * out.width + left,
                                    std::min(tileSide, out.height - top), 0};
            runs[runCount - 1].width += std::min(tileSide, out.width - left);
            for (int row = 0; row < patchSide; ++row)
            {
                const int y = top - layer.window.pads.top + row, x = left - layer.window.pads.left;
                const int start = image * in.channels * in.planeSize() + std::clamp(y, 0, in.height - 1) * in.width + x;
                rowStarts[row][i] = start;
                lowest = std::min(lowest, start);
                highest = std::max(highest, start);
                for (int column = 0; column < patchSide; ++column)
                {
                    const bool there = y >= 0 && y < in.height && x + column >= 0 && x + column < in.width;
                    inside[row * patchSide + column][i] = there ? -1 : 0;
                }
            }
        }
    }
};

/// The distance between the matrices of two cells. The extra row keeps them from competing for one set of the cache.
constexpr int cellPitch(int rows)
{
    return (rows | 1) * panelColumns;
}

struct TransformInputs
{
    template <class V>
    OCLNET_INLINE static void run(const MapShape& in, const TilePanel& panel, const float* input, float* transformed)
    {
        const int64_t size = int64_t{in.planes()} * in.planeSize();
        for (int channel = 0; channel < in.channels; ++channel, transformed += panelColumns)
        {
            // Padding is read from whatever lies there, and masked. Only at the tensor's two ends is there nothing.
            const int64_t plane = int64_t{channel} * in.planeSize();
            const float* source = input + plane;
            const auto* starts = panel.rowStarts;
            float copy[patchSide][panelColumns][patchSide];
            int copyStarts[patchSide][panelColumns];
            if (plane + panel.lowest < 0 || plane + panel.highest + patchSide > size)
            {
                copyPatches(panel, source, copy, copyStarts);
                source = &copy[0][0][0];
                starts = copyStarts;
            }
            for (int lane = 0; lane < panelColumns; lane += lanes<V>)
                transform<V>(panel, source, starts, lane, transformed + lane, cellPitch(in.channels));
        }
    }

    static void copyPatches(const TilePanel& panel, const float* plane, float (*copy)[panelColumns][patchSide],
                            int (*starts)[panelColumns])
    {
        for (int y = 0; y < patchSide; ++y)
            for (int i = 0; i < panelColumns; ++i)
            {
                starts[y][i] = (y * panelColumns + i) * patchSide;
                for (int x = 0; x < patchSide; ++x)
                    copy[y][i][x] = panel.inside[y * patchSide + x][i] != 0 ? plane[panel.rowStarts[y][i] + x] : 0;
            }
    }

    template <class V>
    OCLNET_INLINE static void transform(const TilePanel& panel, const float* source, const int (*starts)[panelColumns],
                                        int lane, float* transformed, ptrdiff_t pitch)
    {
        const auto read = [&](int y, V(&row)[patchSide]) OCLNET_INLINE_LAMBDA {
            V left[4], right[4];
            loadQuads(source, starts[y] + lane, left);
            loadQuads(source + 2, starts[y] + lane, right);
            OCLNET_UNROLL
            for (int x = 0; x < patchSide; ++x)
                row[x] = masked(x < 4 ? left[x] : right[x - 2], panel.inside[y * patchSide + x] + lane);
        };
        const auto write = [&](int y, const V(&row)[patchSide]) OCLNET_INLINE_LAMBDA {
            OCLNET_UNROLL
            for (int x = 0; x < patchSide; ++x)
                store(transformed + (y * patchSide + x) * pitch, row[x]);
        };
        transformPatches<V, InputLine>(read, write);
    }
};

/// The outputs of a panel in one channel, as if its tiles lay side by side.
using OutputRows = float[tileSide][tileSide * panelColumns];
/// Output channels that go through the activation together.
constexpr int channelsAtOnce = 4;

struct TransformOutputs
{
    template <class V>
    OCLNET_INLINE static void run(const float* products, const float* biases, int channels, int tiles, OutputRows* rows)
    {
        for (int channel = 0; channel < channels; ++channel, products += panelColumns)
            for (int lane = 0; lane < tiles; lane += lanes<V>)
            {
                const auto read = [&](int y, V(&row)[patchSide]) OCLNET_INLINE_LAMBDA {
                    OCLNET_UNROLL
                    for (int x = 0; x < patchSide; ++x)
                        row[x] = load<V>(products + (y * patchSide + x) * cellPitch(groupRows) + lane);
                };
                const auto write = [&](int y, V(&row)[tileSide]) OCLNET_INLINE_LAMBDA {
                    V even[2], odd[2];
                    zip(row[0], row[2], even[0], even[1]);
                    zip(row[1], row[3], odd[0], odd[1]);
                    zip(even[0], odd[0], row[0], row[1]);
                    zip(even[1], odd[1], row[2], row[3]);
                    OCLNET_UNROLL
                    for (int i = 0; i < tileSide; ++i)
                        store(&rows[channel][y][tileSide * lane + i * lanes<V>], row[i] + biases[channel]);
                };
                transformPatches<V, OutputLine>(read, write);
            }
    }
};

struct StoreOutputs
{
    template <class V>
    OCLNET_INLINE static void run(const TilePanel& panel, const OutputRows* rows, int channels, MapShape out,
                                  float* output)
    {
        const ptrdiff_t ahead = ptrdiff_t{channelsAtOnce} * out.planeSize();
        for (int index = 0; index < panel.runCount; ++index)
        {
            const TilePanel::Run run = panel.runs[index];
            for (int channel = 0; channel < channels; ++channel)
                for (int y = 0; y < run.height; ++y)
                {
                    const float* from = &rows[channel][y][tileSide * run.lane];
                    float* to = output + channel * out.planeSize() + run.offset + y * out.width;
                    for (int x = 0; x < run.width; x += lanes<V>)
                    {
                        prefetchToWrite(to + x + ahead);
                        storeFirst(to + x, load<V>(from + x), std::min(lanes<V>, run.width - x));
                    }
                }
        }
    }
};

/// The weights are, for each group of output channels and each cell, a packed A.
struct WeightLayout
{
    int inChannels, outChannels;

    int groups() const { return blocksOf(outChannels, groupRows); }
    Span rowsOf(int group) const { return partOf(outChannels, groups(), group, panelRows); }
    size_t offsetOf(Span rows, int cell) const
    {
        return patchCells * packedRowsSize(rows.first, inChannels) + cell * packedRowsSize(rows.count, inChannels);
    }
};

void transformKernel(const float* kernel, float* cells, size_t pitch)
{
    std::array<double, patchSide> rows[3];
    for (int y = 0; y < 3; ++y)
        rows[y] = transformKernelLine(kernel[3 * y], kernel[3 * y + 1], kernel[3 * y + 2]);
    for (int x = 0; x < patchSide; ++x)
    {
        const std::array<double, patchSide> column = transformKernelLine(rows[0][x], rows[1][x], rows[2][x]);
        for (int y = 0; y < patchSide; ++y)
            cells[(y * patchSide + x) * pitch] = static_cast<float>(column[y]);
    }
}

AlignedFloats transformWeights(const ConvLayer& layer)
{
    const WeightLayout layout{layer.in.channels, layer.out.channels};
    const int depth = layout.inChannels;
    AlignedFloats packed;
    packed.reserve(patchCells * packedRowsSize(layout.outChannels, depth));
    parallelTasks(layout.groups(), 1. * patchCells * groupRows * depth, [&](int group) {
        const Span rows = layout.rowsOf(group);
        const size_t kernels = size_t(rows.count) * depth, pitch = kernels + panelColumns;
        std::vector<float> matrices(patchCells * pitch);
        const float* weights = layer.weights.floats().data() + rows.first * depth * layer.taps();
        for (size_t kernel = 0; kernel < kernels; ++kernel)
            transformKernel(weights + kernel * layer.taps(), &matrices[kernel], pitch);
        for (int cell = 0; cell < patchCells; ++cell)
            packRows(&matrices[cell * pitch], rows.count, depth, packed.data() + layout.offsetOf(rows, cell));
    });
    return packed;
}

struct WinogradLayer : ConvLayer
{
    graph::Unary activation; ///< comes before the epilogue
};

void convolvePanel(const WinogradLayer& layer, const float* weights, const Operands& operands, Span tiles, Span groups)
{
    const WeightLayout layout{layer.in.channels, layer.out.channels};
    const size_t inputPitch = cellPitch(layout.inChannels), productPitch = cellPitch(groupRows);
    float *inputs = threadScratch(patchCells * (inputPitch + productPitch)),
          *products = inputs + patchCells * inputPitch;
    const TilePanel panel(layer, tiles);
    // One more, since whole vectors are read for the lanes that are stored.
    alignas(cacheLineBytes) OutputRows outputs[channelsAtOnce + 1] = {};
    vectorized<TransformInputs>(layer.in, panel, operands.inputs[0], inputs);
    for (int group = groups.first; group < groups.end(); ++group)
    {
        const Span rows = layout.rowsOf(group);
        for (int cell = 0; cell < patchCells; ++cell)
            multiplyPanel(weights + layout.offsetOf(rows, cell), rows.count, layout.inChannels,
                          inputs + cell * inputPitch, tiles.count, products + cell * productPitch);
        for (int row = 0; row < rows.count; row += channelsAtOnce)
        {
            const int channel = rows.first + row, count = std::min(channelsAtOnce, rows.count - row);
            vectorized<TransformOutputs>(products + row * panelColumns, &layer.bias.floats()[channel], count,
                                         tiles.count, &outputs[0]);
            mapRow(layer.activation, &outputs[0][0][0], &outputs[0][0][0], count * tileSide * tileSide * panelColumns);
            vectorized<StoreOutputs>(panel, &outputs[0], count, layer.out,
                                     operands.outputs[0] + channel * layer.out.planeSize());
        }
    }
}

void convolve(const WinogradLayer& layer, const float* weights, const Operands& operands)
{
    // Threads that share a panel each transform its inputs, so they only do where panels are few.
    const int tiles = tileCount(layer.out), panels = blocksOf(tiles, panelColumns), threads = threadCount();
    const int groups = WeightLayout{layer.in.channels, layer.out.channels}.groups();
    const int parts = panels % threads == 0 || panels > 3 * threads ? 1 : std::min(threads, groups);
    const double panelCost = 1. * patchCells * layer.in.channels * layer.out.channels;
    parallelTasks(panels * parts, panelCost / parts, [&](int task) {
        convolvePanel(layer, weights, operands, partOf(tiles, panels, task / parts, panelColumns),
                      partOf(groups, parts, task % parts));
    });
    if (!layer.epilogue.empty())
        parallelElements({layer.out.planes(), layer.out.planeSize()},
                         [&](Span span) { layer.epilogue.apply(operands, span); });
}

} // namespace

bool suitsWinograd(const ConvLayer& layer)
{
    const auto is = [](graph::Extent extent, int size) { return extent.y == size && extent.x == size; };
    if (!is(layer.window.kernel, 3) || !is(layer.window.stride, 1) || !is(layer.window.dilation, 1) || layer.groups > 1)
        return false;
    // The outputs' transforms are paid however few the inputs are, and the weights take four times the memory.
    constexpr int leastChannels = 8, leastSaving = 2;
    const double products = 1. * patchCells * padTo(tileCount(layer.out), panelColumns);
    return layer.in.channels >= leastChannels &&
           leastSaving * products <= 1. * layer.taps() * layer.out.batch * layer.out.planeSize();
}

Routine prepareWinogradConv(const ConvLayer& layer, WeightCache& cache)
{
    const WeightCache::Packed weights =
        cache.get(layer.weights, WeightCache::Packing::Winograd, 1, [&] { return transformWeights(layer); });
    WinogradLayer winograd{layer};
    winograd.activation = winograd.epilogue.takeActivation();
    return {"conv_winograd", [=](const Operands& operands) { convolve(winograd, weights->data(), operands); }};
}

} // namespace cv::oclnet::cpu
