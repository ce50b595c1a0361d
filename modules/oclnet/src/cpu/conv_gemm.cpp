// Convolution as a matrix product: a row of A is an output channel's weights, and a column of B is a window.
#include "base/arithmetic.hpp"
#include "cpu/conv.hpp"
#include "cpu/gemm.hpp"
#include "cpu/simd.hpp"
#include "cpu/weight_cache.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

/// The input channels that a block of B covers.
struct Planes
{
    const float* first;
    int count, size;
};

/// Where the columns of a panel are: `count` windows in row-major order, the first with its top left cell at (y, x).
struct PanelWindows
{
    int count, firstColumn;
    int64_t y, x;

    PanelWindows(const ConvLayer& layer, Span columns)
        : count(columns.count), firstColumn(columns.first % layer.out.width),
          y(int64_t(columns.first / layer.out.width) * layer.window.stride.y - layer.window.pads.top),
          x(int64_t(firstColumn) * layer.window.stride.x - layer.window.pads.left)
    {
    }
};

/// Where one tap of each of a panel's windows lies in a plane.
struct TapCells
{
    int offsets[panelColumns] = {};
    int inside[panelColumns] = {}; ///< -1 or 0
    int64_t origin;                ///< the offset that column 0 has or would have
    bool evenlySpaced; ///< each cell that is inside lies at origin + column * stride, with a stride of 1 or 2

    /// (y, x) is the tap's cell in the first window.
    TapCells(const ConvLayer& layer, const PanelWindows& windows, int64_t y, int64_t x)
        : origin(y * layer.in.width + x), evenlySpaced(layer.window.stride.x <= 2)
    {
        const graph::Extent stride = layer.window.stride;
        const int height = layer.in.height, width = layer.in.width;
        for (int i = 0, column = windows.firstColumn; i < windows.count; ++i, ++column, x += stride.x)
        {
            if (column == layer.out.width)
            {
                x -= int64_t(column) * stride.x;
                y += stride.y;
                column = 0;
            }
            if (y < 0 || y >= height || x < 0 || x >= width)
                continue;
            offsets[i] = static_cast<int>(y * width + x);
            inside[i] = -1;
            evenlySpaced = evenlySpaced && offsets[i] == origin + i * stride.x;
        }
    }
};

/// A vector of cells that are 1 or 2 apart, from number `first` on.
template <class V>
OCLNET_INLINE V loadCells(const float* cells, int step, int first)
{
    return step == 1 ? load<V>(cells + first) : loadEverySecond<V>(cells + 2 * first);
}

/// Packs one tap whose cells lie in one row of the input, `step` apart from `offset` on.
template <class V>
OCLNET_INLINE void packInnerTap(Planes planes, int offset, int step, float* packed, ptrdiff_t pitch)
{
    for (int plane = 0; plane < planes.count; ++plane, packed += pitch)
    {
        OCLNET_UNROLL
        for (int i = 0; i < panelColumns; i += lanes<V>)
            store(packed + i, loadCells<V>(planes.first + plane * planes.size + offset, step, i));
    }
}

template <class V>
OCLNET_INLINE void packAnyTap(Planes planes, const TapCells& tap, int step, float* packed, ptrdiff_t pitch)
{
    const int64_t readable = int64_t(planes.count) * planes.size;
    for (int plane = 0; plane < planes.count; ++plane, packed += pitch)
    {
        const int64_t start = plane * planes.size + tap.origin;
        if (tap.evenlySpaced && start >= 0 && start + panelColumns * step <= readable)
        {
            OCLNET_UNROLL
            for (int i = 0; i < panelColumns; i += lanes<V>)
                store(packed + i, masked(loadCells<V>(planes.first + start, step, i), tap.inside + i));
            continue;
        }
        const float* cells = planes.first + plane * planes.size;
        OCLNET_UNROLL
        for (int i = 0; i < panelColumns; ++i)
            packed[i] = tap.inside[i] != 0 ? cells[tap.offsets[i]] : 0;
    }
}

struct PackWindows
{
    template <class V>
    OCLNET_INLINE static void run(const ConvLayer& layer, Planes planes, Span columns, float* packed)
    {
        const size_t panelSize = size_t(planes.count) * layer.taps() * panelColumns;
        // Counted from 0, since a whole panel beyond the last column may be beyond an int.
        for (int done = 0; done < columns.count; done += panelColumns, packed += panelSize)
        {
            const Span panel{columns.first + done, std::min(panelColumns, columns.count - done)};
            packPanel<V>(layer, planes, PanelWindows(layer, panel), packed);
        }
    }

    template <class V>
    OCLNET_INLINE static void packPanel(const ConvLayer& layer, Planes planes, const PanelWindows& windows,
                                        float* packed)
    {
        const graph::Window window = layer.window;
        const MapShape in = layer.in;
        const ptrdiff_t pitch = ptrdiff_t{layer.taps()} * panelColumns;
        const int step = window.stride.x;
        const bool inOneRow = layer.out.width - windows.firstColumn >= panelColumns && step <= 2;
        for (int64_t tapY = 0; tapY < window.kernel.y; ++tapY)
        {
            const int64_t y = windows.y + tapY * window.dilation.y;
            // With a step of 2 the cell after the last is read too, which must not be beyond the plane.
            const int64_t reach =
                y == in.height - 1 ? panelColumns * int64_t(step) : (panelColumns - 1) * int64_t(step) + 1;
            for (int64_t tapX = 0; tapX < window.kernel.x; ++tapX, packed += panelColumns)
            {
                const int64_t x = windows.x + tapX * window.dilation.x;
                if (inOneRow && y >= 0 && y < in.height && x >= 0 && x + reach <= in.width)
                    packInnerTap<V>(planes, static_cast<int>(y * in.width + x), step, packed, pitch);
                else
                    packAnyTap<V>(planes, TapCells(layer, windows, y, x), step, packed, pitch);
            }
        }
    }
};

/// Whether the input is B as it is.
bool isPointwise(const ConvLayer& layer)
{
    const graph::Window& window = layer.window;
    return layer.taps() == 1 && window.stride.y == 1 && window.stride.x == 1 && window.pads.top == 0 &&
           window.pads.left == 0 && layer.in.height == layer.out.height && layer.in.width == layer.out.width;
}

void packInput(const ConvLayer& layer, const float* input, Span depth, Span columns, float* packed)
{
    const int size = layer.in.planeSize();
    const Planes planes{input + depth.first / layer.taps() * size, depth.count / layer.taps(), size};
    if (isPointwise(layer))
        packColumns(planes.first + columns.first, size, planes.count, columns.count, packed);
    else
        vectorized<PackWindows>(layer, planes, columns, packed);
}

AlignedFloats packWeights(const ConvLayer& layer, const ProductPlan& plan)
{
    const size_t groupSize = packedRowsSize(plan.rows, plan.depth);
    AlignedFloats packed;
    packed.reserve(layer.groups * groupSize);
    parallelChunks(layer.groups, plan.rows, panelRows, plan.depth, [&](int group, Span rows) {
        packRows(layer.weights.floats().data() + (group * plan.rows + rows.first) * plan.depth, rows.count, plan.depth,
                 packed.data() + group * groupSize + packedRowsSize(rows.first, plan.depth));
    });
    return packed;
}

/// The product for one group of one image.
struct GroupProduct
{
    const ConvLayer& layer;
    const Operands& operands;

    Product at(int index, const float* packedWeights) const
    {
        const int group = index % layer.groups, rows = layer.groupOutputs();
        Product product;
        product.packedA = packedWeights + group * packedRowsSize(rows, layer.groupInputs() * layer.taps());
        product.bias = layer.bias.floats().data() + group * rows;
        product.c = operands.outputs[0] + index * rows * layer.out.planeSize();
        product.packB = [this, index](Span depth, Span columns, float* packed) {
            const float* input = operands.inputs[0] + index * layer.groupInputs() * layer.in.planeSize();
            packInput(layer, input, depth, columns, packed);
        };
        product.finish = [this, firstPlane = index * rows](int row, Span columns) {
            const int first = (firstPlane + row) * layer.out.planeSize() + columns.first;
            layer.epilogue.apply(operands, {first, columns.count});
        };
        return product;
    }
};

} // namespace

Routine prepareGemmConv(const ConvLayer& layer, WeightCache& cache)
{
    const ProductPlan plan{layer.in.batch * layer.groups, layer.groupOutputs(), layer.out.planeSize(),
                           layer.groupInputs() * layer.taps(), layer.taps()};
    const WeightCache::Packed weights =
        cache.get(layer.weights, WeightCache::Layout::Panels, layer.groups, [&] { return packWeights(layer, plan); });
    const auto run = [=](const Operands& operands) {
        const GroupProduct products{layer, operands};
        plan.run([&](int index) { return products.at(index, weights->data()); });
    };
    return {isPointwise(layer) ? "conv_pointwise" : "conv_gemm", run};
}

} // namespace cv::oclnet::cpu
