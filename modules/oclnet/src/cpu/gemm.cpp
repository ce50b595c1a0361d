#include "cpu/gemm.hpp"

#include "base/arithmetic.hpp"
#include "cpu/simd.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

/// A panel of A of this depth stays in the first cache, and a block of B of this size in the second.
constexpr int blockDepth = 512, blockFloats = 48 * 1024, maxBlockColumns = 512;

constexpr float zeros[panelRows] = {};

/// One panel of A times a block of B.
struct Strip
{
    const float* a;
    const float* nextA; ///< the panel that follows, to be fetched meanwhile
    const float* b;
    int rows, columns, depth;
    const float* start; ///< a value for each row to start the sums from; null to add to C
    float* c;
    int pitch;
};

template <class V, int Rows, int Vectors>
OCLNET_INLINE void multiplyTile(const Strip& strip, const float* b, float* c, ptrdiff_t pitch)
{
    V sums[Rows][Vectors];
    OCLNET_UNROLL
    for (int row = 0; row < Rows; ++row)
    {
        OCLNET_UNROLL
        for (int v = 0; v < Vectors; ++v)
            sums[row][v] = strip.start ? broadcast<V>(strip.start[row]) : load<V>(c + row * pitch + v * lanes<V>);
    }
    const float *a = strip.a, *nextA = strip.nextA;
    for (int k = strip.depth; k > 0; --k, a += panelRows, nextA += panelRows, b += panelColumns)
    {
        prefetch(nextA);
        OCLNET_UNROLL
        for (int row = 0; row < Rows; ++row)
        {
            OCLNET_UNROLL
            for (int v = 0; v < Vectors; ++v)
                sums[row][v] += a[row] * load<V>(b + v * lanes<V>);
        }
    }
    OCLNET_UNROLL
    for (int row = 0; row < Rows; ++row)
    {
        OCLNET_UNROLL
        for (int v = 0; v < Vectors; ++v)
            store(c + row * pitch + v * lanes<V>, sums[row][v]);
    }
}

/// A tile at the right edge of C, which may have fewer columns than it computes.
template <class V, int Rows, int Vectors>
OCLNET_INLINE void multiplyEdgeTile(const Strip& strip, const float* b, float* c, int columns)
{
    constexpr int width = Vectors * lanes<V>;
    float tile[Rows * width] = {};
    for (int row = 0; row < Rows && !strip.start; ++row)
        copyRow<V>(c + row * strip.pitch, 1, tile + row * width, columns);
    multiplyTile<V, Rows, Vectors>(strip, b, tile, width);
    for (int row = 0; row < Rows; ++row)
        copyRow<V>(tile + row * width, 1, c + row * strip.pitch, columns);
}

struct MultiplyStrip
{
    template <class V, int Rows = panelRows>
    OCLNET_INLINE static void run(Strip strip)
    {
        if constexpr (Rows > 1)
            if (strip.rows < Rows)
                return run<V, Rows - 1>(strip);

        for (int column = 0; column < strip.columns; column += 2 * lanes<V>)
        {
            const int inPanel = column % panelColumns, left = strip.columns - column;
            const float* b = strip.b + ptrdiff_t(column - inPanel) * strip.depth + inPanel;
            if (left >= 2 * lanes<V>)
                multiplyTile<V, Rows, 2>(strip, b, strip.c + column, strip.pitch);
            else if (left > lanes<V>)
                multiplyEdgeTile<V, Rows, 2>(strip, b, strip.c + column, left);
            else
                multiplyEdgeTile<V, Rows, 1>(strip, b, strip.c + column, left);
        }
    }
};

struct PackColumns
{
    template <class V>
    OCLNET_INLINE static void run(const float* matrix, int pitch, int depth, int columns, float* packed)
    {
        const int whole = columns - columns % panelColumns;
        for (int k = 0; k < depth; ++k)
        {
            const float* row = matrix + k * pitch;
            float* panel = packed + k * panelColumns;
            for (int column = 0; column < whole; column += panelColumns, panel += depth * panelColumns)
            {
                OCLNET_UNROLL
                for (int i = 0; i < panelColumns; i += lanes<V>)
                    store(panel + i, load<V>(row + column + i));
            }
            if (whole < columns)
            {
                std::fill_n(panel, panelColumns, 0.f);
                copyRow<V>(row + whole, 1, panel, columns - whole);
            }
        }
    }
};

/// Into how many parts each side of a product is cut.
struct Cuts
{
    int rows = 1, columns = 1, depth = 1;
};

Cuts cutsFor(const ProductPlan& plan)
{
    Cuts cuts;
    cuts.depth = std::min(blocksOf(plan.depth, blockDepth), plan.depth / plan.depthUnit);
    const int blockColumns = std::min(blockFloats / blocksOf(plan.depth, cuts.depth), maxBlockColumns);
    const int columnPanels = blocksOf(plan.columns, panelColumns);
    cuts.columns = blocksOf(columnPanels, std::max(blockColumns / panelColumns, 1));

    // Threads that share rows each read all of A, and those that share columns each pack all of B: take the smaller.
    const int threads = blocksOf(threadCount(), plan.count);
    if (plan.rows <= plan.columns)
        cuts.columns = std::min(padTo(cuts.columns, threads), columnPanels);
    if (cuts.columns % threads != 0 && cuts.columns < 4 * threads)
        cuts.rows = std::min(threads, blocksOf(plan.rows, panelRows));
    return cuts;
}

void multiplyBlock(const ProductPlan& plan, const Product& product, Span rows, Span columns, Span depth)
{
    float* b = threadScratch(size_t(depth.count) * padTo(columns.count, panelColumns));
    product.packB(depth, columns, b);

    const auto panelAt = [&](int row) {
        return product.packedA + size_t(row) * plan.depth + size_t(depth.first) * panelRows;
    };
    for (int row = rows.first, count = 0; row < rows.end(); row += count)
    {
        count = std::min(panelRows, rows.end() - row);
        const int nextRow = row + count < rows.end() ? row + count : row;
        const float* bias = product.bias ? product.bias + row : zeros;
        vectorized<MultiplyStrip>(Strip{panelAt(row), panelAt(nextRow), b, count, columns.count, depth.count,
                                        depth.first == 0 ? bias : nullptr,
                                        product.c + row * plan.columns + columns.first, plan.columns});
        if (product.finish && depth.end() == plan.depth)
            for (int i = 0; i < count; ++i)
                product.finish(row + i, columns);
    }
}

} // namespace

size_t packedRowsSize(int rows, int depth)
{
    return padTo<size_t>(rows, panelRows) * depth;
}

void packRows(const float* matrix, int rows, int depth, float* packed)
{
    for (ptrdiff_t first = 0; first < rows; first += panelRows)
        for (int k = 0; k < depth; ++k)
            for (ptrdiff_t row = first; row < first + panelRows; ++row)
                *packed++ = row < rows ? matrix[row * depth + k] : 0;
}

void packColumns(const float* matrix, int pitch, int depth, int columns, float* packed)
{
    vectorized<PackColumns>(matrix, pitch, depth, columns, packed);
}

void packTransposed(const float* matrix, int columns, int depth, float* panel)
{
    for (int k = 0; k < depth; ++k)
        for (ptrdiff_t column = 0; column < panelColumns; ++column)
            *panel++ = column < columns ? matrix[column * depth + k] : 0;
}

void multiplyPanel(const float* packedA, int rows, int depth, const float* panel, int columns, float* c)
{
    for (int row = 0; row < rows; row += panelRows)
    {
        const float* a = packedA + size_t(row) * depth;
        vectorized<MultiplyStrip>(Strip{a, a + depth * panelRows, panel, std::min(panelRows, rows - row),
                                        padTo(columns, maxLanes), depth, zeros, c + row * panelColumns, panelColumns});
    }
}

void ProductPlan::run(const std::function<Product(int)>& productAt) const
{
    const Cuts cuts = cutsFor(*this);
    const int blocks = cuts.rows * cuts.columns;
    const double blockCost = (1. * rows * depth / maxLanes + rows + depth) * columns / blocks;
    parallelTasks(count * blocks, blockCost, [&](int task) {
        const Product product = productAt(task / blocks);
        const Span blockRows = partOf(rows, cuts.rows, task % blocks / cuts.columns, panelRows);
        const Span blockColumns = partOf(columns, cuts.columns, task % cuts.columns, panelColumns);
        for (int part = 0; part < cuts.depth; ++part)
            multiplyBlock(*this, product, blockRows, blockColumns, partOf(depth, cuts.depth, part, depthUnit));
    });
}

} // namespace cv::oclnet::cpu
