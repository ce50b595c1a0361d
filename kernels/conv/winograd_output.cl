// The last step of Winograd's convolution.
// A work-item finishes LINES rows of a patch's output at a time.
#if FEW_REGISTERS
#define LINES 2
#else
#define LINES 4
#endif
#define PART_ROWS (4 * LINES)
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

/// The rows of a patch's output from `firstLine` on, each at a multiple of 6 in `values`.
INLINE void transformPatch(floatv* values, global const float* patch, int pitch, int firstLine)
{
#if LINES == 4
    UNROLLED_FOR (int i = 0; i < 36; ++i)
        values[i] = *(global const floatv*)(patch + i * pitch);
    UNROLLED_FOR (int row = 0; row < 6; ++row)
        transform(values + row * 6, 1);
    UNROLLED_FOR (int column = 0; column < 4; ++column)
        transform(values + column, 6);
#else
    // A row at a time, whose share in line k is its point to the power of k. The first row is for line 0 alone, and the
    // last for line 3.
    UNROLLED_FOR (int column = 0; column < 4; ++column)
        values[column] = values[6 + column] = 0.f;
    ROLLED_FOR (int row = firstLine / 2; row < 5 + firstLine / 2; ++row)
    {
        floatv line[6];
        UNROLLED_FOR (int column = 0; column < 6; ++column)
            line[column] = *(global const floatv*)(patch + (row * 6 + column) * pitch);
        transform(line, 1);
        const float point = row == 0 ? 0.f : (row < 3 ? INNER : OUTER) * (row % 2 ? 1 : -1);
        const float power = firstLine == 0 ? 1.f : point * point;
        UNROLLED_FOR (int column = 0; column < 4; ++column)
        {
            values[column] += (row == 5 ? 0.f : power) * line[column];
            values[6 + column] += (row == 5 ? 1.f : power * point) * line[column];
        }
    }
#endif
}

/// `pixels` is the output, as pooled if POOLED. `pitch` is the channels of each of the 36 products.
kernel WITH_MOST_REGISTERS void winogradOutput(SOURCE(float), int pitch, Pixels patches, int first, int count,
                                               Divisor vectors, Pixels pixels, EPILOGUE_ARGUMENTS)
{
    const Output out = OUTPUT;
    FOR_EACH_ITEM (item, count * vectors.value)
    {
        int index = item;
        const int channel = takeDigit(&index, vectors) * VEC;
        const Pixel patch = pixelAt(patches, first + index);

        for (int firstLine = 0; firstLine < 4; firstLine += LINES)
        {
            floatv values[36];
            transformPatch(values, START(src) + (index * 36 * pitch + channel), pitch, firstLine);

            // The part goes through the patch by 2x2 blocks, as pooling needs it.
            Part sums;
            int rows[PART_ROWS];
            UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
            {
                const int line = row / 8 * 2 + row / 2 % 2, column = row / 4 % 2 * 2 + row % 2;
                const int y = (patch.y * 4 + firstLine + line) >> POOLED, x = (patch.x * 4 + column) >> POOLED;
                const int pixel = (patch.n * pixels.height.value + y) * pixels.width.value + x;
                const bool inside = (y < pixels.height.value) & (x < pixels.width.value);
                rows[row] = !inside ? pixels.count : POOLED ? pixel * 4 + row % 4 : pixel;
                sums[row][0] = values[line * 6 + column];
            }
            addBiasAndResidual(sums, &out, rows, &channel, pixels.count);
            finishPart(sums, &out, rows, &channel, pixels.count, 0);
        }
    }
}
