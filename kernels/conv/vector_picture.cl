// The first convolution of a network on a CPU device, whose input has a few channels in any layout. Their windows are
// too shallow for vector.cl, which would spend its time on finding them.
// An item is a strip of one line of the output. It copies what its windows cover, padding and all, into a patch in
// which the place of every value is known at build time.
//   CHANNELS                         of the input
//   WINDOW_HEIGHT, WINDOW_WIDTH      without dilation across
//   STRIDE                           across
//   TILE_ROWS                        a strip, as rows of the product: when POOLED, each four are a 2x2 block
//   PART_ROWS, TILE_COLUMNS          the sums in registers: see register_tile.cl
#include "include/register_tile.cl"

/// Of the convolution's result, in a strip.
#define LINES (POOLED ? 2 : 1)
#define PATCH_WIDTH (((TILE_ROWS / LINES - 1) * STRIDE + WINDOW_WIDTH + VEC - 1) / VEC * VEC)
typedef float Patch[WINDOW_HEIGHT * CHANNELS][LINES][PATCH_WIDTH];

#if HALF
#define loadUnaligned(from) loadHalves(from)
#else
#define loadUnaligned(from) (*(global const StoredFloats*)(from))
#endif

/// `count` values of the row `y` of one channel's `plane`, from the column `left` on.
INLINE void copyRow(float* to, global const element* plane, Planes input, int y, int left, int count)
{
    const int first = max(-left, 0), end = (uint)y < (uint)input.height ? min(count, input.width - left) : 0;
    ROLLED_FOR (int x = 0; x < min(first, count); x += VEC)
        *(floatv*)(to + x) = 0.f;
    ROLLED_FOR (int x = max(end, 0) / VEC * VEC; x < count; x += VEC)
        *(floatv*)(to + x) = 0.f;
    global const element* from = plane + offsetAt(input, 0, y, left);
    if (input.columnStride != 1 || end - first < VEC)
        ROLLED_FOR (long x = first; x < end; ++x)
            to[x] = loadElement(from + x * input.columnStride);
    else
        ROLLED_FOR (int done = first; done < end; done += VEC)
        {
            const int x = min(done, end - VEC); // the last vector may overlap the one before it
            *(StoredFloats*)(to + x) = loadUnaligned(from + x);
        }
}

INLINE void addPart(Sums sums, Patch patch, int firstRow, global const element* weights)
{
    ROLLED_FOR (int y = 0; y < WINDOW_HEIGHT; ++y)
    {
        ROLLED_FOR (int channel = 0; channel < CHANNELS; ++channel)
        {
            // Neighbouring windows share their loads, if there are registers left to hold them.
#if REGISTERS == 1
            UNROLLED_FOR (int x = 0; x < WINDOW_WIDTH; ++x)
#else
            ROLLED_FOR (long x = 0; x < WINDOW_WIDTH; ++x)
#endif
            {
                float inputs[PART_ROWS];
                FOR_ROWS (row)
                {
                    const int line = POOLED ? row / 2 % 2 : 0, column = POOLED ? row / 4 * 2 + row % 2 : row;
                    inputs[row] =
                        (patch[y * CHANNELS + channel][line] + firstRow / LINES * STRIDE + x)[column * STRIDE];
                }
                addProducts(sums, inputs,
                            weights + (y * WINDOW_WIDTH * CHANNELS + channel) * BLOCK + x * CHANNELS * BLOCK);
            }
        }
    }
}

kernel void convolve(PRODUCT_ARGUMENTS)
{
    const Output out = OUTPUT_OF(numbers.output);
    const Product* product = &numbers.product;
    const Sliding window = product->window;
    const int lineRows = product->pixels.width.value * POOL_ROWS;
    FOR_EACH_ITEM (index, product->outputRows / lineRows)
    {
        int picture = index;
        const int outputY = takeDigit(&picture, product->pixels.height) * LINES;
        for (int strip = 0; strip < lineRows; strip += TILE_ROWS)
        {
            const int rows = min(TILE_ROWS, lineRows - strip);
            // The last part is computed whole.
            const int columns = (rows + PART_ROWS - 1) / PART_ROWS * PART_ROWS / LINES;
            Patch patch ALIGNED;
            ROLLED_FOR (int at = 0; at < WINDOW_HEIGHT * CHANNELS * LINES; ++at)
            {
                const int line = at % LINES, channel = at / LINES % CHANNELS, y = at / LINES / CHANNELS;
                copyRow(patch[at / LINES][line],
                        INPUT + (picture * product->input.batchStride + channel * product->input.channelStride),
                        product->input, (outputY + line) * window.strideY - window.padTop + y * window.dilationY,
                        strip / LINES * STRIDE - window.padLeft, (columns - 1) * STRIDE + WINDOW_WIDTH);
            }
            for (int column = 0; column < product->groupOut; column += BLOCK)
            {
                const Block block = blockAt(product, &out, 0, column);
                COMPUTE_ROWS(out, block, index * lineRows + strip, rows,
                             addPart(sums, patch, part, WEIGHTS + column * WINDOW_HEIGHT * WINDOW_WIDTH * CHANNELS));
            }
        }
    }
}
