// The implicit matrix of a convolution: which input values lie at a row (an output pixel) and a chunk of its depth.
// A work-group's place is (tile, -, group and split), with the tiles of one row of tiles next to each other, so that
// they find their input in the cache.
//
// A kernel's argument `front` belongs to the layer before, if the launch takes that over. It is the weights for
// depthwise_first.cl; or else, unless it is null, the row of the input that each row of the product reads.
#include "include/epilogue.cl"

#ifndef DEPTHWISE
#define DEPTHWISE 0
#endif

/// The top left cell of a row's window. It may lie in the padding.
typedef struct
{
    int offset, y, x;
} Origin;

INLINE int sourceRow(global const void* front, int row)
{
    return !DEPTHWISE && front ? ((global const int*)front)[row] : row;
}

INLINE Origin originOf(const Product* product, global const void* front, int row)
{
#if POOLED && !WINOGRAD // see half_pairs.cl
    Pixel pixel = pixelAt(product->pixels, row / 4);
    pixel.y = pixel.y * 2 + (row >> 1 & 1);
    pixel.x = pixel.x * 2 + (row & 1);
#else
    const Pixel pixel = pixelAt(product->pixels, sourceRow(front, row));
#endif
    Origin origin;
    origin.y = pixel.y * product->window.strideY - product->window.padTop;
    origin.x = pixel.x * product->window.strideX - product->window.padLeft;
    origin.offset = offsetAt(product->input, pixel.n, origin.y, origin.x);
    return origin;
}

/// Where a chunk lies from a window's origin.
typedef struct
{
    int offset, y, x;
    int channels; ///< how many from here on are real; none past the end of the depth
} Chunk;

INLINE Chunk chunkAt(const Product* product, int group, int index)
{
    const int channel = group * product->groupIn + takeDigit(&index, product->chunksPerTap) * VEC;
    Chunk chunk;
    chunk.x = takeDigit(&index, product->tapsAcross) * product->window.dilationX;
    chunk.y = index * product->window.dilationY;
    chunk.offset = offsetAt(product->input, 0, chunk.y, chunk.x) + channel;
    chunk.channels = index < product->tapsDown ? product->input.channels - channel : 0;
    return chunk;
}

INLINE bool exists(const Product* product, Origin origin, Chunk chunk)
{
    return isInside(product->input, origin.y + chunk.y, origin.x + chunk.x) & (chunk.channels > 0);
}

/// The part of the product that a work-group computes.
typedef struct
{
    int row, column, split;
    int group, filter; ///< whose channels it has, and whose weights
    int endRow;        ///< of the output
    int firstStep, endStep;
} TilePlace;

INLINE TilePlace tileAt(const Product* product, int index, int part, int rows, int columns)
{
    TilePlace tile;
    tile.column = takeDigit(&index, product->columnTiles) * columns;
    tile.split = takeDigit(&part, product->splits);
    tile.filter = part;
    tile.group = product->matrixRows ? 0 : part;
    tile.row = part * product->matrixRows + index * rows;
    tile.endRow = product->matrixRows ? (part + 1) * product->matrixRows : product->outputRows;
    tile.firstStep = tile.split * product->stepsPerSplit;
    tile.endStep = min(tile.firstStep + product->stepsPerSplit, product->steps);
    return tile;
}

INLINE TilePlace myTile(const Product* product, int rows, int columns)
{
    return tileAt(product, get_group_id(0), get_group_id(2), rows, columns);
}

/// The output channel of a column of a group, or -1 if a tile only has that column to be whole.
INLINE int channelOf(const Product* product, const Output* out, int group, int column)
{
    const int channel = group * product->groupOut + column;
    return column < product->groupOut && channel < out->is->channels ? channel : -1;
}
