// Where a tap lies is the same in each plane. So the copies for one plane are listed, and the list is run on each plane
// in turn, which reads the input nearly in order.
#include "cpu/pack_windows.hpp"

#include "base/arithmetic.hpp"
#include "cpu/gemm.hpp"
#include "cpu/simd.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

static_assert(panelColumns <= maxLanes);

/// Fills some columns of one row of a panel with cells that are a stride apart.
struct Copy
{
    int64_t from;      ///< the offset in the plane that column 0 has or would have
    int to;            ///< the offset of the row among the panels
    int panels;        ///< neighbours that it does the same for
    bool merges;       ///< the other columns stay as they are, or else become zero
    const int* inside; ///< a mask of the columns
};

struct Planes
{
    const float* first;
    int count, size;
    int stride;      ///< from cell to cell
    int packedPitch; ///< from one plane's rows of a panel to the next one's
};

struct RunCopies
{
    template <class V>
    OCLNET_INLINE static void run(Planes planes, const Copy* copies, int count, float* packed)
    {
        if (planes.stride == 1)
            return runWithStride<V, 1>(planes, copies, count, packed);
        if (planes.stride == 2)
            return runWithStride<V, 2>(planes, copies, count, packed);
        runWithStride<V, 0>(planes, copies, count, packed);
    }

    /// A stride of 0 stands for any.
    template <class V, int Stride>
    OCLNET_INLINE static void runWithStride(Planes planes, const Copy* copies, int count, float* packed)
    {
        // Cells that are masked are read too, unless they lie outside all the planes.
        const int64_t lastStart = int64_t{planes.count} * planes.size - panelColumns * Stride;
        const ptrdiff_t panelPitch = ptrdiff_t{planes.count} * planes.packedPitch;
        const int64_t step = int64_t{panelColumns} * (Stride > 0 ? Stride : planes.stride);
        for (int plane = 0; plane < planes.count; ++plane, packed += planes.packedPitch)
            for (int index = 0; index < count; ++index)
            {
                const Copy copy = copies[index];
                int64_t start = plane * planes.size + copy.from;
                float* row = packed + copy.to;
                int left = copy.panels;
                do
                {
                    if (Stride > 0 && start >= 0 && start <= lastStart)
                        copyVectors<V, Stride>(copy, planes.first + start, row);
                    else
                        copyCells(copy, planes, start, row);
                    start += step;
                    row += panelPitch;
                } while (--left > 0);
            }
    }

    template <class V, int Stride>
    OCLNET_INLINE static void copyVectors(const Copy& copy, const float* cells, float* row)
    {
        OCLNET_UNROLL
        for (int i = 0; i < panelColumns; i += lanes<V>)
        {
            const V values = Stride == 1 ? load<V>(cells + i) : loadEverySecond<V>(cells + 2 * i);
            store(row + i, select(loadMask<V>(copy.inside + i), values, copy.merges ? load<V>(row + i) : V{}));
        }
    }

    OCLNET_INLINE static void copyCells(const Copy& copy, const Planes& planes, int64_t start, float* row)
    {
        for (int i = 0; i < panelColumns; ++i, start += planes.stride)
            if (copy.inside[i] != 0)
                row[i] = planes.first[start];
            else if (!copy.merges)
                row[i] = 0;
    }
};

class CopyList
{
public:
    CopyList(const Planes& planes, float* packed) : planes_(planes), packed_(packed) {}

    void add(const Copy& copy)
    {
        copies_[count_++] = copy;
        if (count_ == capacity)
            run();
    }

    void run()
    {
        vectorized<RunCopies>(planes_, &copies_[0], count_, packed_);
        count_ = 0;
    }

private:
    static constexpr int capacity = 256;
    Planes planes_;
    float* packed_;
    Copy copies_[capacity];
    int count_ = 0;
};

/// Lists the copies for the columns of a panel that are neighbouring windows in one row of the output.
/// (outputY, outputX) is the first of those, and `to` the offset of the panel. More than one panel must have no
/// padding to the left or right.
void listCopies(const ConvLayer& layer, int outputY, int outputX, Span columns, int to, int panels, CopyList& list)
{
    const graph::Window window = layer.window;
    const int height = layer.in.height, width = layer.in.width;
    const int64_t stride = window.stride.x, top = int64_t{outputY} * window.stride.y - window.pads.top;
    for (int tapX = 0; tapX < window.kernel.x; ++tapX)
    {
        const int64_t x = (outputX - columns.first) * stride - window.pads.left + int64_t{tapX} * window.dilation.x;
        int first = columns.first, end = columns.end();
        while (first < end && x + first * stride < 0)
            ++first;
        while (first < end && x + (end - 1) * stride >= width)
            --end;
        for (int tapY = 0; tapY < window.kernel.y; ++tapY)
        {
            const int64_t y = top + int64_t{tapY} * window.dilation.y;
            const int row = to + (tapY * window.kernel.x + tapX) * panelColumns;
            if (y >= 0 && y < height && first < end)
                list.add({y * width + x, row, panels, columns.first > 0, laneMasks.of[first][end]});
            else if (columns.first == 0)
                list.add({0, row, panels, false, laneMasks.of[0][0]});
        }
    }
}

/// The columns of the output whose windows have no padding to the left or right.
Span innerColumns(const ConvLayer& layer)
{
    const graph::Window& window = layer.window;
    const auto startingBefore = [&](int64_t x) {
        return static_cast<int>(
            std::min<int64_t>(blocksOf(std::max<int64_t>(x + window.pads.left, 0), window.stride.x), layer.out.width));
    };
    const int first = startingBefore(0),
              end = startingBefore(layer.in.width - int64_t{window.kernel.x - 1} * window.dilation.x);
    return {first, std::max(end - first, 0)};
}

} // namespace

void packWindows(const ConvLayer& layer, const float* input, int planes, Span columns, float* packed)
{
    const int packedPitch = layer.taps() * panelColumns;
    CopyList list({input, planes, layer.in.planeSize(), layer.window.stride.x, packedPitch}, packed);
    const Span inner = innerColumns(layer);
    int y = columns.first / layer.out.width, x = columns.first % layer.out.width;
    for (int done = 0, count = 0; done < columns.count; done += count)
    {
        const int column = done % panelColumns;
        count = std::min({columns.count - done, panelColumns - column, layer.out.width - x});
        const bool isInner = count == panelColumns && x >= inner.first;
        const int panels = isInner ? std::max(std::min(columns.count - done, inner.end() - x) / panelColumns, 1) : 1;
        listCopies(layer, y, x, {column, count}, done / panelColumns * planes * packedPitch, panels, list);
        count *= panels;
        x += count;
        if (x == layer.out.width)
        {
            x = 0;
            ++y;
        }
    }
    list.run();
}

} // namespace cv::oclnet::cpu
