// Finishes a convolution whose depth was split over several work-groups: adds up their sums, in a fixed order.
// A work-item has one vector of channels of one output pixel.
#define PART_ROWS (POOLED ? 4 : 1)
#define PART_VECTORS 1
#include "include/part.cl"

kernel void joinSplits(SOURCE(float), int pitch, int rowCount, int splits, Divisor vectors, EPILOGUE_ARGUMENTS)
{
    const Output out = OUTPUT;
    FOR_EACH_ITEM (item, rowCount / PART_ROWS * vectors.value)
    {
        int pixel = item;
        const int channel = takeDigit(&pixel, vectors) * VEC;
        int rows[PART_ROWS];
        UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
            rows[row] = pixel * PART_ROWS + row;

        Part sums = {0};
        addBiasAndResidual(sums, &out, rows, &channel, rowCount);
#pragma unroll 4
        for (int split = 0; split < splits; ++split)
            UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
                sums[row][0] +=
                    *(global const floatv*)(START(src) + ((split * rowCount + rows[row]) * pitch + channel));
        finishPart(sums, &out, rows, &channel, rowCount, 0);
    }
}
