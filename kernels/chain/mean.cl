// The mean over a window that is one row or one column without padding, in a chain. A part is 32 channels of one output
// pixel, and a step 32 taps, of which each four lanes take every eighth.
#include "chain/job.cl"

/// An emulated lane cannot ask the others for their sums, and takes all the taps.
#define TAP_SHARERS (EMULATED ? 1 : 8)

INLINE void average(Results* results, Job* job)
{
    const Product product = job->layer->product;
    int row = job->part;
    const int channel = takeDigit(&row, product.columnTiles) * 32 + LANE % 4 * 8;
    const int taps = channel < product.input.channels ? product.tapsDown * product.tapsAcross.value : 0;
    global const half* src = POINTER(half, SRC) + (originOf(&product, 0, row).offset + channel);
    results->count = 1;
    results->rows[0] = LANE < 4 ? row : product.outputRows;
    results->channels[0] = channel;

    aim(results, job);
    awaitPhase(job);
    floatv sum = 0.f;
    const int sharers = job->slices * TAP_SHARERS;
    const int stride = product.tapsDown > 1 ? product.input.rowStride : product.input.columnStride;
    ROLLED_FOR (int first = job->slice * TAP_SHARERS + LANE / 4 % TAP_SHARERS; first < taps; first += 8 * sharers)
    {
        Halves values[8];
        UNROLLED_FOR (int i = 0; i < 8; ++i)
            values[i] = first + i * sharers < taps ? *(global Halves*)(src + (first + i * sharers) * stride) : 0;
        UNROLLED_FOR (int i = 0; i < 8; ++i)
            sum += fromHalves(values[i]);
    }
#if !EMULATED
    UNROLLED_FOR (int distance = 4; distance < 32; distance *= 2)
        sum += (float8)(fromLane(sum.s0, distance), fromLane(sum.s1, distance), fromLane(sum.s2, distance),
                        fromLane(sum.s3, distance), fromLane(sum.s4, distance), fromLane(sum.s5, distance),
                        fromLane(sum.s6, distance), fromLane(sum.s7, distance));
#endif
    results->values[0] = sum * (1.f / (product.tapsDown * product.tapsAcross.value));
}
