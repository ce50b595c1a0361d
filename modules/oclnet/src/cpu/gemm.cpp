#include "cpu/gemm.hpp"

#include "base/arithmetic.hpp"
#include "cpu/quads.hpp"
#include "cpu/transpose.hpp"
#include "cpu/vector_math.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

/// A panel of A of this depth stays in the first cache, and a block of B of this size in the second.
constexpr int blockDepth = 512, blockFloats = 48 * 1024, maxBlockColumns = 1024;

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
    const Clamp* clamp = nullptr;
    ptrdiff_t rowPitch = panelColumns; ///< of B

    const float* columnOfB(int column) const { return b + column / panelColumns * panelPitch + column % panelColumns; }
};

/// With more rows than a panel has, A is several panels in a row. C has only `lastLanes` of the last vector.
template <class V, int Rows, int Vectors>
OCLNET_INLINE void multiplyTile(const Strip& strip, const float* b, float* c, ptrdiff_t pitch, int lastLanes)
{
    V sums[Rows][Vectors];
    const auto forEachSum = [&](const auto& visit) OCLNET_INLINE_LAMBDA {
        OCLNET_UNROLL
        for (int row = 0; row < Rows; ++row)
        {
            OCLNET_UNROLL
            for (int v = 0; v < Vectors; ++v)
                visit(sums[row][v], row, v);
        }
    };
    const auto at = [&](int row, int v) { return c + row * pitch + v * lanes<V>; };
    if (strip.start)
        forEachSum([&](V& sum, int row, int) OCLNET_INLINE_LAMBDA { sum = broadcast<V>(strip.start[row]); });
    else
        forEachSum([&](V& sum, int row, int v) OCLNET_INLINE_LAMBDA {
            sum = v + 1 < Vectors || lastLanes == lanes<V> ? load<V>(at(row, v)) : loadFirst<V>(at(row, v), lastLanes);
        });

    const float *a = strip.a, *nextA = strip.nextA;
    const ptrdiff_t panelOfA = ptrdiff_t{strip.depth} * panelRows, panelOfB = strip.panelPitch;
    for (int k = strip.depth; k > 0; --k, a += panelRows, nextA += std::max(Rows, panelRows), b += strip.rowPitch)
    {
        OCLNET_UNROLL
        for (int row = 0; row < Rows; row += cacheLineFloats)
            prefetch(nextA + row);
        V columns[Vectors];
        OCLNET_UNROLL
        for (int v = 0; v < Vectors; ++v)
            columns[v] = load<V>(b + v * lanes<V> / panelColumns * panelOfB + v * lanes<V> % panelColumns);
        forEachSum([&](V& sum, int row, int v)
                       OCLNET_INLINE_LAMBDA { sum += a[row / panelRows * panelOfA + row % panelRows] * columns[v]; });
    }

    if (strip.clamp)
        forEachSum([&](V& sum, int, int)
                       OCLNET_INLINE_LAMBDA { sum = clip(sum, strip.clamp->low, strip.clamp->high); });
    if (lastLanes == lanes<V>)
        forEachSum([&](V& sum, int row, int v) OCLNET_INLINE_LAMBDA { store(at(row, v), sum); });
    else
        forEachSum([&](V& sum, int row, int v)
                       OCLNET_INLINE_LAMBDA { storeFirst(at(row, v), sum, v + 1 < Vectors ? lanes<V> : lastLanes); });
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
    multiplyTile<V, Rows, Vectors>(strip, b, c, strip.pitch, columns - (Vectors - 1) * lanes<V>);
}

/// One column, with the rows as lanes. A tile would spend a vector of each row on it, and maps of odd sides leave one.
template <class V>
OCLNET_INLINE void multiplyColumn(const Strip& strip, const float* b, float* c)
{
    constexpr int chains = 4;
    V sums[chains] = {};
    const float* a = strip.a;
    int k = strip.depth;
    for (; k >= chains; k -= chains)
    {
        OCLNET_UNROLL
        for (int i = 0; i < chains; ++i, a += panelRows, b += strip.rowPitch)
            sums[i] += loadFirst<V>(a, panelRows) * *b;
    }
    for (; k > 0; --k, a += panelRows, b += strip.rowPitch)
        sums[0] += loadFirst<V>(a, panelRows) * *b;

    float results[lanes<V>];
    store(results, (sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (int row = 0; row < strip.rows; ++row)
    {
        const float sum = results[row] + (strip.start ? strip.start[row] : c[row * strip.pitch]);
        c[row * strip.pitch] = strip.clamp ? clip(sum, strip.clamp->low, strip.clamp->high) : sum;
    }
}

/// One panel of A.
struct MultiplyStrip
{
    template <class V>
    OCLNET_INLINE static void run(Strip strip)
    {
        const int last = strip.columns - 1;
        const bool lastIsAlone = lanes<V> >= panelRows && last % lanes<V> == 0;
        strip.columns -= lastIsAlone;
        multiplyTiles<V>(strip);
        if constexpr (lanes<V> >= panelRows)
            if (lastIsAlone)
                multiplyColumn<Vector<8>>(strip, strip.columnOfB(last), strip.c + last);
    }

    template <class V, int Rows = panelRows>
    OCLNET_INLINE static void multiplyTiles(const Strip& strip)
    {
        if constexpr (Rows > 1)
            if (strip.rows < Rows)
                return multiplyTiles<V, Rows - 1>(strip);

        constexpr int width = tileVectors<V> * lanes<V>;
        for (int column = 0, count = 0; column < strip.columns; column += count)
        {
            // A tile of one vector would wait for its sums, so the tile before it gives it another.
            const int left = strip.columns - column;
            const bool givesOne = lanes<V> == panelColumns && left > width && left <= width + lanes<V>;
            count = std::min(givesOne ? width - lanes<V> : width, left);
            multiplyUpTo<V, Rows>(strip, strip.columnOfB(column), strip.c + column, count);
        }
    }
};

/// One panel of B. Where that is a single vector, a tile takes several panels of A to fill the registers.
struct MultiplyPanel
{
    template <class V>
    OCLNET_INLINE static void run(const float* a, int rows, int depth, const float* b, int columns, float* c)
    {
        constexpr int most = lanes<V> == panelColumns ? 4 : 1;
        Strip strip{a, nullptr, b, 0, 0, 0, depth, zeros, c, panelColumns};
        for (int left = blocksOf(rows, panelRows), panels = 0; left > 0; left -= panels)
        {
            panels = blocksOf(left, blocksOf(left, most));
            strip.nextA = strip.a + ptrdiff_t{panels} * panelRows * depth;
            multiply<V, most>(strip, panels, columns);
            strip.a = strip.nextA;
            strip.c += panels * panelRows * panelColumns;
        }
    }

    template <class V, int Panels>
    OCLNET_INLINE static void multiply(const Strip& strip, int panels, int columns)
    {
        if constexpr (Panels > 1)
            if (panels < Panels)
                return multiply<V, Panels - 1>(strip, panels, columns);
        constexpr int vectors = std::min(tileVectors<V>, panelColumns / lanes<V>);
        for (int column = 0; column < columns; column += vectors * lanes<V>)
            multiplyTile<V, Panels * panelRows, vectors>(strip, strip.b + column, strip.c + column, panelColumns,
                                                         lanes<V>);
    }
};

struct PackRows
{
    template <class V>
    OCLNET_INLINE static void run(const float* matrix, int rows, ptrdiff_t depth, float* packed)
    {
        for (; rows > 0; rows -= panelRows, matrix += depth * panelRows)
        {
            int k = 0;
            if constexpr (lanes<V> >= 4)
                for (; rows >= panelRows && k + 4 < depth; k += 4, packed += 4 * panelRows)
                    packQuad<Vector<lanes<V> == 4 ? 4 : 8>>(matrix + k, depth, packed);
            for (; k < depth; ++k, packed += panelRows)
            {
                OCLNET_UNROLL
                for (int row = 0; row < panelRows; ++row)
                    packed[row] = row < rows ? matrix[row * depth + k] : 0;
            }
        }
    }

    /// Four columns of a panel. Each is stored as eight values, of which the next one overwrites two.
    template <class V>
    OCLNET_INLINE static void packQuad(const float* matrix, ptrdiff_t depth, float* packed)
    {
        OCLNET_UNROLL
        for (int row = 8 - lanes<V>; row >= 0; row -= lanes<V>)
        {
            int offsets[lanes<V>];
            OCLNET_UNROLL
            for (int lane = 0; lane < lanes<V>; ++lane)
                offsets[lane] = static_cast<int>(std::min(row + lane, panelRows - 1) * depth);
            V columns[4];
            loadQuads(matrix, offsets, columns);
            OCLNET_UNROLL
            for (int i = 0; i < 4; ++i)
                store(packed + i * panelRows + row, columns[i]);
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
            for (int i = 0; i < panelColumns && whole < columns; i += lanes<V>)
                store(panel + i,
                      loadFirst<V>(row + std::min(whole + i, columns), std::clamp(columns - whole - i, 0, lanes<V>)));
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

/// Packing B pays only if many panels of A read it, and sooner if its vectors would straddle cache lines.
bool readsInPlace(const ProductPlan& plan, Span rows, Span columns)
{
    const int mostRows = plan.columns % cacheLineFloats == 0 ? 8 * widestLanes() : 4 * panelRows;
    return rows.count <= mostRows && columns.count % panelColumns == 0;
}

void multiplyBlock(const ProductPlan& plan, const Product& product, Span rows, Span columns, Span depth)
{
    ptrdiff_t panelPitch = ptrdiff_t{product.packedB ? plan.depth : depth.count} * panelColumns,
              rowPitch = panelColumns;
    const float* b = product.packedB;
    if (b)
        b += size_t(columns.first) * plan.depth + size_t(depth.first) * panelColumns;
    else if (product.plainB && readsInPlace(plan, rows, columns))
    {
        b = product.plainB + depth.first * plan.columns + columns.first;
        panelPitch = panelColumns;
        rowPitch = plan.columns;
    }
    else
    {
        float* packed = threadScratch(size_t(depth.count) * padTo(columns.count, panelColumns));
        product.packB(depth, columns, packed);
        b = packed;
    }

    const bool isLast = depth.end() == plan.depth;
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
                                        product.c + row * plan.columns + columns.first, plan.columns,
                                        isLast && product.clamp ? &*product.clamp : nullptr, rowPitch});
        if (product.finish && isLast)
            product.finish({row, count}, columns);
    }
}

} // namespace

size_t packedRowsSize(int rows, int depth)
{
    return padTo<size_t>(rows, panelRows) * depth;
}

void packRows(const float* matrix, int rows, int depth, float* packed)
{
    vectorized<PackRows>(matrix, rows, depth, packed);
}

void packColumns(const float* matrix, int pitch, int depth, int columns, float* packed)
{
    vectorized<PackColumns>(matrix, pitch, depth, columns, packed);
}

void packTransposed(const float* matrix, int columns, int depth, float* panel)
{
    if (columns < panelColumns)
        std::fill_n(panel, size_t(depth) * panelColumns, 0.f);
    transpose(matrix, depth, columns, depth, panel, panelColumns);
}

void multiplyPanel(const float* packedA, int rows, int depth, const float* panel, int columns, float* c)
{
    vectorized<MultiplyPanel>(packedA, rows, depth, panel, columns, c);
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
