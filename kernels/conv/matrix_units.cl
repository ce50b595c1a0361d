// Convolution as an implicit matrix product on Intel's and AMD's matrix units: half in, float sums.
// The weights are the unit's left operand, so that a lane ends up with a vector of channels of its own pixels. It loads
// those pixels itself, and its share of the weights as the host has packed it, so nothing goes through local memory.
// The subgroups of a work-group have the same output channels.
//   PART_ROWS, PART_VECTORS  the instructions of a subgroup, across pixels and across channels
// Weights are [group][tile of output channels][step][PART_VECTORS][one instruction's].
#define ITEMS 64

#include "include/matrix_units.cl"
#include "include/product.cl"

/// Zeros for the padding, of the map and of the channels.
INLINE uint4 loadChunk(const Product* product, global const half* src, Origin origin, Chunk chunk)
{
    const bool there = exists(product, origin, chunk);
    const uint4 values = *(global const uint4*)(src + (there ? origin.offset + chunk.offset : 0));
    return there ? values & firstHalves(chunk.channels) : (uint4)0;
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) ON_SUBGROUPS void
convolve(SOURCE(half), TENSOR(const half, weights), global const void* front, Product product, EPILOGUE_ARGUMENTS)
{
    PREPARE_UNIT;
    const Output out = OUTPUT;
    const TilePlace tile = myTile(&product, TILE_ROWS, TILE_COLUMNS);
    const int lane = get_local_id(0) % LANES, subgroup = get_local_id(0) / LANES;
    const int firstRow = tile.row + (subgroup * UNIT_PIXELS + lane % UNIT_PIXELS) * PART_ROWS;
    global const half* weights = (global half*)BUFFER_OF(weights) + weightsOffset +
                                 (tile.filter * product.packedOut + tile.column) * product.steps * 16;

    Origin origins[PART_ROWS];
    UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
        origins[row] = originOf(&product, front, min(firstRow + row, product.pixels.count - 1));

    Part sums = {0};
    for (int step = tile.firstStep; step < tile.endStep; ++step)
    {
        Inputs inputs[PART_ROWS];
        const Chunk chunk = chunkAt(&product, tile.group, 2 * step + firstChunkOf(lane));
        UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
#if LANE_CHUNKS == 1
            inputs[row] = loadChunk(&product, START(src), origins[row], chunk);
#else
            inputs[row] =
                (uint8)(loadChunk(&product, START(src), origins[row], chunk),
                        loadChunk(&product, START(src), origins[row], chunkAt(&product, tile.group, 2 * step + 1)));
#endif
        multiplyStep(sums, inputs, weights + step * 16 * TILE_COLUMNS, lane);
    }

    int rows[PART_ROWS], channels[PART_VECTORS];
    UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
        rows[row] = firstRow + row;
    UNROLLED_FOR (int vector = 0; vector < PART_VECTORS; ++vector)
        channels[vector] =
            channelOf(&product, &out, tile.group, tile.column + vector * UNIT_CHANNELS + lane / UNIT_PIXELS * 8);
    addBiasAndResidual(sums, &out, rows, channels, tile.endRow);
    finishPart(sums, &out, rows, channels, tile.endRow, tile.split);
}
