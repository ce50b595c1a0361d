// Matrix products of two computed tensors; one with constant weights is a convolution.
// A work-item computes ROWS rows of one vector of columns. Each Planes is (matrix, -, row, column).
#include "include/any_layout.cl"

#define ROWS 4

/// `blocks` counts the work-items' blocks of all the matrices.
kernel void matmul(Pixels blocks, TENSOR(char, dst), Planes dst, TENSOR(const char, a), Planes a, TENSOR(const char, b),
                   Planes b)
{
    FOR_EACH_ITEM (item, blocks.count)
    {
        const Pixel block = pixelAt(blocks, item);
        const int top = block.y * ROWS, left = block.x * VEC, columns = dst.width - left;

        floatv sums[ROWS] = {};
        for (int k = 0; k < a.width; ++k)
        {
            const floatv right =
                loadSome(bBuffer, b.type, bOffset + offsetAt(b, block.n, k, left), b.columnStride, columns);
            UNROLLED_FOR (int row = 0; row < ROWS; ++row)
                sums[row] +=
                    right * loadAny(aBuffer, a.type, aOffset + offsetAt(a, block.n, min(top + row, a.height - 1), k));
        }
        UNROLLED_FOR (int row = 0; row < ROWS; ++row)
            if (top + row < dst.height)
                storeSome(sums[row], dstBuffer, dst.type, dstOffset + offsetAt(dst, block.n, top + row, left),
                          dst.columnStride, columns);
    }
}
