#include "cpu/transpose.hpp"

#include "cpu/quads.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

struct Transpose
{
    template <class V>
    OCLNET_INLINE static void run(const float* source, ptrdiff_t from, int rows, int columns, float* destination,
                                  ptrdiff_t to)
    {
        if (rows == 2 && to == 2 && columns >= lanes<V>)
            return zipRows<V>(source, source + from, columns, destination);
        if (rows >= 4 && columns >= 4)
            return inQuads<V>(source, from, rows, columns, destination, to);
        if (rows < columns)
            for (int row = 0; row < rows; ++row)
                for (int column = 0; column < columns; ++column)
                    destination[column * to + row] = source[row * from + column];
        else
            for (int column = 0; column < columns; ++column)
                copyRow<V>(source + column, static_cast<int>(from), destination + column * to, rows);
    }

    template <class V>
    OCLNET_INLINE static void zipRows(const float* even, const float* odd, int count, float* destination)
    {
        for (int done = 0; done < count; done += lanes<V>)
        {
            const ptrdiff_t i = std::min(done, count - lanes<V>);
            V zipped[2];
            zip(load<V>(even + i), load<V>(odd + i), zipped[0], zipped[1]);
            store(destination + 2 * i, zipped[0]);
            store(destination + 2 * i + lanes<V>, zipped[1]);
        }
    }

    template <class V>
    OCLNET_INLINE static void inQuads(const float* source, ptrdiff_t from, int rows, int columns, float* destination,
                                      ptrdiff_t to)
    {
        for (int row = 0, count = 0; row < rows; row += count)
        {
            count = std::min(lanes<V>, rows - row);
            int offsets[lanes<V>];
            for (int lane = 0; lane < lanes<V>; ++lane)
                offsets[lane] = static_cast<int>(std::min(lane, count - 1) * from);
            for (int done = 0; done < columns; done += 4)
            {
                const int column = std::min(done, columns - 4);
                V quad[4];
                loadQuads(source + row * from + column, offsets, quad);
                OCLNET_UNROLL
                for (int i = 0; i < 4; ++i)
                    storeFirst(destination + (column + i) * to + row, quad[i], count);
            }
        }
    }
};

} // namespace

void transpose(const float* source, int sourcePitch, int rows, int columns, float* destination, int destinationPitch)
{
    vectorized<Transpose>(source, sourcePitch, rows, columns, destination, destinationPitch);
}

} // namespace cv::oclnet::cpu
