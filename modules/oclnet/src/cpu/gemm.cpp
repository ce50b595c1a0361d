#include "cpu/gemm.hpp"

#include "base/arithmetic.hpp"
#include "cpu/simd.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

/// A panel of A of this depth stays in the first cache, and a block of B of this size in the second.
constexpr int blockDepth = 512, blockFloats = 48 * 1024, maxBlockColumns = 512;

constexpr float zeros[4 * panelRows] = {};

/// Panels of A times panels of B.
struct Strip
{
    const float* a;
    const float* nextA; ///< the panel that follows, to be fetched meanwhile
    const float* b;
    ptrdiff_t panelPitch; ///< of B
    int rows, columns, depth;
    const float* start; ///< a value for each row to start the sums from; null to add to C
    float* c;
    int pitch;
};

/// With more rows than a panel has, A is several panels in a row.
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
    const ptrdiff_t panelOfA = ptrdiff_t{strip.depth} * panelRows, panelOfB = strip.panelPitch;
    for (int k = strip.depth; k > 0; --k, a += panelRows, nextA += panelRows, b += panelColumns)
    {
        prefetch(nextA);
        V columns[Vectors];
        OCLNET_UNROLL
        for (int v = 0; v < Vectors; ++v)
            columns[v] = load<V>(b + v * lanes<V> / panelColumns * panelOfB + v * lanes<V> % panelColumns);
        OCLNET_UNROLL
        for (int row = 0; row < Rows; ++row)
        {
            OCLNET_UNROLL
            for (int v = 0; v < Vectors; ++v)
                sums[row][v] += a[row / panelRows * panelOfA + row % panelRows] * columns[v];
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

/// The vectors across a tile, whose sums then take three quarters of the registers.
template <class V>
constexpr int tileVectors = registers<V> / 8;

/// The narrowest tile that has `columns`. At the right edge of C, that may be more.
template <class V, int Rows, int Vectors = tileVectors<V>>
OCLNET_INLINE void multiplyUpTo(const Strip& strip, const float* b, float* c, int columns)
{
    if constexpr (Vectors > 1)
        if (columns <= (Vectors - 1) * lanes<V>)
            return multiplyUpTo<V, Rows, Vectors - 1>(strip, b, c, columns);

    constexpr int width = Vectors * lanes<V>;
    float tile[Rows * width];
    const bool whole = columns == width;
    if (!whole && !strip.start)
        for (int row = 0; row < Rows; ++row)
        {
            store(tile + (row + 1) * width - lanes<V>, V{});
            copyRow<V>(c + row * strip.pitch, 1, tile + row * width, columns);
        }
    multiplyTile<V, Rows, Vectors>(strip, b, whole ? c : tile, whole ? strip.pitch : width);
    for (int row = 0; row < Rows && !whole; ++row)
        copyRow<V>(tile + row * width, 1, c + row * strip.pitch, columns);
}

/// One panel of A.
struct MultiplyStrip
{
    template <class V, int Rows = panelRows>
    OCLNET_INLINE static void run(Strip strip)
    {
        if constexpr (Rows > 1)
            if (strip.rows < Rows)
                return run<V, Rows - 1>(strip);

        constexpr int width = tileVectors<V> * lanes<V>;
        for (int column = 0; column < strip.columns; column += width)
            multiplyUpTo<V, Rows>(strip, strip.b + column / panelColumns * strip.panelPitch + column % panelColumns,
                                  strip.c + column, std::min(width, strip.columns - column));
    }
};

/// One panel of B. Where that is a single vector, a tile takes several panels of A to fill the registers.
struct MultiplyTallTiles
{
    static constexpr int panels = 4;

    /// Returns the rows that it has done.
    template <class V>
    OCLNET_INLINE static int run(Strip strip)
    {
        int done = 0;
        if constexpr (lanes<V> == panelColumns)
        {
            done = tiles<V, panels>(strip, done);
            done = tiles<V, panels - 1>(strip, done);
            done = tiles<V, panels - 2>(strip, done);
        }
        return done;
    }

    template <class V, int Panels>
    OCLNET_INLINE static int tiles(Strip strip, int row)
    {
        const float* a = strip.a;
        for (; strip.rows - row >= Panels * panelRows; row += Panels * panelRows)
        {
            strip.a = a + size_t(row) * strip.depth;
            strip.nextA = strip.a + size_t{Panels} * panelRows * strip.depth;
            multiplyTile<V, Panels * panelRows, 1>(strip, strip.b, strip.c + row * panelColumns, panelColumns);
        }
        return row;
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

/// Blocks are whole tiles, unless that would leave a thread without one.
int columnUnit(const ProductPlan& plan)
{
    const int tile = widestLanes() == maxLanes ? 4 * panelColumns : panelColumns;
    return plan.columns >= 4 * tile * threadCount() ? tile : panelColumns;
}

Cuts cutsFor(const ProductPlan& plan)
{
    Cuts cuts;
    cuts.depth = std::min(blocksOf(plan.depth, blockDepth), plan.depth / plan.depthUnit);
    const int blockColumns = std::min(blockFloats / blocksOf(plan.depth, cuts.depth), maxBlockColumns);
    const int columnUnits = blocksOf(plan.columns, columnUnit(plan));
    cuts.columns = blocksOf(columnUnits, std::max(blockColumns / columnUnit(plan), 1));

    // Threads that share rows each read all of A, and those that share columns each pack all of B: take the smaller.
    const int threads = blocksOf(threadCount(), plan.count);
    if (plan.rows <= plan.columns)
        cuts.columns = std::min(padTo(cuts.columns, threads), columnUnits);
    if (cuts.columns % threads != 0 && cuts.columns < 4 * threads)
        cuts.rows = std::min(threads, blocksOf(plan.rows, panelRows));
    return cuts;
}

void multiplyBlock(const ProductPlan& plan, const Product& product, Span rows, Span columns, Span depth)
{
    const ptrdiff_t panelPitch = ptrdiff_t{product.packedB ? plan.depth : depth.count} * panelColumns;
    const float* b = product.packedB;
    if (b)
        b += size_t(columns.first) * plan.depth + size_t(depth.first) * panelColumns;
    else
    {
        float* packed = threadScratch(size_t(depth.count) * padTo(columns.count, panelColumns));
        product.packB(depth, columns, packed);
        b = packed;
    }

    const auto panelAt = [&](int row) {
        return product.packedA + size_t(row) * plan.depth + size_t(depth.first) * panelRows;
    };
    for (int row = rows.first, count = 0; row < rows.end(); row += count)
    {
        count = std::min(panelRows, rows.end() - row);
        const int nextRow = row + count < rows.end() ? row + count : row;
        const float* bias = product.bias ? product.bias + row : zeros;
        vectorized<MultiplyStrip>(Strip{panelAt(row), panelAt(nextRow), b, panelPitch, count, columns.count,
                                        depth.count, depth.first == 0 ? bias : nullptr,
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
    for (ptrdiff_t first = 0; first < rows; first += panelRows, matrix += ptrdiff_t{depth} * panelRows)
    {
        const int present = std::min<int>(panelRows, static_cast<int>(rows - first));
        for (int k = 0; k < depth; ++k, packed += panelRows)
        {
            OCLNET_UNROLL
            for (ptrdiff_t row = 0; row < panelRows; ++row)
                packed[row] = row < present ? matrix[row * depth + k] : 0;
        }
    }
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
    Strip strip{packedA, nullptr, panel, 0, rows, padTo(columns, widestLanes()), depth, zeros, c, panelColumns};
    for (int row = vectorized<MultiplyTallTiles>(strip); row < rows; row += panelRows)
    {
        strip.a = packedA + size_t(row) * depth;
        strip.nextA = strip.a + depth * panelRows;
        strip.rows = std::min(panelRows, rows - row);
        strip.c = c + row * panelColumns;
        vectorized<MultiplyStrip>(strip);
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
        const Span blockColumns = partOf(columns, cuts.columns, task % cuts.columns, columnUnit(*this));
        for (int part = 0; part < cuts.depth; ++part)
            multiplyBlock(*this, product, blockRows, blockColumns, partOf(depth, cuts.depth, part, depthUnit));
    });
}

} // namespace cv::oclnet::cpu
