// The end of every layer of a chain: the sum over the slices, the epilogue, and the store.
#include "chain/job.cl"

typedef float4 WarpSums[SLOTS][2][32];

#define FOR_MY_SLOTS(slot)                                                                                             \
    FOR_SLOTS (slot)                                                                                                   \
        if (results->targets[slot])

/// A vector of an operand as it was loaded. Converting it at once would wait for it.
typedef struct
{
    uint4 low, high;
} Bits;

INLINE void loadOperands(Bits* bits, const Results* results, const Job* job, int k)
{
    const int access = job->layer->epilogue.accesses[k];
    const Rows rows = job->layer->epilogue.operands[k];
    const Buffer start = job->pointers[ADDRESS_OPERANDS + k];
    if (access == ACCESS_HALF)
    {
        FOR_MY_SLOTS (slot)
            bits[slot].low = *(global uint4*)((global half*)start +
                                              placeIn(job, rows, results->rows[slot], results->channels[slot]));
    }
    else if (access == ACCESS_ROW)
    {
        FOR_MY_SLOTS (slot)
            bits[slot].low.x = ((global uint*)start)[placeIn(job, rows, results->rows[slot], 0)];
    }
    else if (access != ACCESS_NONE)
        FOR_MY_SLOTS (slot)
            bits[slot] = *(global Bits*)((global float*)start +
                                         placeIn(job, rows, results->rows[slot], results->channels[slot]));
}

INLINE floatv valueOf(Bits bits, int access)
{
    if (access == ACCESS_HALF)
        return fromHalves(bits.low);
    return access == ACCESS_ROW ? (floatv)as_float(bits.low.x) : as_float8((uint8)(bits.low, bits.high));
}

INLINE void addSlices(Results* results, const Job* job, local WarpSums* shared)
{
    if (job->slices > 1)
        FOR_SLOTS (slot)
            if (slot < results->count)
            {
                shared[WARP][slot][0][LANE] = results->values[slot].lo;
                shared[WARP][slot][1][LANE] = results->values[slot].hi;
            }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (job->slices > 1)
        FOR_MY_SLOTS (slot)
            UNROLLED_FOR (int other = 1; other < CHAIN_WARPS; ++other)
            {
                if ((other & (other - 1)) == 0 && other == job->slices)
                    break;
                results->values[slot] +=
                    (float8)(shared[WARP ^ other][slot][0][LANE], shared[WARP ^ other][slot][1][LANE]);
            }
}

#define FOR_EACH_VALUE FOR_MY_SLOTS (slot)
#define VALUE results->values[slot]
#define OPERAND(k, access) valueOf(operands[k][slot], access)

/// The slices of a part share out its slots. All warps call it.
INLINE void finish(Results* results, const Job* job, local WarpSums* shared)
{
    local const Epilogue* epilogue = &job->layer->epilogue;
    Bits operands[MAX_OPERANDS][SLOTS] = {0};
    UNROLLED_FOR (int k = 0; k < MAX_OPERANDS; ++k)
    {
        if (epilogue->accesses[k] == ACCESS_NONE)
            break;
        loadOperands(operands[k], results, job, k);
    }
    addSlices(results, job, shared);

    if (epilogue->addsFirst)
        FOR_MY_SLOTS (slot)
            VALUE += OPERAND(0, ACCESS_HALF);
#if !INTERPRETED
    local const Stages* stages = &epilogue->stages;
    switch (stages->compiledCase)
    {
        STAGE_CASES
    }
#else
    const Stages stages = epilogue->stages;
    FOR_MY_SLOTS (slot)
        VALUE = evaluate(&stages, VALUE, OPERAND(0, epilogue->accesses[0]), OPERAND(1, epilogue->accesses[1]),
                         OPERAND(2, epilogue->accesses[2]));
#endif

    if (epilogue->storesFloats)
    {
        FOR_MY_SLOTS (slot)
            *(global floatv*)results->targets[slot] = VALUE;
    }
    else
        FOR_MY_SLOTS (slot)
            storeHalves(VALUE, (global half*)results->targets[slot]);
}
