// Convolution for CPU devices: vector code with no local memory and no barriers.
// A work-item has a share of the rows, and along the launch's second dimension a share of the blocks of all groups. It
// takes a tile of rows for one block at a time, so that the block's weights stay in the cache.
//   TILE_ROWS                the most that a tile has
//   PART_ROWS, TILE_COLUMNS  the sums in registers: see register_tile.cl
#include "include/product.cl"

#include "include/register_tile.cl"

/// What one block multiplies.
typedef struct
{
    global const element *src, *weights;
    int channels; ///< of its group's input
} Factors;

/// The products of `count` channels of one tap, which are `step` apart from each of the `places` on.
INLINE void addTap(Sums sums, global const element** places, long step, global const element* weights, int count)
{
    ROLLED_FOR (long channel = 0; channel < count; ++channel)
    {
        float inputs[PART_ROWS];
        FOR_ROWS (row)
            inputs[row] = loadElement(places[row] + channel * step);
        addProducts(sums, inputs, weights + channel * BLOCK);
    }
}

/// For windows without padding that lie evenly: the first at `start`, and each further one `pitch` on.
INLINE void addEvenWindows(Sums sums, Factors factors, const Product* product, int start, long pitch)
{
    const Sliding window = product->window;
    for (int y = 0; y < window.height; ++y)
    {
        for (int x = 0; x < window.width; ++x, factors.weights += product->groupIn * BLOCK)
        {
            const int offset = start + offsetAt(product->input, 0, y * window.dilationY, x * window.dilationX);
            global const element* places[PART_ROWS];
            FOR_ROWS (row)
                places[row] = factors.src + offset + row * pitch;
            addTap(sums, places, product->input.channelStride, factors.weights, factors.channels);
        }
    }
}

/// The padding is read from `zeros`. They are neighbours, so channels that are not, as in a network's NCHW input, are
/// taken one at a time.
INLINE void addWindows(Sums sums, Factors factors, const Product* product, global const void* front, int first,
                       global const element* zeros)
{
    Origin origins[PART_ROWS];
    FOR_ROWS (row)
        origins[row] = originOf(product, front, min(first + row, product->pixels.count - 1));

    const Sliding window = product->window;
    const int together = product->input.channelStride == 1 ? factors.channels : 1;
    for (int y = 0; y < window.height * window.dilationY; y += window.dilationY)
    {
        for (int x = 0; x < window.width * window.dilationX; x += window.dilationX)
        {
            for (int channel = 0; channel < factors.channels; channel += together)
            {
                const int offset = offsetAt(product->input, 0, y, x) + channel * product->input.channelStride;
                global const element* places[PART_ROWS];
                FOR_ROWS (row)
                {
                    const bool inside = isInside(product->input, origins[row].y + y, origins[row].x + x);
                    places[row] = inside ? factors.src + (origins[row].offset + offset) : zeros;
                }
                addTap(sums, places, 1, factors.weights + channel * BLOCK, together);
            }
            factors.weights += product->groupIn * BLOCK;
        }
    }
}

/// Whether the windows of a part, from `left` on, are in one line of the output and have no padding.
INLINE bool lieEvenly(const Product* product, Origin left)
{
    const Sliding window = product->window;
    const int lastX = left.x + (PART_ROWS - 1) * window.strideX;
    return lastX + window.padLeft < product->pixels.width.value * window.strideX &&
           isInside(product->input, left.y, left.x) &&
           isInside(product->input, left.y + (window.height - 1) * window.dilationY,
                    lastX + (window.width - 1) * window.dilationX);
}

/// The part from the row `first` on.
INLINE void addPart(Sums sums, Factors factors, const Product* product, global const void* front, int first,
                    int pointwisePitch, global const element* zeros)
{
    // Most parts lie evenly in the input, and need no check for padding.
    int start = first * pointwisePitch, pitch = pointwisePitch;
    bool even = !POOLED && !front && first + PART_ROWS <= product->pixels.count;
    if (even && !pointwisePitch)
    {
        const Origin left = originOf(product, front, first);
        start = left.offset;
        pitch = product->window.strideX * product->input.columnStride;
        even = lieEvenly(product, left);
    }
    if (even)
        addEvenWindows(sums, factors, product, start, pitch);
    else
        addWindows(sums, factors, product, front, first, zeros);
}

kernel void convolve(PRODUCT_ARGUMENTS)
{
    const Output out = OUTPUT_OF(numbers.output);
    const Product* product = &numbers.product;
    const int blockSize = product->window.height * product->window.width * product->groupIn * BLOCK;
    global const element* zeros = WEIGHTS + numbers.blocks * blockSize;
    const int rows = product->matrixRows ? product->matrixRows : product->outputRows;

    const Span parts = mySpan((rows - 1) / PART_ROWS + 1);
    const Span blocks = spanOf(get_global_id(1), get_global_size(1), numbers.blocks);
    const int tiles = (parts.end - parts.first - 1) / (TILE_ROWS / PART_ROWS) + 1;
    for (int tile = 0; tile < tiles; ++tile)
    {
        const Span ofTile = spanOf(tile, tiles, parts.end - parts.first);
        for (int index = blocks.first; index < blocks.end; ++index)
        {
            int filter = index;
            const int column = takeDigit(&filter, product->columnTiles) * BLOCK;
            const int group = product->matrixRows ? 0 : filter, inBefore = group * product->groupIn;
            const Block block = blockAt(product, &out, group, column);
            const Factors factors = {INPUT + inBefore * product->input.channelStride, WEIGHTS + index * blockSize,
                                     min(product->groupIn, product->input.channels - inBefore)};
            const int rowsBefore = filter * product->matrixRows;
            const int end = rowsBefore + min((parts.first + ofTile.end) * PART_ROWS, rows);
            const int start = rowsBefore + (parts.first + ofTile.first) * PART_ROWS;
            COMPUTE_ROWS(out, block, start, end - start,
                         addPart(sums, factors, product, front, start + part, numbers.pointwisePitch, zeros));
        }
    }
}
