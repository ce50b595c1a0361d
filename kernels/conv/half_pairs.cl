// Convolution as an implicit matrix product, in pairs of halves.
// It is tiled as gemm.cl is, but operands stay half, in chunks of eight along the depth, and a step is one run of
// include/pairs.cl. The host has scaled each output channel's weights for that.
//   TILE_ROWS, TILE_COLUMNS  a tile
//   MY_ROWS                  a work-item computes so many rows of 8 columns
//   SLICES
//   WINOGRAD                 whether a row of the product is two output pixels, one above the other: see below
// Weights are [group][chunk of the depth][output channel][8], and each group's end with its channels' exponents.
#include "include/depthwise_first.cl"
#include "include/pairs.cl"

#define ITEMS_ACROSS (TILE_COLUMNS / 8)
#define ITEMS (TILE_ROWS / MY_ROWS * ITEMS_ACROSS)
#define INPUT_LOADS (TILE_ROWS * RUN_CHUNKS / ITEMS)
#define WEIGHT_CHUNKS (TILE_COLUMNS * RUN_CHUNKS)
#define WEIGHT_LOADS ((WEIGHT_CHUNKS + ITEMS - 1) / ITEMS)

#define PART_ROWS (MY_ROWS << WINOGRAD)
#define PART_VECTORS 1
#include "include/part.cl"

/// A gap after every eight rows or columns keeps the work-items' parts in different banks of local memory.
#define SPACED(index) ((index) + (index) / 8)

/// One step in local memory.
typedef struct
{
    Halves inputs[RUN_CHUNKS][SPACED(TILE_ROWS) + 2];
    Halves weights[RUN_CHUNKS][SPACED(TILE_COLUMNS)];
} Slab;

/// A work-item's share of a step on its way there.
typedef struct
{
    Halves inputs[INPUT_LOADS], weights[WEIGHT_LOADS];
    int channels;
    Halves others[INPUT_LOADS]; ///< for Winograd: what is added to the inputs, or taken from them
    bool adds;
} Share;

typedef float Sums[MY_ROWS][8];

#define FOR_SUMS(row, column)                                                                                          \
    UNROLLED_FOR (int row = 0; row < MY_ROWS; ++row)                                                                   \
        UNROLLED_FOR (int column = 0; column < 8; ++column)

// Winograd's F(2, 3), down the map, takes two thirds of the multiplications. Unlike larger forms, it costs so little
// precision that it suits half. The depth is four terms, each of whole steps, for the rows d of the input and g of the
// filter:
//   m0 = (d1 + d2) / 2 * (g0 + g1 + g2)    m2 = (d0 - d2) / 2 * 2 g0    the upper pixel is m0 + m1 + m2
//   m1 = (d2 - d1) / 2 * (g0 - g1 + g2)    m3 = (d3 - d1) / 2 * 2 g2    the lower pixel is m0 - m1 + m3

INLINE Chunk inRow(const Product* product, Chunk chunk, int y)
{
    chunk.offset += (y - chunk.y) * product->input.rowStride;
    chunk.y = y;
    return chunk;
}

INLINE Halves halfSumOrDifference(Halves a, Halves b, bool adds)
{
    const Pair oneHalf = pairOf(0x38003800), signedHalf = pairOf(adds ? 0x38003800 : 0xb800b800);
#define COMBINED(i) bitsOf(pairOf(a.i) * oneHalf + ROUNDED(pairOf(b.i) * signedHalf))
    return (Halves)(COMBINED(x), COMBINED(y), COMBINED(z), COMBINED(w));
}

/// Leaves in `sums` what the term is added to. After the last, `aside` is the upper pixel and `sums` the lower.
INLINE void startTerm(int term, Sums sums, Sums aside)
{
    FOR_SUMS (row, column)
    {
        const float last = sums[row][column], earlier = aside[row][column];
        sums[row][column] = term == 2 ? earlier + last : earlier;
        aside[row][column] = term == 2 ? earlier - last : last;
    }
}

INLINE int inputRow(int item, int load)
{
    return item / RUN_CHUNKS + load * (ITEMS / RUN_CHUNKS);
}

INLINE Halves loadChunk(const Product* product, global const half* src, Origin origin, Chunk chunk)
{
    return exists(product, origin, chunk) ? *(global const Halves*)(src + (origin.offset + chunk.offset)) : (Halves)0;
}

INLINE void fetch(Share* share, const Product* product, const TilePlace* tile, int step, const Origin* origins,
                  global const half* src, global const void* front, global const Halves* weights)
{
    const int item = get_local_id(0);
    Chunk chunk = chunkAt(product, tile->group, step * RUN_CHUNKS + item % RUN_CHUNKS);
    share->channels = chunk.channels = step < tile->endStep ? chunk.channels : 0;
    const int term = chunk.y;
    share->adds = term == 0;
    UNROLLED_FOR (int load = 0; load < INPUT_LOADS; ++load)
    {
        if (WINOGRAD)
        {
            const int first = term < 2 ? term + 1 : term == 2 ? 0 : 3;
            share->inputs[load] = loadChunk(product, src, origins[load], inRow(product, chunk, first));
            share->others[load] = loadChunk(product, src, origins[load], inRow(product, chunk, 2 - (term & 1)));
        }
        else if (DEPTHWISE)
            share->inputs[load] = toHalves(depthwiseAt(product, src, front, origins[load], chunk));
        else
            share->inputs[load] = loadChunk(product, src, origins[load], chunk);
    }

    // Columns past the last are dropped, and a slice skips a step past the last, so any weights will do for those.
    UNROLLED_FOR (int load = 0; load < WEIGHT_LOADS; ++load)
    {
        const int index = (item + load * ITEMS) % WEIGHT_CHUNKS;
        const int column = min(tile->column + index % TILE_COLUMNS, product->packedOut - 1);
        share->weights[load] =
            weights[(min(step, product->steps - 1) * RUN_CHUNKS + index / TILE_COLUMNS) * product->packedOut + column];
    }
}

INLINE void deposit(const Share* share, local Slab* step)
{
    const int item = get_local_id(0);
    UNROLLED_FOR (int load = 0; load < INPUT_LOADS; ++load)
        step->inputs[item % RUN_CHUNKS][SPACED(inputRow(item, load))] =
            WINOGRAD ? halfSumOrDifference(share->inputs[load], share->others[load], share->adds)
                     : share->inputs[load] & firstHalves(share->channels);
    UNROLLED_FOR (int load = 0; load < WEIGHT_LOADS; ++load)
    {
        const int index = item + load * ITEMS;
        if (WEIGHT_CHUNKS % ITEMS == 0 || index < WEIGHT_CHUNKS)
            step->weights[index / TILE_COLUMNS][SPACED(index % TILE_COLUMNS)] = share->weights[load];
    }
}

INLINE void multiply(Sums sums, local const Slab* step, int down, int across)
{
    Pair pairs[MY_ROWS][8] = {0};
    UNROLLED_BY (, 1, int chunk = 0; chunk < RUN_CHUNKS; ++chunk)
    {
        Halves inputs[MY_ROWS];
        UNROLLED_FOR (int row = 0; row < MY_ROWS; ++row)
            inputs[row] = step->inputs[chunk][SPACED(down * MY_ROWS) + row];
        UNROLLED_FOR (int column = 0; column < 8; ++column)
        {
            const Halves weights = step->weights[chunk][SPACED(across * 8) + column];
            UNROLLED_FOR (int row = 0; row < MY_ROWS; ++row)
                pairs[row][column] = addProducts(pairs[row][column], inputs[row], weights);
        }
    }
    FOR_SUMS (row, column)
        sums[row][column] += sumOf(pairs[row][column]);
}

/// The row of the output for the upper (0) or the lower (1) pixel of a row of the product; `output.count` for none.
INLINE int outputRow(const Product* product, Pixels output, int row, int side)
{
    if (POOLED)
        return row * 2 + side;
    const Pixel pixel = pixelAt(product->pixels, row);
    const int y = pixel.y * 2 + side;
    return y < output.height.value ? (pixel.n * output.height.value + y) * output.width.value + pixel.x : output.count;
}

/// `output` is for Winograd: the pixels of the result, of which `count` has those before a pooling.
kernel WITH_MOST_REGISTERS __attribute__((reqd_work_group_size(ITEMS, SLICES, 1))) void
convolve(SOURCE(half), TENSOR(const half, weights), global const void* front, Product product, Pixels output,
         EPILOGUE_ARGUMENTS)
{
    local Slab steps[SLICES][2];
    const Output out = OUTPUT;
    const TilePlace tile = myTile(&product, TILE_ROWS, TILE_COLUMNS);
    const int item = get_local_id(0), slice = SLICES > 1 ? get_local_id(1) : 0;
    // Neighbours share a row or a column, which local memory serves as one read.
    const int down = item / (2 * ITEMS_ACROSS) * 2 + item % 2, across = item / 2 % ITEMS_ACROSS;
    const int chunksAGroup = product.steps * RUN_CHUNKS * product.packedOut;
    global const Halves* weights = (global const Halves*)((global half*)BUFFER_OF(weights) + weightsOffset) +
                                   tile.filter * (chunksAGroup + product.packedOut / 8);
    const Halves exponents = weights[chunksAGroup + min(tile.column + across * 8, product.packedOut - 8) / 8];

    Origin origins[INPUT_LOADS];
    UNROLLED_FOR (int load = 0; load < INPUT_LOADS; ++load)
        origins[load] = originOf(&product, front, min(tile.row + inputRow(item, load), product.pixels.count - 1));

    Sums scaled = {0}, aside = {0};
    Share share;
    fetch(&share, &product, &tile, tile.firstStep + slice, origins, START(src), front, weights);
    for (int step = tile.firstStep + slice, side = 0, term = 0; step < tile.endStep + slice; step += SLICES, side ^= 1)
    {
        deposit(&share, &steps[slice][side]);
        fetch(&share, &product, &tile, step + SLICES, origins, START(src), front, weights);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (SLICES > 1 && step >= tile.endStep)
            continue;
        if (WINOGRAD && 4 * step >= (term + 1) * product.steps)
            startTerm(++term, scaled, aside);
        multiply(scaled, &steps[slice][side], down, across);
    }

    Part sums;
    int rows[PART_ROWS];
    const floatv powers = POWER_OF_TWO(float8, convert_int8(fromHalves(exponents)));
    UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
    {
        const int mine = row >> WINOGRAD, inProduct = tile.row + down * MY_ROWS + mine;
        sums[row][0] = vload8(0, WINOGRAD && row % 2 == 0 ? aside[mine] : scaled[mine]) * powers;
        rows[row] = WINOGRAD ? outputRow(&product, output, inProduct, row % 2) : inProduct;
    }
    if (!gatherSlices(sums, (local float4*)steps))
        return;
    const int endRow = WINOGRAD ? output.count : tile.endRow;
    const int channel = channelOf(&product, &out, tile.group, tile.column + across * 8);
    addBiasAndResidual(sums, &out, rows, &channel, endRow);
    finishPart(sums, &out, rows, &channel, endRow, tile.split);
}
