// Convolution as an implicit matrix product on tensor cores: half in, float sums.
// A work-group computes a tile of pixels by output channels, each warp a part of it, from the steps that
// include/ring.cl brings. As in gemm.cl, a work-group may be several slices that take the steps in turn.
//   WARP_ROWS, WARP_COLUMNS  what a warp computes: multiples of 16 (32 when POOLED) and of 32
//   SLICES
#define WARPS_DOWN (TILE_ROWS / WARP_ROWS)
#define ITEMS (32 * WARPS_DOWN * (TILE_COLUMNS / WARP_COLUMNS))
#define PART_ROWS (WARP_ROWS / 8)
#define PART_VECTORS (WARP_COLUMNS / 32)

// A lane has every eighth row.
#define pooledRow(row) (((row) & ~31) + ((row)&7) * 4 + ((row) >> 3 & 3))

#include "include/part.cl"
#include "include/ring.cl"

/// Adds the products of two chunks of a step.
INLINE void multiply(Part sums, local Row* inputRows, local Row* weightRows, int shift, int chunk, int lane)
{
    InputFragment inputs[PART_ROWS / 2];
    WeightFragments weights[PART_VECTORS][2];
    UNROLLED_FOR (int i = 0; i < PART_ROWS / 2; ++i)
        inputs[i] = loadInputs(inputRows + i * 16, shift, chunk, lane);
    UNROLLED_FOR (int i = 0; i < PART_VECTORS * 2; ++i)
        weights[i / 2][i % 2] = loadWeights(weightRows + shift * TILE_COLUMNS + i * 16, chunk, lane);

    UNROLLED_FOR (int row = 0; row < PART_ROWS; row += 2)
    {
        UNROLLED_FOR (int vector = 0; vector < PART_VECTORS; ++vector)
        {
            const float8 upper = sums[row][vector], lower = sums[row + 1][vector];
            const float4 a = multiplyAdd(inputs[row / 2], weights[vector][0], 0, (float4)(upper.s01, lower.s01));
            const float4 b = multiplyAdd(inputs[row / 2], weights[vector][0], 1, (float4)(upper.s23, lower.s23));
            const float4 c = multiplyAdd(inputs[row / 2], weights[vector][1], 0, (float4)(upper.s45, lower.s45));
            const float4 d = multiplyAdd(inputs[row / 2], weights[vector][1], 1, (float4)(upper.s67, lower.s67));
            sums[row][vector] = (float8)(a.lo, b.lo, c.lo, d.lo);
            sums[row + 1][vector] = (float8)(a.hi, b.hi, c.hi, d.hi);
        }
    }
}

kernel __attribute__((reqd_work_group_size(ITEMS, SLICES, 1))) void
convolve(SOURCE(half), TENSOR(const half, weights), global const void* front, Product product, EPILOGUE_ARGUMENTS)
{
    local Slab ring[SLICES][STAGES] __attribute__((aligned(128)));
    TRACK_COPIES;
    const Output out = OUTPUT;
    const TilePlace tile = myTile(&product, USEFUL_ROWS, TILE_COLUMNS);
    const int item = get_local_id(0), slice = SLICES > 1 ? get_local_id(1) : 0;
    const int lane = item & 31, warp = item >> 5;
    const int warpRow = warp % WARPS_DOWN * WARP_ROWS, warpColumn = warp / WARPS_DOWN * WARP_COLUMNS;

    Source source = {START(src), (global half*)BUFFER_OF(weights) + weightsOffset, front};
    aimSource(&source, &product, &tile);
    ROLLED_FOR (int stage = 0; stage < STAGES - 1; ++stage)
        startCopies(copies, &ring[slice][stage], &source, &product, &tile, tile.firstStep + stage * SLICES + slice);

    // The sums start from the bias and the residual, whose loads so overlap the first copies.
    int rows[PART_ROWS], channels[PART_VECTORS];
    UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
        rows[row] = outputRow(&product, &tile, warpRow + row * 8 + lane / 4);
    UNROLLED_FOR (int vector = 0; vector < PART_VECTORS; ++vector)
        channels[vector] = channelOf(&product, &out, tile.group, tile.column + warpColumn + vector * 32 + lane % 4 * 8);
    Part sums = {0};
    if (slice == 0)
        addBiasAndResidual(sums, &out, rows, channels, tile.endRow);

    int filled = 0, spent = STAGES - 1;
    for (int step = tile.firstStep; step < tile.endStep; step += SLICES)
    {
        waitForCopies(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (SLICES == 1 || step + slice < tile.endStep)
        {
            local Slab* current = &ring[slice][filled];
            UNROLLED_FOR (int i = 0; i < 4 * SHIFTS; ++i)
            {
                multiply(sums, current->inputs + warpRow, current->weights + warpColumn, i / 4, i % 4 * 2, lane);
                if (i == 0) // the tensor cores have work while the addresses are made
                    startCopies(copies, &ring[slice][spent], &source, &product, &tile,
                                step + (STAGES - 1) * SLICES + slice);
            }
        }
        spent = filled;
        filled = filled == STAGES - 1 ? 0 : filled + 1;
    }

    if (gatherSlices(sums, (local float4*)ring))
        finishPart(sums, &out, rows, channels, tile.endRow, tile.split);
}
