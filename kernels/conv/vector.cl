// Convolution for CPU devices: vector code with no local memory and no barriers.
// A work-item takes a run of pixels for a block of output channels, so that the block's weights stay in the cache. It
// keeps the sums of PART_ROWS pixels in registers, and adds each input value times the block's weights to them.
//   TILE_ROWS                 the run
//   PART_ROWS, TILE_COLUMNS   the sums in registers
//   WIDE                      whether a register has 16 floats; PART_VECTORS is then 2, and else all the columns
//   PLANAR                    whether the input's channels may be apart, as in a network's NCHW input
// Weights are [group][block][tap][input channel][output channel], followed by `groupIn` zeros.
#include "include/product.cl"

#include "include/part.cl"

#define BLOCK TILE_COLUMNS

#if WIDE
typedef float16 Register;
#if HALF
#define loadRegister(from) vload_half16(0, from)
#else
#define loadRegister(from) (*(global const float16*)(from))
#endif
#else
typedef floatv Register;
#define loadRegister(from) loadVector(from)
#endif
#define REGISTERS (BLOCK / vec_step(Register))
typedef Register Sums[PART_ROWS][REGISTERS];

/// Adds the products of one tap. `steps` is how far each input moves from channel to channel.
INLINE void addTap(Sums sums, global const element** inputs, const int* steps, global const element* weights, int count)
{
    for (long channel = 0; channel < count; ++channel, weights += BLOCK)
    {
        Register weight[REGISTERS];
        UNROLLED_FOR (int vector = 0; vector < REGISTERS; ++vector)
            weight[vector] = loadRegister(weights + vector * vec_step(Register));
        UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
        {
            const float input = loadElement(inputs[row] + (PLANAR ? channel * steps[row] : channel));
            UNROLLED_FOR (int vector = 0; vector < REGISTERS; ++vector)
                sums[row][vector] += input * weight[vector];
        }
    }
}

/// For windows without padding that lie evenly: the first at `src`, and each further one `pitch` on.
INLINE void addEvenWindows(Sums sums, const Product* product, global const element* src, long pitch,
                           global const element* weights, int count)
{
    const Sliding window = product->window;
    for (int y = 0; y < window.height; ++y)
    {
        for (int x = 0; x < window.width; ++x, weights += product->groupIn * BLOCK)
        {
            global const element* inputs[PART_ROWS];
            int steps[PART_ROWS];
            UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
            {
                inputs[row] =
                    src + offsetAt(product->input, 0, y * window.dilationY, x * window.dilationX) + row * pitch;
                steps[row] = product->input.channelStride;
            }
            addTap(sums, inputs, steps, weights, count);
        }
    }
}

INLINE void addWindows(Sums sums, const Product* product, global const void* front, const int* rows,
                       global const element* src, global const element* weights, global const element* zeros, int count)
{
    Origin origins[PART_ROWS];
    UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
        origins[row] = originOf(product, front, min(rows[row], product->pixels.count - 1));

    const Sliding window = product->window;
    for (int y = 0; y < window.height * window.dilationY; y += window.dilationY)
    {
        for (int x = 0; x < window.width * window.dilationX; x += window.dilationX)
        {
            global const element* inputs[PART_ROWS];
            int steps[PART_ROWS];
            UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
            {
                const bool inside = isInside(product->input, origins[row].y + y, origins[row].x + x);
                inputs[row] = inside ? src + (origins[row].offset + offsetAt(product->input, 0, y, x)) : zeros;
                steps[row] = inside ? product->input.channelStride : 0;
            }
            addTap(sums, inputs, steps, weights, count);
            weights += product->groupIn * BLOCK;
        }
    }
}

INLINE void finish(Sums sums, const Output* out, const int* rows, const int* channels, int endRow)
{
#if WIDE
    // The epilogue of all the sums at once would take long to build. Indexing a copy keeps them in registers.
    Sums copy;
    UNROLLED_FOR (int i = 0; i < PART_ROWS * REGISTERS; ++i)
        copy[i / REGISTERS][i % REGISTERS] = sums[i / REGISTERS][i % REGISTERS];
    ROLLED_FOR (int column = 0; column < REGISTERS; ++column)
    {
        Part part;
        FOR_PART (row, vector)
            part[row][vector] = vector ? copy[row][column].hi : copy[row][column].lo;
        addBiasAndResidual(part, out, rows, channels + 2 * column, endRow);
        finishPart(part, out, rows, channels + 2 * column, endRow, 0);
    }
#else
    addBiasAndResidual(sums, out, rows, channels, endRow);
    finishPart(sums, out, rows, channels, endRow, 0);
#endif
}

/// If row r of the product is pixel r of the input and nothing else, `pointwisePitch` is the input's pitch; else 0.
kernel void convolve(SOURCE(element), TENSOR(const element, weights), global const void* front, Product product,
                     int pointwisePitch, EPILOGUE_ARGUMENTS)
{
    const Output out = OUTPUT;
    global const element* weights = (global element*)BUFFER_OF(weights) + weightsOffset;
    const TilePlace tile = myTile(&product, TILE_ROWS, BLOCK);
    const int depth = product.window.height * product.window.width * product.groupIn;
    const int count = min(product.groupIn, product.input.channels - tile.group * product.groupIn);
    global const element* zeros = weights + get_num_groups(2) * product.packedOut * depth;
    global const element* src = START(src) + tile.group * product.groupIn * product.input.channelStride;
    weights += (tile.filter * product.packedOut + tile.column) * depth;

    int channels[BLOCK / VEC];
    UNROLLED_FOR (int vector = 0; vector < BLOCK / VEC; ++vector)
        channels[vector] = channelOf(&product, &out, tile.group, tile.column + vector * VEC);

    for (int first = tile.row; first < min(tile.row + TILE_ROWS, tile.endRow); first += PART_ROWS)
    {
        int rows[PART_ROWS];
        UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
            rows[row] = first + row;

        Sums sums = {0};
        // Most runs lie evenly in the input, and need no check for padding.
        int start = first * pointwisePitch, pitch = pointwisePitch;
        bool even = !POOLED && !front && first + PART_ROWS <= product.pixels.count;
        if (even && !pointwisePitch)
        {
            const Sliding window = product.window;
            const Origin left = originOf(&product, front, first);
            const Origin right = originOf(&product, front, first + PART_ROWS - 1);
            start = left.offset;
            pitch = window.strideX * product.input.columnStride;
            even = right.x - left.x == (PART_ROWS - 1) * window.strideX && isInside(product.input, left.y, left.x) &&
                   isInside(product.input, left.y + (window.height - 1) * window.dilationY,
                            right.x + (window.width - 1) * window.dilationX);
        }
        if (even)
            addEvenWindows(sums, &product, src + start, pitch, weights, count);
        else
            addWindows(sums, &product, front, rows, src, weights, zeros, count);

        finish(sums, &out, rows, channels, tile.endRow);
    }
}
