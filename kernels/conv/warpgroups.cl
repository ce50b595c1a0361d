// Convolution as an implicit matrix product on Hopper's tensor cores: half in, float sums.
// A work-group computes a tile of pixels by output channels from the steps that include/ring.cl brings. Each four warps
// take one or two blocks of 64 rows, and all the columns. The next copies are started while they multiply.
//   WARP_ROWS  16 for each block; 32 when POOLED
//   RESIDENT   work-groups that a compute unit must have registers for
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

INLINE void placePart(int* rows, int* channels, const Product* product, const Tile* tile, const Output* out)
{
    const int item = get_local_id(0), first = item / 128 * BLOCKS * 64 + item / 32 % 4 * 16 + item % 32 / 4;
    UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
        rows[row] = outputRow(product, tile, first + row / 2 * 64 + row % 2 * 8);
    UNROLLED_FOR (int vector = 0; vector < PART_VECTORS; ++vector)
        channels[vector] = channelOf(product, out, tile->group, tile->column + vector * 32 + item % 4 * 8);
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
convolve(SOURCE(half), TENSOR(const half, weights), global const void* front, Product product, EPILOGUE_ARGUMENTS)
{
    local Step ring[STAGES] __attribute__((aligned(1024)));
    TRACK_COPIES_AND_PRODUCTS;
#if !EMULATED
    asm volatile("//hopper .minnctapersm %0\n" ::"n"(RESIDENT));
#endif
    const Output out = OUTPUT;
    global const half* weights = (global half*)BUFFER_OF(weights) + weightsOffset;
    const Tile tile = myTile(&product, USEFUL_ROWS, TILE_COLUMNS);
    const int firstRow = get_local_id(0) / 128 * BLOCKS * 64;

    Source source;
    openSource(&source, &product, &tile, START(src), front, weights);
    ROLLED_FOR (int stage = 0; stage < STAGES - 1; ++stage)
        startCopies(copies, &ring[stage], &source, &product, &tile, tile.firstStep + stage);

    // The sums start from the bias and the residual, whose loads so overlap the first copies.
    int rows[PART_ROWS], channels[PART_VECTORS];
    placePart(rows, channels, &product, &tile, &out);
    Part part = {0};
    addBiasAndResidual(part, &out, rows, channels, tile.endRow);
    float sums[BLOCKS][LANE_SUMS];
    FOR_PART (row, vector)
        UNROLLED_FOR (int i = 0; i < 8; ++i)
            SUM_OF(sums, row, vector, i) = ((float*)&part[row][vector])[i];

    int filled = 0, spent = STAGES - 1;
    for (int step = tile.firstStep; step < tile.endStep; ++step)
    {
        waitForCopies(STAGES - 2);
        publishCopies();
        barrier(CLK_LOCAL_MEM_FENCE);

        UNROLLED_FOR (int block = 0; block < BLOCKS; ++block)
            pinSums(sums[block]);
        beginMultiplying();
        UNROLLED_FOR (int i = 0; i < 4 * SHIFTS; ++i)
            UNROLLED_FOR (int block = 0; block < BLOCKS; ++block)
                startMultiplying(sums[block], ring[filled].inputs + firstRow, block * 64 + i / 4,
                                 ring[filled].weights + i / 4 * TILE_COLUMNS, i % 4 * 2);
        commitMultiplying();
        startCopies(copies, &ring[spent], &source, &product, &tile, step + STAGES - 1);
        waitForMultiplying();
        UNROLLED_FOR (int block = 0; block < BLOCKS; ++block)
            pinSums(sums[block]);

        spent = filled;
        filled = filled == STAGES - 1 ? 0 : filled + 1;
    }

    FOR_PART (row, vector)
        UNROLLED_FOR (int i = 0; i < 8; ++i)
            ((float*)&part[row][vector])[i] = SUM_OF(sums, row, vector, i);
    finishPart(part, &out, rows, channels, tile.endRow, tile.split);
}
