// Normalisation over the channels, in a chain. 2 ^ laneShift lanes share a row, and hold all of it in their slots.
#include "chain/job.cl"

typedef struct
{
    global const half* start;
    int channels, lanes;
} Line;

INLINE int channelIn(Line line, int lane, int slot)
{
    return (slot * line.lanes + lane) * VEC;
}

INLINE void loadSlots(floatv* values, Line line, int lane)
{
    FOR_SLOTS (slot)
        values[slot] =
            loadHalves(line.start + (channelIn(line, lane, slot) < line.channels ? channelIn(line, lane, slot) : 0));
}

INLINE float sumOfSlots(const floatv* values, Line line, int lane, float centre, bool squared)
{
    floatv sum = 0.f;
    FOR_SLOTS (slot)
    {
        const floatv real = LANE_NUMBERS < line.channels - channelIn(line, lane, slot) ? values[slot] - centre : 0.f;
        sum += squared ? real * real : real;
    }
    return dot(sum.lo + sum.hi, (float4)1.f);
}

INLINE float meanOfLine(const floatv* values, Line line, float centre, bool squared)
{
#if EMULATED
    float sum = 0;
    ROLLED_FOR (int lane = 0; lane < line.lanes; ++lane)
    {
        floatv theirs[SLOTS];
        loadSlots(theirs, line, lane);
        sum += sumOfSlots(theirs, line, lane, centre, squared);
    }
#else
    float sum = sumOfSlots(values, line, LANE & (line.lanes - 1), centre, squared);
    UNROLLED_FOR (int distance = 1; distance < 32; distance *= 2)
    {
        const float other = fromLane(sum, distance);
        sum += distance < line.lanes ? other : 0;
    }
#endif
    return sum / line.channels;
}

INLINE void normalizeRows(Results* results, Job* job)
{
    const Product product = job->layer->product;
    const ChainedOp how = job->layer->how;
    const int row = (job->part * 32 + LANE) >> how.laneShift, lane = LANE & ((1 << how.laneShift) - 1);
    const Line line = {POINTER(half, SRC) + originOf(&product, 0, min(row, product.outputRows - 1)).offset,
                       product.input.channels, 1 << how.laneShift};
    results->count = (product.chunksPerTap.value + line.lanes - 1) >> how.laneShift;
    FOR_SLOTS (slot)
    {
        results->rows[slot] = row;
        results->channels[slot] = channelIn(line, lane, slot);
    }

    aim(results, job);
    awaitPhase(job);
    loadSlots(results->values, line, lane);
    const float mean = how.centred ? meanOfLine(results->values, line, 0, false) : 0;
    const float scale = rsqrt(meanOfLine(results->values, line, mean, true) + how.epsilon);
    FOR_SLOTS (slot)
        results->values[slot] = (results->values[slot] - mean) * scale;
}
