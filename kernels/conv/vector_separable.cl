// A depthwise convolution and the pointwise one after it, on a CPU device. A work-item has a share of the rows. For
// each tile of them, it computes the depthwise layer into its own memory, which stays in the cache, and multiplies
// that.
//   WINDOW, STRIDE           of the depthwise layer: see depthwise_runs.cl. Its weights are `front`.
//   MOST_CHANNELS            between the two layers
//   TILE_ROWS                a tile, a multiple of PART_ROWS
//   PART_ROWS, TILE_COLUMNS  the sums in registers: see register_tile.cl
#include "include/depthwise_runs.cl"
#include "include/register_tile.cl"

// A pitch that is no power of two spreads the rows over the sets of the cache. The last run may go past the tile.
typedef float Between[TILE_ROWS + RUN - 1][MOST_CHANNELS + 16];

INLINE void computeDepthwise(Between between, const Product* product, global const element* src,
                             global const float* weights, int firstRow, int rows)
{
    const int paddedChannels = (product->input.channels + 7) & ~7;
    FOR_EACH_REGISTER (channel, paddedChannels)
    {
        Filter filter;
        loadFilter(filter, weights + channel, paddedChannels);
        Pixel pixel = pixelAt(product->pixels, firstRow);
        ROLLED_FOR (int row = 0; row < rows;)
        {
            floatv sums[RUN];
            sumRun(sums, src + channel, product->input, product->window, pixel, filter);
            UNROLLED_FOR (int at = 0; at < RUN; ++at)
                *(floatv*)&between[row + at][channel] = clip(sums[at] < 0.f ? product->firstSlope * sums[at] : sums[at],
                                                             product->firstLow, product->firstHigh);
            // What a run has beyond the end of its line is overwritten by the next.
            row += min(RUN, product->pixels.width.value - pixel.x);
            pixel.x += RUN;
            if (pixel.x >= product->pixels.width.value)
                pixel = pixelAt(product->pixels, firstRow + row);
        }
        // The last part is computed whole, and what the memory held before might be slow to multiply.
        for (int row = rows; row % PART_ROWS != 0; ++row)
            *(floatv*)&between[row][channel] = 0.f;
    }
}

INLINE void addPart(Sums sums, Between rows, global const element* weights, int channels)
{
    ROLLED_FOR (long channel = 0; channel < channels; ++channel)
    {
        float inputs[PART_ROWS];
        FOR_ROWS (row)
            inputs[row] = rows[row][channel];
        addProducts(sums, inputs, weights + channel * BLOCK);
    }
}

kernel void convolve(PRODUCT_ARGUMENTS)
{
    const Output out = OUTPUT_OF(numbers.output);
    const Product* product = &numbers.product;
    const Span parts = mySpan((product->outputRows - 1) / PART_ROWS + 1);
    const int end = min(parts.end * PART_ROWS, product->outputRows);
    for (int tile = parts.first * PART_ROWS; tile < end; tile += TILE_ROWS)
    {
        const int rows = min(TILE_ROWS, end - tile);
        Between between ALIGNED;
        computeDepthwise(between, product, INPUT, front, tile, rows);
        for (int column = 0; column < product->groupOut; column += BLOCK)
        {
            const Block block = blockAt(product, &out, 0, column);
            global const element* weights = WEIGHTS + column * product->groupIn;
            COMPUTE_ROWS(out, block, tile, rows, addPart(sums, between + part, weights, product->groupIn));
        }
    }
}
