// Depthwise convolution with a large window, for GPUs. Each input is needed by many outputs, so a work-group brings the
// inputs of a tile, and its weights, into local memory once, in loads that are all in flight together.
// A tile is TILE_DOWN rows of two runs of pixels, by 8 vectors of channels. A work-item computes one run of one vector.
//   PART_ROWS       the pixels of a run
//   WINDOW, STRIDE  a square window without dilation
// Weights are floats, [tap][channel].
#define PART_VECTORS 1
#include "include/part.cl"

#define TILE_DOWN 8
#define VECTORS 8
#define ITEMS (TILE_DOWN * 2 * VECTORS)
#define INPUTS(outputs) (((outputs)-1) * STRIDE + WINDOW)
#define HEIGHT INPUTS(TILE_DOWN)
#define WIDTH (INPUTS(2 * PART_ROWS) | 1) // odd, so that neighbouring rows lie in other banks

#if HALF
typedef Halves Stored;
#define widen(stored) fromHalves(stored)
#else
typedef floatv Stored;
#define widen(stored) (stored)
#endif

/// A work-group's place is (block of channels, tile); `tiles` counts each tile as one pixel.
kernel WITH_MOST_REGISTERS __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
convolve(SOURCE(element), global const floatv* weights, Planes input, Sliding window, Pixels tiles, Divisor blocks,
         int height, int width, int vectorCount, int tapPitch, EPILOGUE_ARGUMENTS)
{
    local Stored inputs[HEIGHT * WIDTH][VECTORS];
    local floatv taps[WINDOW * WINDOW][VECTORS];
    const Output out = OUTPUT;
    const int mine = get_local_id(0) % VECTORS, place = get_local_id(0) / VECTORS, places = ITEMS / VECTORS;
    int index = get_group_id(0);
    const int wanted = takeDigit(&index, blocks) * VECTORS + mine, vector = min(wanted, vectorCount - 1);
    const Pixel tile = pixelAt(tiles, index);
    const int top = tile.y * TILE_DOWN * STRIDE - window.padTop,
              left = tile.x * 2 * PART_ROWS * STRIDE - window.padLeft;
    global const element* src = START(src) + (tile.n * input.batchStride + vector * VEC);

    UNROLLED_BY (, 4, int first = 0; first < HEIGHT * WIDTH; first += places)
    {
        const int cell = first + place, y = top + cell / WIDTH, x = left + cell % WIDTH;
        const bool inside = isInside(input, y, x);
        const Stored value = *(global const Stored*)(src + (inside ? offsetAt(input, 0, y, x) : 0));
        if (cell < HEIGHT * WIDTH)
            inputs[cell][mine] = inside ? value : (Stored)0;
    }
    UNROLLED_FOR (int first = 0; first < WINDOW * WINDOW; first += places)
    {
        const floatv weight = weights[min(first + place, WINDOW * WINDOW - 1) * tapPitch + vector];
        if (first + place < WINDOW * WINDOW)
            taps[first + place][mine] = weight;
    }

    const int down = place % TILE_DOWN, across = place / TILE_DOWN * PART_ROWS;
    const int y = tile.y * TILE_DOWN + down, lineStart = (tile.n * height + min(y, height - 1)) * width;
    const int channel = wanted == vector && y < height ? vector * VEC : -1;
    int rows[PART_ROWS];
    UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
        rows[row] = lineStart + tile.x * 2 * PART_ROWS + across + row;
    Part sums = {{0.f}};
    addBiasAndResidual(sums, &out, rows, &channel, lineStart + width);
    barrier(CLK_LOCAL_MEM_FENCE);

    ROLLED_FOR (int tapY = 0; tapY < WINDOW; ++tapY)
    {
        floatv line[WINDOW];
        UNROLLED_FOR (int x = 0; x < WINDOW; ++x)
            line[x] = taps[tapY * WINDOW + x][mine];
        UNROLLED_FOR (int x = 0; x < INPUTS(PART_ROWS); ++x)
        {
            const floatv value = widen(inputs[(down * STRIDE + tapY) * WIDTH + across * STRIDE + x][mine]);
            UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
                if (x >= row * STRIDE && x < row * STRIDE + WINDOW)
                    sums[row][0] += value * line[x - row * STRIDE];
        }
    }
    finishPart(sums, &out, rows, &channel, lineStart + width, 0);
}
