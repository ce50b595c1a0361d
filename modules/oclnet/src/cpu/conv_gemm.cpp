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

/// The top left cells of the windows of one panel's columns.
struct Corners
{
    int64_t y[panelColumns], x[panelColumns];
    int count;

    Corners(const ConvLayer& layer, Span columns) : count(columns.count)
    {
        int64_t row = columns.first / layer.out.width, column = columns.first % layer.out.width;
        for (int i = 0; i < count; ++i)
        {
            y[i] = row * layer.window.stride.y - layer.window.pads.top;
            x[i] = column * layer.window.stride.x - layer.window.pads.left;
            if (++column == layer.out.width)
                column = 0, ++row;
        }
    }
};

/// Where one tap of each of a panel's windows lies in a plane.
struct TapCells
{
    int offsets[panelColumns] = {};
    float inside[panelColumns] = {}; ///< 1 or 0
    int64_t origin = 0;              ///< the offset that column 0 has or would have
    bool consecutive = true;         ///< each cell that is inside lies at origin + its column

    TapCells(const MapShape& in, const Corners& corners, int64_t down, int64_t right)
        : origin((corners.y[0] + down) * in.width + corners.x[0] + right)
    {
        for (int i = 0; i < corners.count; ++i)
        {
            const int64_t y = corners.y[i] + down, x = corners.x[i] + right;
            if (y < 0 || y >= in.height || x < 0 || x >= in.width)
                continue;
            offsets[i] = static_cast<int>(y * in.width + x);
            inside[i] = 1;
            consecutive = consecutive && offsets[i] == origin + i;
        }
    }
};

/// Packs one tap whose cells lie in one row of the input, `step` apart from `offset` on. The cell after the last is
/// in that row too.
template <class V>
OCLNET_INLINE void packInnerTap(const Planes& planes, int offset, int step, float* packed, int pitch)
{
    for (int plane = 0; plane < planes.count; ++plane, packed += pitch)
    {
        const float* cells = planes.first + plane * planes.size + offset;
        OCLNET_UNROLL
        for (int i = 0; i < panelColumns; i += lanes<V>)
            store(packed + i, step == 1 ? load<V>(cells + i) : loadEverySecond<V>(cells + 2 * i));
    }
}

template <class V>
OCLNET_INLINE void packAnyTap(const Planes& planes, const TapCells& tap, float* packed, int pitch)
{
    const int64_t readable = int64_t(planes.count) * planes.size;
    for (int plane = 0; plane < planes.count; ++plane, packed += pitch)
    {
        const int start = plane * planes.size;
        if (tap.consecutive && start + tap.origin >= 0 && start + tap.origin + panelColumns <= readable)
        {
            const float* cells = planes.first + (start + tap.origin);
            OCLNET_UNROLL
            for (int i = 0; i < panelColumns; i += lanes<V>)
                store(packed + i, load<V>(tap.inside + i) != 0.f ? load<V>(cells + i) : V{});
            continue;
        }
        const float* cells = planes.first + start;
        OCLNET_UNROLL
        for (int i = 0; i < panelColumns; ++i)
            packed[i] = tap.inside[i] != 0 ? cells[tap.offsets[i]] : 0;
    }
}

struct PackWindows
{
    template <class V>
    OCLNET_INLINE static void run(const ConvLayer& layer, const Planes& planes, Span columns, float* packed)
    {
        const size_t panelSize = size_t(planes.count) * layer.taps() * panelColumns;
        for (int first = columns.first; first < columns.end(); first += panelColumns, packed += panelSize)
            packPanel<V>(layer, planes, Corners(layer, {first, std::min(panelColumns, columns.end() - first)}), packed);
    }

    template <class V>
    OCLNET_INLINE static void packPanel(const ConvLayer& layer, const Planes& planes, const Corners& corners,
                                        float* packed)
    {
        const graph::Window& window = layer.window;
        const int pitch = layer.taps() * panelColumns, step = window.stride.x;
        const bool inOneRow = corners.count == panelColumns && corners.y[0] == corners.y[panelColumns - 1] && step <= 2;
        for (int64_t tapY = 0; tapY < window.kernel.y; ++tapY)
            for (int64_t tapX = 0; tapX < window.kernel.x; ++tapX, packed += panelColumns)
            {
                const int64_t down = tapY * window.dilation.y, right = tapX * window.dilation.x;
                const int64_t y = corners.y[0] + down, x = corners.x[0] + right;
                if (inOneRow && y >= 0 && y < layer.in.height && x >= 0 && x + panelColumns * step <= layer.in.width)
                    packInnerTap<V>(planes, static_cast<int>(y * layer.in.width + x), step, packed, pitch);
                else
                    packAnyTap<V>(planes, TapCells(layer.in, corners, down, right), packed, pitch);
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
        product.finish = [this, firstPlane = index * rows, firstChannel = group * rows](int row, Span columns) {
            const int first = (firstPlane + row) * layer.out.planeSize() + columns.first;
            layer.finish(operands, firstChannel + row, {first, columns.count});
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
