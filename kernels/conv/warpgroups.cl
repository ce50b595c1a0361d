// Convolution as an implicit matrix product on Hopper's tensor cores: half in, float sums.
// A work-group computes a tile of pixels by output channels from the steps that include/ring.cl brings. Each four warps
// take one or two blocks of 64 rows, and all the columns. The next copies are started while they multiply.
//   WARP_ROWS   16 for each block; 32 when POOLED
//   RESIDENT    work-groups that a compute unit must have registers for
//   PERSISTENT  a work-group takes several tiles, and copies the first steps of each while it finishes the one before
#define BLOCKS (WARP_ROWS / 16)
#define ITEMS (32 * TILE_ROWS / WARP_ROWS)
#define PART_ROWS (2 * BLOCKS)
#define PART_VECTORS (TILE_COLUMNS / 32)

// A lane has rows r and r + 8 of two blocks.
#define pooledRow(row) (((row) & ~127) + ((row) >> 4 & 3) * 32 + ((row)&7) * 4 + ((row) >> 5 & 2) + ((row) >> 3 & 1))

#include "include/part.cl"
#include "include/ring.cl"
#include "include/warpgroups.cl"

/// Where the instructions have value `i` of a vector of a part.
#define SUM_OF(sums, row, vector, i) sums[(row) / 2][(vector)*16 + (i) / 2 * 4 + (row) % 2 * 2 + (i) % 2]

INLINE void placePart(int* rows, int* channels, const Product* product, const TilePlace* tile, const Output* out)
{
    const int item = get_local_id(0), first = item / 128 * BLOCKS * 64 + item / 32 % 4 * 16 + item % 32 / 4;
    UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
        rows[row] = outputRow(product, tile, first + row / 2 * 64 + row % 2 * 8);
    UNROLLED_FOR (int vector = 0; vector < PART_VECTORS; ++vector)
        channels[vector] = channelOf(product, out, tile->group, tile->column + vector * 32 + item % 4 * 8);
}

/// The step that is copied next, which is ahead of the one that is multiplied.
typedef struct
{
    int index, step;
    TilePlace tile;
    Source source;
} Lookahead;

INLINE void lookAt(Lookahead* ahead, const Product* product, int index)
{
    ahead->index = index;
    ahead->tile = tileAt(product, index, get_group_id(2), USEFUL_ROWS, TILE_COLUMNS);
    ahead->step = ahead->tile.firstStep;
    aimSource(&ahead->source, product, &ahead->tile);
}

/// The step to copy now. It is past the end of its tile only if there is no other tile.
INLINE int takeStep(Lookahead* ahead, const Product* product)
{
    if (PERSISTENT && ahead->step == ahead->tile.endStep && ahead->index + get_num_groups(0) < product->tiles)
        lookAt(ahead, product, ahead->index + get_num_groups(0));
    return ahead->step++;
}

#define TURNS (4 * SHIFTS * BLOCKS)

/// A warp is held up until its multiplication begins, so copies that came after the last of a long step would leave the
/// tensor cores idle. They go in between, and end early enough to arrive.
#define INTERLEAVED (SHIFTS > 1)
#define COPYING_TURNS (STAGES == 2 ? TURNS * 5 / 8 : TURNS)
#define COPIES_BEFORE(turn) (((turn)*STEP_COPIES + COPYING_TURNS - 1) / COPYING_TURNS)

INLINE void multiplyStep(Products* products, Copies* copies, float sums[BLOCKS][LANE_SUMS], local Slab* filled,
                         local Slab* spent, Lookahead* ahead, const Product* product)
{
    const int step = takeStep(ahead, product), firstRow = get_local_id(0) / 128 * BLOCKS * 64;
    const Chunk chunk = myChunk(product, &ahead->tile, step);
    beginMultiplying();
    UNROLLED_FOR (int turn = 0; turn < TURNS; ++turn)
    {
        const int block = turn % BLOCKS, shift = turn / BLOCKS / 4;
        startMultiplying(sums[block], filled->inputs + firstRow, block * 64 + shift,
                         filled->weights + shift * TILE_COLUMNS, turn / BLOCKS % 4 * 2);
#if INTERLEAVED
        UNROLLED_FOR (int i = 0; i < COPIES_BEFORE(1); ++i)
            if (turn < COPYING_TURNS && COPIES_BEFORE(turn) + i < COPIES_BEFORE(turn + 1))
                startCopy(copies, spent, &ahead->source, product, &ahead->tile, step, chunk, COPIES_BEFORE(turn) + i);
#endif
    }
    commitMultiplying();
    if (INTERLEAVED)
        commitCopies();
    else
        startCopies(copies, spent, &ahead->source, product, &ahead->tile, step);
    waitForMultiplying();
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
convolve(SOURCE(half), TENSOR(const half, weights), global const void* front, Product product, EPILOGUE_ARGUMENTS)
{
    local Slab ring[STAGES] __attribute__((aligned(1024)));
    TRACK_COPIES_AND_PRODUCTS;
#if !EMULATED
    asm volatile("//hopper .minnctapersm %0\n" ::"n"(RESIDENT));
#endif
    const Output out = OUTPUT;

    Lookahead ahead;
    ahead.source = (Source){START(src), (global half*)BUFFER_OF(weights) + weightsOffset, front};
    lookAt(&ahead, &product, get_group_id(0));
    ROLLED_FOR (int stage = 0; stage < STAGES - 1; ++stage)
        startCopies(copies, &ring[stage], &ahead.source, &product, &ahead.tile, takeStep(&ahead, &product));

    int filled = 0, spent = STAGES - 1, index = get_group_id(0);
    do
    {
        // The sums start from the bias and the residual, whose loads so overlap the first copies.
        const TilePlace tile = tileAt(&product, index, get_group_id(2), USEFUL_ROWS, TILE_COLUMNS);
        int rows[PART_ROWS], channels[PART_VECTORS];
        placePart(rows, channels, &product, &tile, &out);
        Part part = {0};
        addBiasAndResidual(part, &out, rows, channels, tile.endRow);
        float sums[BLOCKS][LANE_SUMS];
        FOR_PART (row, vector)
            UNROLLED_FOR (int i = 0; i < 8; ++i)
                SUM_OF(sums, row, vector, i) = ((float*)&part[row][vector])[i];

        UNROLLED_FOR (int block = 0; block < BLOCKS; ++block)
            pinSums(sums[block]);
        ROLLED_FOR (int step = tile.firstStep; step < tile.endStep; ++step)
        {
            waitForCopies(STAGES - 2);
            publishCopies();
            barrier(CLK_LOCAL_MEM_FENCE);
            multiplyStep(products, copies, sums, &ring[filled], &ring[spent], &ahead, &product);
            spent = filled;
            filled = filled == STAGES - 1 ? 0 : filled + 1;
        }
        UNROLLED_FOR (int block = 0; block < BLOCKS; ++block)
            pinSums(sums[block]);

        FOR_PART (row, vector)
            UNROLLED_FOR (int i = 0; i < 8; ++i)
                ((float*)&part[row][vector])[i] = SUM_OF(sums, row, vector, i);
        finishPart(part, &out, rows, channels, tile.endRow, tile.split);
    } while (PERSISTENT && (index += get_num_groups(0)) < product.tiles);
}
