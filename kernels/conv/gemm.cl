// Convolution as an implicit matrix product, for any GPU.
// A work-group computes a tile of pixels by output channels. It goes through the depth in steps: while it multiplies
// one step out of local memory, the next is on its way into registers. A work-item keeps blocks of 4x4 sums. On small
// maps there are too few tiles to fill a GPU, so a work-group may be several slices, which take the steps in turn and
// add their sums up at the end.
//   TILE_ROWS, TILE_COLUMNS, TILE_DEPTH  a step of a tile; the depth is 8 or 16
//   PART_ROWS, PART_COLUMNS              what a work-item computes, each 4 or 8
//   SLICES
// Weights are [group][depth][output channel].
#include "include/depthwise_first.cl"

#define ITEMS_DOWN (TILE_ROWS / PART_ROWS)
#define ITEMS_ACROSS (TILE_COLUMNS / PART_COLUMNS)
#define ITEMS (ITEMS_DOWN * ITEMS_ACROSS)
#define CHUNKS (TILE_DEPTH / 4)
#define INPUT_LOADS (TILE_ROWS * CHUNKS / ITEMS)
#define WEIGHT_VECTORS (TILE_DEPTH * TILE_COLUMNS / 4)
#define WEIGHT_LOADS ((WEIGHT_VECTORS + ITEMS - 1) / ITEMS)
#define PART_VECTORS (PART_COLUMNS / 4)
/// A small part's step is too short to hide the loads of the next, so they start before the barrier.
#define FETCHES_EARLY (PART_ROWS * PART_COLUMNS < 64)

#include "include/part.cl"

/// One step in local memory, both operands by depth first.
typedef struct
{
    float4 inputs[TILE_DEPTH * TILE_ROWS / 4];
    float4 weights[TILE_DEPTH * TILE_COLUMNS / 4];
} Slab;

/// A work-item's share of a step on its way there.
typedef struct
{
    float4 inputs[INPUT_LOADS], weights[WEIGHT_LOADS];
    int channels;
} Share;

/// Inputs arrive along the depth and are stored across it. Shuffling the rows by chunk keeps those stores in different
/// banks.
INLINE int shuffled(int rowVector, int chunk)
{
    return rowVector ^ (chunk * (8 / CHUNKS));
}

INLINE int inputRow(int item, int load)
{
    return item / CHUNKS + load * (ITEMS / CHUNKS);
}

INLINE void fetch(Share* share, const Product* product, const TilePlace* tile, int step, const Origin* origins,
                  global const element* src, global const void* front, global const element* weights)
{
    const int item = get_local_id(0);
    Chunk chunk = chunkAt(product, tile->group, step * CHUNKS + item % CHUNKS);
    share->channels = chunk.channels = step < tile->endStep ? chunk.channels : 0;
    UNROLLED_FOR (int load = 0; load < INPUT_LOADS; ++load)
    {
        const Origin origin = origins[load];
        if (DEPTHWISE)
            share->inputs[load] = depthwiseAt(product, src, front, origin, chunk);
        else
            share->inputs[load] =
                exists(product, origin, chunk) ? loadVector(src + (origin.offset + chunk.offset)) : 0.f;
    }

    UNROLLED_FOR (int load = 0; load < WEIGHT_LOADS; ++load)
    {
        const int vector = item + load * ITEMS;
        const int depth = step * TILE_DEPTH + vector / (TILE_COLUMNS / 4);
        const int column = tile->column + vector % (TILE_COLUMNS / 4) * 4;
        const bool there = (step < tile->endStep) & (column < product->packedOut) & (vector < WEIGHT_VECTORS);
        // Only a slice multiplies a step beyond the last. Without slices, what is not there need not be zero.
        const int index = depth * product->packedOut + column;
        if (SLICES == 1)
            share->weights[load] = loadVector(weights + (there ? index : 0));
        else
            share->weights[load] = there ? loadVector(weights + index) : 0.f;
    }
}

INLINE void deposit(const Share* share, local Slab* step)
{
    const int item = get_local_id(0), chunk = item % CHUNKS;
    UNROLLED_FOR (int load = 0; load < INPUT_LOADS; ++load)
    {
        const int row = inputRow(item, load);
        local float* to = (local float*)step + (chunk * TILE_ROWS + shuffled(row / 4, chunk)) * 4 + row % 4;
        to[0] = share->inputs[load].x;
        to[TILE_ROWS] = share->channels > 1 ? share->inputs[load].y : 0.f;
        to[2 * TILE_ROWS] = share->channels > 2 ? share->inputs[load].z : 0.f;
        to[3 * TILE_ROWS] = share->channels > 3 ? share->inputs[load].w : 0.f;
    }
    UNROLLED_FOR (int load = 0; load < WEIGHT_LOADS; ++load)
        if (WEIGHT_VECTORS % ITEMS == 0 || item + load * ITEMS < WEIGHT_VECTORS)
            step->weights[item + load * ITEMS] = share->weights[load];
}

INLINE void multiply(float4 sums[PART_ROWS][PART_VECTORS], local const Slab* step, int down, int across)
{
    UNROLLED_BY (, 4, int depth = 0; depth < TILE_DEPTH; ++depth)
    {
        UNROLLED_FOR (int row = 0; row < PART_ROWS; row += 4)
        {
            const float4 inputs =
                step->inputs[depth * (TILE_ROWS / 4) + shuffled(down, depth / 4) + row / 4 * ITEMS_DOWN];
            UNROLLED_FOR (int vector = 0; vector < PART_VECTORS; ++vector)
            {
                const float4 weights = step->weights[depth * (TILE_COLUMNS / 4) + across + vector * ITEMS_ACROSS];
                sums[row][vector] += inputs.x * weights;
                sums[row + 1][vector] += inputs.y * weights;
                sums[row + 2][vector] += inputs.z * weights;
                sums[row + 3][vector] += inputs.w * weights;
            }
        }
    }
}

kernel WITH_MOST_REGISTERS __attribute__((reqd_work_group_size(ITEMS, SLICES, 1))) void
convolve(SOURCE(element), TENSOR(const element, weights), global const void* front, Product product, EPILOGUE_ARGUMENTS)
{
    local Slab steps[SLICES][2];
    const Output out = OUTPUT;
    global const element* weights = (global element*)BUFFER_OF(weights) + weightsOffset;
    const TilePlace tile = myTile(&product, TILE_ROWS, TILE_COLUMNS);
    const int item = get_local_id(0), slice = SLICES > 1 ? get_local_id(1) : 0;
    // Neighbours share a row or a column, which local memory serves as one read.
    const int down = item / (2 * ITEMS_ACROSS) * 2 + item % 2, across = item / 2 % ITEMS_ACROSS;
    weights += tile.filter * product.steps * TILE_DEPTH * product.packedOut;

    Origin origins[INPUT_LOADS];
    UNROLLED_FOR (int load = 0; load < INPUT_LOADS; ++load)
        origins[load] = originOf(&product, front, min(tile.row + inputRow(item, load), product.pixels.count - 1));

    float4 sums[PART_ROWS][PART_VECTORS] = {0};
    Share share;
    fetch(&share, &product, &tile, tile.firstStep + slice, origins, START(src), front, weights);
    for (int step = tile.firstStep, side = 0; step < tile.endStep; step += SLICES, side ^= 1)
    {
        deposit(&share, &steps[slice][side]);
        if (!FETCHES_EARLY)
            barrier(CLK_LOCAL_MEM_FENCE);
        fetch(&share, &product, &tile, step + SLICES + slice, origins, START(src), front, weights);
        if (FETCHES_EARLY)
            barrier(CLK_LOCAL_MEM_FENCE);
        multiply(sums, &steps[slice][side], down, across);
    }

    if (!gatherSlices(sums, (local float4*)steps))
        return;
    int rows[PART_ROWS], channels[PART_VECTORS];
    UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
        rows[row] = tile.row + (down + row / 4 * ITEMS_DOWN) * 4 + row % 4;
    UNROLLED_FOR (int vector = 0; vector < PART_VECTORS; ++vector)
        channels[vector] = channelOf(&product, &out, tile.group, tile.column + (across + vector * ITEMS_ACROSS) * 4);
    addBiasAndResidual(sums, &out, rows, channels, tile.endRow);
    finishPart(sums, &out, rows, channels, tile.endRow, tile.split);
}
