// What the two tensor-core kernels share: a ring of stages in local memory, which asynchronous copies keep filled with
// steps of 64 of the depth.
//   TILE_ROWS, TILE_COLUMNS, STAGES
//   SHIFTS  1; or the width of a window that moves by one pixel. The taps of a window's row then need the same inputs,
//           each shifted by one row of the tile, so these are copied once. The product is that of a window one column
//           wide, over an output SHIFTS - 1 pixels wider; those pixels, and the last rows of each tile, are dropped.
// Weights are [group][step][shift][output channel][64]. Each 32 channels are so ordered that a lane's sums are 8
// neighbours, which it stores as one vector.
//
// The kernel defines ITEMS, the work-items that share the copies, and pooledRow(), which orders the rows of a tile so
// that each 2x2 block is in one lane.
#include "include/depthwise_first.cl"
#include "include/tensor_cores.cl"

#define USEFUL_ROWS (TILE_ROWS - SHIFTS + 1)
#define ROWS_A_COPY (ITEMS / 8)
#define INPUT_COPIES (TILE_ROWS / ROWS_A_COPY)
#define WEIGHT_COPIES (SHIFTS * TILE_COLUMNS / ROWS_A_COPY)
#define STEP_COPIES (WEIGHT_COPIES + INPUT_COPIES)

typedef struct
{
    Row inputs[TILE_ROWS], weights[SHIFTS * TILE_COLUMNS];
} Slab;

/// All that a work-item needs for its share of the copies.
typedef struct
{
    global const half *src, *weights;
    global const void* front;
    int firstWeight;
    Origin origins[INPUT_COPIES];
} Source;

INLINE int productRow(const TilePlace* tile, int row)
{
    return tile->row + (POOLED ? pooledRow(row) : row);
}

/// The row of the output for a row of the tile; Product::outputRows or more if it has none.
INLINE int outputRow(const Product* product, const TilePlace* tile, int row)
{
    int line = productRow(tile, row);
    if (SHIFTS == 1)
        return line;
    const int x = takeDigit(&line, product->pixels.width), width = product->pixels.width.value - SHIFTS + 1;
    return x < width && row < USEFUL_ROWS ? line * width + x : product->outputRows;
}

INLINE void aimSource(Source* source, const Product* product, const TilePlace* tile)
{
    const int firstRow = get_local_id(0) / 8, place = get_local_id(0) % 8;
    const int firstColumn = tile->filter * product->steps * SHIFTS * product->packedOut + tile->column + firstRow;
    source->firstWeight = firstColumn * 64 + place * 8;
    UNROLLED_FOR (int copy = 0; copy < INPUT_COPIES; ++copy)
        source->origins[copy] = originOf(
            product, source->front, min(productRow(tile, firstRow + copy * ROWS_A_COPY), product->pixels.count - 1));
}

/// chunkOf(rows, row + below, chunk), so written that a constant `below` becomes an offset in the instruction.
INLINE local uint4* chunkBelow(local Row* rows, int row, int below, int chunk)
{
    return chunkOf(rows + (below & ~7), row + (below & 7), chunk);
}

INLINE Chunk myChunk(const Product* product, const TilePlace* tile, int step)
{
    return chunkAt(product, tile->group, step * 8 + get_local_id(0) % 8);
}

/// One of a work-item's STEP_COPIES, or nothing past the tile's last step.
INLINE void startCopy(Copies* copies, local Slab* to, const Source* source, const Product* product,
                      const TilePlace* tile, int step, Chunk chunk, int copy)
{
    const int firstRow = get_local_id(0) / 8, place = get_local_id(0) % 8;
    const bool wanted = step < tile->endStep;
    if (copy < WEIGHT_COPIES)
    {
        // Columns past the last are never stored, so what they multiply does not matter.
        const int shift = copy * ROWS_A_COPY / TILE_COLUMNS, column = copy * ROWS_A_COPY % TILE_COLUMNS;
        const int first = source->firstWeight + (step * SHIFTS + shift) * product->packedOut * 64;
        copyChunkIf(wanted & (column < 32 || tile->column + column < product->packedOut),
                    chunkBelow(to->weights, firstRow, copy * ROWS_A_COPY, place), source->weights + first + column * 64,
                    16);
        return;
    }

    const Origin origin = source->origins[copy - WEIGHT_COPIES];
    local uint4* into = chunkBelow(to->inputs, firstRow, (copy - WEIGHT_COPIES) * ROWS_A_COPY, place);
    const bool there = exists(product, origin, chunk);
    if (!DEPTHWISE)
        copyChunkIf(wanted, into, source->src + (there ? origin.offset + chunk.offset : 0),
                    there ? min(chunk.channels, 8) * 2 : 0);
    else if (wanted)
        *into = toHalves(depthwiseAt(product, source->src, source->front, origin, chunk));
}

/// Starts one batch of copies, which is empty past the tile's last step.
INLINE void startCopies(Copies* copies, local Slab* to, const Source* source, const Product* product,
                        const TilePlace* tile, int step)
{
    if (step < tile->endStep)
    {
        const Chunk chunk = myChunk(product, tile, step);
        UNROLLED_FOR (int copy = 0; copy < STEP_COPIES; ++copy)
            startCopy(copies, to, source, product, tile, step, chunk, copy);
    }
    commitCopies();
}
