// A work-item's part of a tile, from its sums to the output: PART_ROWS pixels by PART_VECTORS vectors of channels.
// `rows` gives the product's row for each pixel and `channels` the first channel of each vector, or -1 for none.
// Each pass goes over the whole part, so that its loads are in flight together and its choice is made once.
#include "include/epilogue.cl"

typedef floatv Part[PART_ROWS][PART_VECTORS];

#define FOR_PART(row, vector)                                                                                          \
    UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)                                                                 \
        UNROLLED_FOR (int vector = 0; vector < PART_VECTORS; ++vector)

/// Adds the sums of all the SLICES of a work-group to those of the first, and returns whether this is the first.
/// `scratch` is local memory that is no longer needed, with room for the other slices' sums.
INLINE bool gatherSlices(Part sums, local float4* scratch)
{
#if SLICES > 1
#define QUARTERS (PART_ROWS * PART_VECTORS * VEC / 4)
    const int slice = get_local_id(1);
    float4* quarters = (float4*)sums;
    scratch += get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (slice > 0)
        UNROLLED_FOR (int i = 0; i < QUARTERS; ++i)
            scratch[((slice - 1) * QUARTERS + i) * ITEMS] = quarters[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (slice > 0)
        return false;
    for (int other = 0; other < SLICES - 1; ++other)
        UNROLLED_FOR (int i = 0; i < QUARTERS; ++i)
            quarters[i] += scratch[(other * QUARTERS + i) * ITEMS];
#endif
    return true;
}

INLINE void addResidual(Part sums, const Output* out, const int* rows, const int* channels, int rowCount)
{
    FOR_PART (row, vector)
        sums[row][vector] += loadResidual(out, min(rows[row], rowCount - 1), max(channels[vector], 0));
}

/// All that is added before the activation. It may come before the products as well as after them.
INLINE void addBiasAndResidual(Part sums, const Output* out, const int* rows, const int* channels, int rowCount)
{
    FOR_PART (row, vector)
        sums[row][vector] += loadBias(out, max(channels[vector], 0));
    if (!POOLED && out->is.residual == RESIDUAL_BEFORE)
        addResidual(sums, out, rows, channels, rowCount);
}

INLINE void activatePart(Part sums, const Output* out, const int* channels)
{
    if (ACTIVATION != UNARY_Identity)
    {
        FOR_PART (row, vector)
            sums[row][vector] = unary(ACTIVATION, sums[row][vector], out->is.alpha, out->is.beta);
    }
    else if (out->is.activation == UNARY_Relu)
    {
        FOR_PART (row, vector)
            sums[row][vector] = unary(UNARY_Relu, sums[row][vector], 0, 0);
    }
    else if (out->is.activation == UNARY_Clip)
    {
        FOR_PART (row, vector)
            sums[row][vector] = clip(sums[row][vector], out->is.alpha, out->is.beta);
    }
    else if (out->is.activation == UNARY_LeakyRelu)
    {
        UNROLLED_FOR (int vector = 0; vector < PART_VECTORS; ++vector)
        {
            const int slopes = out->is.slopesOffset;
            const floatv slope = slopes ? loadBias(out, slopes + max(channels[vector], 0)) : out->is.alpha;
            UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
                sums[row][vector] = binary(BINARY_PRelu, sums[row][vector], slope);
        }
    }
}

/// The rest, after addBiasAndResidual. When POOLED, each four rows of the part are one 2x2 block.
INLINE void finishPart(Part sums, const Output* out, const int* rows, const int* channels, int rowCount, int split)
{
    if (out->is.raw)
    {
        FOR_PART (row, vector)
            if ((rows[row] < rowCount) & (channels[vector] >= 0))
                *(global floatv*)(out->sums + ((split * rowCount + rows[row]) * out->is.pitch + channels[vector])) =
                    sums[row][vector];
        return;
    }

    activatePart(sums, out, channels);
    if (!POOLED && out->is.residual == RESIDUAL_AFTER)
        addResidual(sums, out, rows, channels, rowCount);

    FOR_PART (row, vector)
    {
        floatv value = sums[row][vector];
#if POOLED
        if (row % 4 != 0)
            continue;
        UNROLLED_FOR (int other = row + 1; other < row + 4; ++other)
            value = MAX_OR_NAN(value, sums[other][vector]);
#endif
        if ((rows[row] < rowCount) & (channels[vector] >= 0))
            storeVector(value, out->dst + ((POOLED ? rows[row] >> 2 : rows[row]) * out->is.pitch + channels[vector]));
    }
}
