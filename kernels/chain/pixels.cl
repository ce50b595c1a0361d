// The layers of a chain in which a lane has one vector of channels of one output pixel. Product::chunksPerTap counts a
// pixel's vectors.
#include "chain/job.cl"
#include "include/taps.cl"
#include "include/unfolded.cl"

/// The taps of a step, whose loads are in flight together.
#define STEP_TAPS 9
#define FOR_STEP_TAPS(i) UNROLLED_FOR (int i = 0; i < STEP_TAPS; ++i)

/// Returns the lane's row, or the last if it has none.
INLINE int takeVector(Results* results, const Job* job, const Product* product)
{
    results->count = 1;
    results->rows[0] = job->part * 32 + LANE;
    results->channels[0] = takeDigit(&results->rows[0], product->chunksPerTap) * VEC;
    aim(results, job);
    return min(results->rows[0], product->outputRows - 1);
}

/// Weights are floats, [tap][channel].
INLINE void convolveChannels(Results* results, Job* job)
{
    const Product product = job->layer->product;
    const Origin origin = originOf(&product, 0, takeVector(results, job, &product));
    const int channel = results->channels[0], taps = product.tapsDown * product.tapsAcross.value;
    const floatv bias = biasOf(job, channel, product.input.channels);
    int step = job->slice;
    do
    {
        global const Halves* places[STEP_TAPS];
        floatv weights[STEP_TAPS];
        FOR_STEP_TAPS (i)
        {
            int down = step * STEP_TAPS + i;
            const bool real = down < taps;
            global const floatv* weight =
                POINTER(floatv, WEIGHTS) + (down * product.chunksPerTap.value + channel / VEC);
            weights[i] = *(real ? weight : (global floatv*)job->wait.counts->zeros);
            const int x = takeDigit(&down, product.tapsAcross) * product.window.dilationX;
            const int y = down * product.window.dilationY;
            places[i] = placeOrZeros(job, real & isInside(product.input, origin.y + y, origin.x + x),
                                     origin.offset + offsetAt(product.input, 0, y, x) + channel);
        }
        if (step == job->slice)
            awaitPhase(job);
        FOR_STEP_TAPS (i)
            results->values[0] += fromHalves(*places[i]) * weights[i];
    } while ((step += job->slices) < product.steps);
    results->values[0] += bias;
}

INLINE Halves largerOf(Halves a, Halves b)
{
#if EMULATED
    return toHalves(MAX_OR_NAN(fromHalves(a), fromHalves(b)));
#else
    uint larger[4] = {a.x, a.y, a.z, a.w}, others[4] = {b.x, b.y, b.z, b.w};
    UNROLLED_FOR (int i = 0; i < 4; ++i)
        asm("max.NaN.f16x2 %0, %0, %1;" : "+r"(larger[i]) : "r"(others[i]));
    return vload4(0, larger);
#endif
}

/// Max pooling without dilation, whose every window meets a cell. So a tap outside can take the nearest cell.
INLINE void takeLargest(Results* results, Job* job)
{
    const Product product = job->layer->product;
    const Origin origin = originOf(&product, 0, takeVector(results, job, &product));
    global const half* map =
        POINTER(half, SRC) + (origin.offset - offsetAt(product.input, 0, origin.y, origin.x) + results->channels[0]);
    Halves largest = toHalves(-INFINITY);
    int step = 0;
    do
    {
        global const Halves* places[STEP_TAPS];
        FOR_STEP_TAPS (i)
        {
            int down = step * STEP_TAPS + i;
            const int x = clamp(origin.x + takeDigit(&down, product.tapsAcross), 0, product.input.width - 1);
            const int y = clamp(origin.y + min(down, product.tapsDown - 1), 0, product.input.height - 1);
            places[i] = (global Halves*)(map + offsetAt(product.input, 0, y, x));
            keepEarly(places[i]);
        }
        if (step == 0)
            awaitPhase(job);
        FOR_STEP_TAPS (i)
            largest = largerOf(largest, *places[i]);
    } while (++step < product.steps);
    results->values[0] = fromHalves(largest);
}

/// For an epilogue on its own.
INLINE void takeValue(Results* results, Job* job)
{
    const Product product = job->layer->product;
    const Origin origin = originOf(&product, 0, takeVector(results, job, &product));
    global const half* src = POINTER(half, SRC) + (origin.offset + results->channels[0]);
    awaitPhase(job);
    results->values[0] = loadHalves(src);
}

/// The weights are a table of taps, as many as the window is high and wide.
INLINE void resample(Results* results, Job* job)
{
    const Product product = job->layer->product;
    const Pixel pixel = pixelAt(product.pixels, takeVector(results, job, &product));
    const Taps taps = tapsAt(POINTER(int2, WEIGHTS), product.pixels.height.value, pixel.y, pixel.x, product.tapsDown,
                             product.tapsAcross.value, job->layer->how.fill);
    const int start = pixel.n * product.input.batchStride + results->channels[0];
    awaitPhase(job);
    results->values[0] = weigh(taps, POINTER(char, SRC), TYPE_HALF, start, 1, VEC);
}

/// As conv/unfold.cl. Product::columnTiles counts the input's channels.
INLINE void unfold(Results* results, Job* job)
{
    const Product product = job->layer->product;
    const Pixel pixel = pixelAt(product.pixels, takeVector(results, job, &product));
    awaitPhase(job);
    results->values[0] = unfoldedAt(POINTER(char, SRC), 0, product.input, product.window, product.columnTiles, pixel,
                                    results->channels[0]);
}
