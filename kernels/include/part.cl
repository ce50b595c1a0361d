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
#define QUARTER(slice, i) scratch[((slice)*QUARTERS + (row * PART_VECTORS + vector) * (VEC / 4) + (i)) * ITEMS]
    const int slice = get_local_id(1);
    scratch += get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (slice > 0)
        FOR_PART (row, vector)
        {
            QUARTER(slice - 1, 0) = sums[row][vector].s0123;
#if VEC == 8
            QUARTER(slice - 1, 1) = sums[row][vector].hi;
#endif
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (slice > 0)
        return false;
    for (int other = 0; other < SLICES - 1; ++other)
        FOR_PART (row, vector)
#if VEC == 8
            sums[row][vector] += (float8)(QUARTER(other, 0), QUARTER(other, 1));
#else
            sums[row][vector] += QUARTER(other, 0);
#endif
#endif
    return true;
}

// Rows and channels beyond the last read from a safe place, and are not stored.
#define ROW min(rows[row], rowCount - 1)
#define CHANNEL max(channels[vector], 0)

#define FOR_EACH_VALUE FOR_PART (row, vector)
#define VALUE sums[row][vector]
#define OPERAND(k, access) loadOperand(out, k, access, ROW, CHANNEL)

/// All that is added before the stages. It may come before the products as well as after them.
INLINE void addBiasAndResidual(Part sums, const Output* out, const int* rows, const int* channels, int rowCount)
{
    if (out->biases)
        FOR_PART (row, vector)
            VALUE += *(global const floatv*)(out->biases + CHANNEL);
    if (!POOLED && out->is->addsFirst)
        FOR_PART (row, vector)
            VALUE += loadVector(elementsAt(out, out->operands[0], ROW, CHANNEL));
}

INLINE void runStages(Part sums, const Output* out, const int* rows, const int* channels, int rowCount)
{
    const Stages* stages = &out->is->stages;
#if !INTERPRETED
    switch (stages->compiledCase)
    {
        STAGE_CASES
    }
#else
    // Indexing a copy keeps the sums themselves in registers.
    Part copy;
    FOR_PART (row, vector)
        copy[row][vector] = VALUE;
    const int* accesses = out->is->accesses;
    ROLLED_FOR (int index = 0; index < PART_ROWS * PART_VECTORS; ++index)
    {
        const int row = index / PART_VECTORS, vector = index % PART_VECTORS;
        copy[row][vector] = evaluate(stages, copy[row][vector], OPERAND(0, accesses[0]), OPERAND(1, accesses[1]),
                                     OPERAND(2, accesses[2]));
    }
    FOR_PART (row, vector)
        VALUE = copy[row][vector];
#endif
}

/// The rest, after addBiasAndResidual. When POOLED, each four rows of the part are one 2x2 block; but floats are stored
/// without pooling, as they are then the bare sums of one split of the depth.
INLINE void finishPart(Part sums, const Output* out, const int* rows, const int* channels, int rowCount, int split)
{
    runStages(sums, out, rows, channels, rowCount);
    if (out->is->storesFloats || (!HALF && !POOLED))
    {
        FOR_PART (row, vector)
            if ((rows[row] < rowCount) & (channels[vector] >= 0))
                *(global floatv*)floatsAt(out, out->dst, split * rowCount + rows[row], channels[vector]) = VALUE;
        return;
    }

    FOR_PART (row, vector)
    {
        floatv value = VALUE;
#if POOLED
        if (row % 4 != 0)
            continue;
        UNROLLED_FOR (int other = row + 1; other < row + 4; ++other)
            value = MAX_OR_NAN(value, sums[other][vector]);
#endif
        if ((rows[row] < rowCount) & (channels[vector] >= 0))
            storeVector(value, elementsAt(out, out->dst, POOLED ? rows[row] >> 2 : rows[row], channels[vector]));
    }
}
