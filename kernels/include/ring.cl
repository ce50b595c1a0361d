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

typedef struct
{
    Row inputs[TILE_ROWS], weights[SHIFTS * TILE_COLUMNS];
} Step;

/// All that a work-item needs for its share of the copies.
typedef struct
{
    global const half *src, *weights;
    global const void* front;
    Origin origins[INPUT_COPIES];
} Source;

INLINE int productRow(const Tile* tile, int row)
{
    return tile->row + (POOLED ? pooledRow(row) : row);
}

/// The row of the output for a row of the tile; Product::outputRows or more if it has none.
INLINE int outputRow(const Product* product, const Tile* tile, int row)
{
    int line = productRow(tile, row);
    if (SHIFTS == 1)
        return line;
    const int x = takeDigit(&line, product->pixels.width), width = product->pixels.width.value - SHIFTS + 1;
    return x < width && row < USEFUL_ROWS ? line * width + x : product->outputRows;
}

INLINE void openSource(Source* source, const Product* product, const Tile* tile, global const half* src,
                       global const void* front, global const half* weights)
{
    const int firstRow = get_local_id(0) / 8, place = get_local_id(0) % 8;
    const int firstColumn = tile->filter * product->steps * SHIFTS * product->packedOut + tile->column + firstRow;
    source->src = src;
    source->front = front;
    source->weights = weights + (firstColumn * 64 + place * 8);
    UNROLLED_FOR (int copy = 0; copy < INPUT_COPIES; ++copy)
        source->origins[copy] =
            originOf(product, front, min(productRow(tile, firstRow + copy * ROWS_A_COPY), product->pixels.count - 1));
}

/// chunkOf(rows, row + below, chunk), so written that a constant `below` becomes an offset in the instruction.
INLINE local uint4* chunkBelow(local Row* rows, int row, int below, int chunk)
{
    return chunkOf(rows + (below & ~7), row + (below & 7), chunk);
}

/// Starts one batch of copies, which is empty past the tile's last step.
INLINE void startCopies(Copies* copies, local Step* to, const Source* source, const Product* product, const Tile* tile,
                        int step)
{
    if (step < tile->endStep)
    {
        const int firstRow = get_local_id(0) / 8, place = get_local_id(0) % 8;
        // Columns past the last are never stored, so what they multiply does not matter.
        UNROLLED_FOR (int shift = 0; shift < SHIFTS; ++shift)
        {
            global const half* weights = source->weights + (step * SHIFTS + shift) * product->packedOut * 64;
            UNROLLED_FOR (int column = 0; column < TILE_COLUMNS; column += ROWS_A_COPY)
                if (column < 32 || tile->column + column < product->packedOut)
                    copyChunk(chunkBelow(to->weights, firstRow, shift * TILE_COLUMNS + column, place),
                              weights + column * 64, 16);
        }

        const Chunk chunk = chunkAt(product, tile->group, step * 8 + place);
        const int bytes = min(chunk.channels, 8) * 2;
        UNROLLED_FOR (int copy = 0; copy < INPUT_COPIES; ++copy)
        {
            local uint4* into = chunkBelow(to->inputs, firstRow, copy * ROWS_A_COPY, place);
            const Origin origin = source->origins[copy];
            const bool there = exists(product, origin, chunk);
            if (DEPTHWISE)
                *into = toHalves(depthwiseAt(product, source->src, source->front, origin, chunk));
            else
                copyChunk(into, source->src + (there ? origin.offset + chunk.offset : 0), there ? bytes : 0);
        }
    }
    commitCopies();
}
