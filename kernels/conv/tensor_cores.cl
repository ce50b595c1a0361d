// Convolution as an implicit matrix product on tensor cores: half in, float sums.
// A work-group computes a tile of pixels by output channels, each warp a part of it. The depth comes in steps of 64
// through a ring of stages in local memory, which asynchronous copies keep filled. As in gemm.cl, a work-group may be
// several slices that take the steps in turn.
//   TILE_ROWS, TILE_COLUMNS
//   WARP_ROWS, WARP_COLUMNS  what a warp computes: multiples of 16 (32 when POOLED) and of 32
//   SLICES, STAGES
// Weights are [group][step][output channel][64]. Each 32 channels are so ordered that a lane's sums are 8 neighbours,
// which it stores as one vector.
#include "include/product.cl"
#include "include/tensor_cores.cl"

#define WARPS_DOWN (TILE_ROWS / WARP_ROWS)
#define ITEMS (32 * WARPS_DOWN * (TILE_COLUMNS / WARP_COLUMNS))
#define ROWS_A_COPY (ITEMS / 8)
#define INPUT_COPIES (TILE_ROWS / ROWS_A_COPY)
#define WEIGHT_COPIES (TILE_COLUMNS / ROWS_A_COPY)
#define PART_ROWS (WARP_ROWS / 8)
#define PART_VECTORS (WARP_COLUMNS / 32)

#include "include/part.cl"

typedef struct
{
    Row inputs[TILE_ROWS], weights[TILE_COLUMNS];
} Step;

/// The product's row at a row of the tile. A lane has every eighth row, and a pooled block must be in one lane.
INLINE int productRow(const Tile* tile, int row)
{
    return tile->row + (POOLED ? (row & ~31) + (row & 7) * 4 + (row >> 3 & 3) : row);
}

INLINE void startCopies(local Step* to, const Product* product, const Tile* tile, int step, const Origin* origins,
                        global const half* src, global const half* weights)
{
    if (step < tile->endStep)
    {
        const int firstRow = get_local_id(0) / 8, place = get_local_id(0) % 8;
        const Chunk chunk = chunkAt(product, tile->group, step * 8 + place);
        const int bytes = min(chunk.channels, 8) * 2;
        UNROLL for (int copy = 0; copy < INPUT_COPIES; ++copy)
        {
            const bool there = exists(product, origins[copy], chunk);
            copyInputs(chunkOf(to->inputs, firstRow + copy * ROWS_A_COPY, place),
                       src + (there ? origins[copy].offset + chunk.offset : 0), there ? bytes : 0);
        }

        // Columns past the last are never stored, so what they multiply does not matter.
        weights += (step * product->packedOut + tile->column + firstRow) * 64 + place * 8;
        UNROLL for (int copy = 0; copy < WEIGHT_COPIES; ++copy)
            if (TILE_COLUMNS == 32 || tile->column + copy * ROWS_A_COPY < product->packedOut)
                copyWeights(chunkOf(to->weights, firstRow + copy * ROWS_A_COPY, place),
                            weights + copy * ROWS_A_COPY * 64, 16);
    }
    commitCopies();
}

/// Adds the products of two chunks of a step.
INLINE void multiply(Part sums, local Row* inputRows, local Row* weightRows, int chunk, int lane)
{
    InputFragment inputs[PART_ROWS / 2];
    WeightFragments weights[PART_VECTORS][2];
    UNROLL for (int i = 0; i < PART_ROWS / 2; ++i)
        inputs[i] = loadInputs(inputRows + i * 16, chunk, lane);
    UNROLL for (int i = 0; i < PART_VECTORS * 2; ++i)
        weights[i / 2][i % 2] = loadWeights(weightRows + i * 16, chunk, lane);

    UNROLL for (int row = 0; row < PART_ROWS; row += 2)
    {
        UNROLL for (int vector = 0; vector < PART_VECTORS; ++vector)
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
convolve(TENSOR(const half, src), global const half* weights, Product product, EPILOGUE_ARGUMENTS)
{
    local Step ring[SLICES][STAGES] __attribute__((aligned(128)));
    const Output out = OUTPUT;
    const Tile tile = myTile(&product, TILE_ROWS, TILE_COLUMNS);
    const int item = get_local_id(0), slice = SLICES > 1 ? get_local_id(1) : 0;
    const int lane = item & 31, warp = item >> 5;
    const int warpRow = warp % WARPS_DOWN * WARP_ROWS, warpColumn = warp / WARPS_DOWN * WARP_COLUMNS;
    weights += tile.group * product.steps * product.packedOut * 64;

    Origin origins[INPUT_COPIES];
    UNROLL for (int copy = 0; copy < INPUT_COPIES; ++copy)
        origins[copy] =
            originOf(&product, min(productRow(&tile, item / 8 + copy * ROWS_A_COPY), product.pixels.count - 1));

    int nextStep = tile.firstStep + slice;
    _Pragma("unroll 1") for (int stage = 0; stage < STAGES - 1; ++stage, nextStep += SLICES)
        startCopies(&ring[slice][stage], &product, &tile, nextStep, origins, START(src), weights);

    // The sums start from the bias and the residual, whose loads so overlap the first copies.
    int rows[PART_ROWS], channels[PART_VECTORS];
    UNROLL for (int row = 0; row < PART_ROWS; ++row)
        rows[row] = productRow(&tile, warpRow + row * 8 + lane / 4);
    UNROLL for (int vector = 0; vector < PART_VECTORS; ++vector)
        channels[vector] = channelOf(&product, &out, tile.group, tile.column + warpColumn + vector * 32 + lane % 4 * 8);
    Part sums = {};
    if (!out.is.raw && slice == 0)
        addBiasAndResidual(sums, &out, rows, channels, product.pixels.count);

    int filled = 0, spent = STAGES - 1;
    for (int step = tile.firstStep; step < tile.endStep; step += SLICES, nextStep += SLICES)
    {
        waitForCopies(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (SLICES == 1 || step + slice < tile.endStep)
        {
            local Step* current = &ring[slice][filled];
            UNROLL for (int chunk = 0; chunk < 8; chunk += 2)
            {
                multiply(sums, current->inputs + warpRow, current->weights + warpColumn, chunk, lane);
                if (chunk == 0) // the tensor cores have work while the addresses are made
                    startCopies(&ring[slice][spent], &product, &tile, nextStep, origins, START(src), weights);
            }
        }
        spent = filled;
        filled = filled == STAGES - 1 ? 0 : filled + 1;
    }

    if (gatherSlices(sums, (local float4*)ring))
        finishPart(sums, &out, rows, channels, product.pixels.count, tile.split);
}
