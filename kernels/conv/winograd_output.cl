// The last step of Winograd's convolution.
#define PART_ROWS 16
#define PART_VECTORS 1
#include "include/part.cl"
#include "include/winograd.cl"

/// Transforms six values that lie `step` apart into the first four of them.
INLINE void transform(floatv* m, int step)
{
    const floatv innerSum = m[step] + m[2 * step], innerDifference = m[step] - m[2 * step];
    const floatv outerSum = m[3 * step] + m[4 * step], outerDifference = m[3 * step] - m[4 * step];
    m[0] += innerSum + outerSum;
    m[step] = INNER * innerDifference + OUTER * outerDifference;
    m[2 * step] = INNER * INNER * innerSum + OUTER * OUTER * outerSum;
    m[3 * step] = INNER * INNER * INNER * innerDifference + OUTER * OUTER * OUTER * outerDifference + m[5 * step];
}

/// `pixels` is the output, as pooled if POOLED. `pitch` is the channels of each of the 36 products.
kernel void winogradOutput(TENSOR(const float, src), int pitch, Pixels patches, int first, int count, Divisor vectors,
                           Pixels pixels, EPILOGUE_ARGUMENTS)
{
    const Output out = OUTPUT;
    FOR_EACH_ITEM (item, count * vectors.value)
    {
        int index = item;
        const int channel = takeDigit(&index, vectors) * VEC;
        const Pixel patch = pixelAt(patches, first + index);

        floatv values[36];
        UNROLLED_FOR (int i = 0; i < 36; ++i)
            values[i] = loadVector(START(src) + ((index * 36 + i) * pitch + channel));
        UNROLLED_FOR (int row = 0; row < 6; ++row)
            transform(values + row * 6, 1);
        UNROLLED_FOR (int column = 0; column < 4; ++column)
            transform(values + column, 6);

        // The part goes through the patch by 2x2 blocks, as pooling needs it.
        Part sums;
        int rows[PART_ROWS];
        UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
        {
            const int patchY = row / 8 * 2 + row / 2 % 2, patchX = row / 4 % 2 * 2 + row % 2;
            const int y = (patch.y * 4 + patchY) >> POOLED, x = (patch.x * 4 + patchX) >> POOLED;
            const int pixel = (patch.n * pixels.height.value + y) * pixels.width.value + x;
            const bool inside = (y < pixels.height.value) & (x < pixels.width.value);
            rows[row] = !inside ? pixels.count : POOLED ? pixel * 4 + row % 4 : pixel;
            sums[row][0] = values[patchY * 6 + patchX];
        }
        addBiasAndResidual(sums, &out, rows, &channel, pixels.count);
        finishPart(sums, &out, rows, &channel, pixels.count, 0);
    }
}
