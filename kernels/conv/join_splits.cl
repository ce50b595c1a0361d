// Finishes a convolution whose depth was split over several work-groups: adds up their sums, in a fixed order.
// A work-item has one vector of channels of one output pixel.
#define PART_ROWS (POOLED ? 4 : 1)
#define PART_VECTORS 1
#include "include/part.cl"

/// The splits whose loads are in flight together.
#define TOGETHER (POOLED ? 2 : 8)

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
        for (int first = 0; first < splits; first += TOGETHER)
        {
            Part loaded[TOGETHER];
            UNROLLED_FOR (int split = 0; split < TOGETHER; ++split)
                FOR_PART (row, vector)
                {
                    const int index = ((first + split) * rowCount + rows[row]) * pitch + channel;
                    loaded[split][row][vector] = first + split < splits ? *(global floatv*)(START(src) + index) : 0.f;
                }
            if (first == 0) // while those are on their way
                addBiasAndResidual(sums, &out, rows, &channel, rowCount);
            UNROLLED_FOR (int split = 0; split < TOGETHER; ++split)
                FOR_PART (row, vector)
                    sums[row][vector] += loaded[split][row][vector];
        }
        finishPart(sums, &out, rows, &channel, rowCount, 0);
    }
}
