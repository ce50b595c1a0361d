// Max and average pooling, channels last. One vector of channels of one output pixel is an item.
//   AVERAGE
//   WINDOW  the side of a small square window, to unroll it; or 0
//   LANES   work-items that share an item's window: 1, or for large windows the work-group's second dimension
#include "include/element.cl"

#if LANES == 1
#define FOR_MY_ITEM(item, count) FOR_EACH_ITEM (item, count)
#else
#define ITEMS_A_GROUP 4
#define FOR_MY_ITEM(item, count) const int item = min((int)get_global_id(0), (count)-1);
#endif

INLINE floatv combine(floatv a, floatv b)
{
    return AVERAGE ? a + b : MAX_OR_NAN(a, b);
}

/// How many of the taps at start, start + dilation, ... lie in [low, high).
INLINE int tapsInside(int start, int taps, int dilation, int low, int high)
{
    const int first = max(low - start + dilation - 1, 0) / dilation;
    const int end = min(max(high - start + dilation - 1, 0) / dilation, taps);
    return max(end - first, 0);
}

kernel void pool(TENSOR(const element, src), Planes input, Sliding window, Divisor windowWidth, int countPadding,
                 Pixels pixels, Divisor vectors, TENSOR(element, dst), int pitch)
{
#if LANES > 1
    local floatv shared[LANES][ITEMS_A_GROUP];
#endif
    FOR_MY_ITEM (item, pixels.count * vectors.value)
    {
        int index = item;
        const int channel = takeDigit(&index, vectors) * VEC, lane = get_local_id(1);
        const Pixel pixel = pixelAt(pixels, index);
        const int top = pixel.y * window.strideY - window.padTop, left = pixel.x * window.strideX - window.padLeft;
        global const element* src = START(src) + (pixel.n * input.batchStride + channel);

        const floatv nothing = AVERAGE ? 0.f : -INFINITY;
        floatv result = nothing;
#if WINDOW
        UNROLLED_FOR (int tap = 0; tap < WINDOW * WINDOW; ++tap)
        {
            const int y = top + tap / WINDOW * window.dilationY, x = left + tap % WINDOW * window.dilationX;
            result = combine(result, loadOr(nothing, src, input, y, x));
        }
#elif GRAIN > 1 && !AVERAGE
        // A maximum that kept NaN would make each cell wait for several instructions, so those are kept apart.
        floatv nans = 0.f;
        int y = top, firstX = left;
        const int endY = min(top + (window.height - 1) * window.dilationY + 1, input.height);
        const int endX = min(left + (window.width - 1) * window.dilationX + 1, input.width);
        if (y < 0)
            y += (window.dilationY - 1 - y) / window.dilationY * window.dilationY;
        if (firstX < 0)
            firstX += (window.dilationX - 1 - firstX) / window.dilationX * window.dilationX;
        ROLLED_FOR (; y < endY; y += window.dilationY)
        {
            ROLLED_FOR (int x = firstX; x < endX; x += window.dilationX)
            {
                const floatv value = loadVector(src + offsetAt(input, 0, y, x));
                result = value > result ? value : result;
                nans = value != value ? value : nans;
            }
        }
        result = nans != nans ? nans : result;
#else
        // Summing in runs keeps a large window's average accurate.
        const int taps = window.height * window.width, runLength = 256 * LANES;
        for (int run = lane; run < taps; run += runLength)
        {
            floatv partial = nothing;
            for (int tap = run; tap < min(taps, run + runLength); tap += LANES)
            {
                const int tapY = divide(tap, windowWidth), tapX = tap - tapY * window.width;
                const int y = top + tapY * window.dilationY, x = left + tapX * window.dilationX;
                partial = combine(partial, loadOr(nothing, src, input, y, x));
            }
            result = combine(result, partial);
        }
#endif

#if LANES > 1
        shared[lane][get_local_id(0)] = result;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane > 0 || item != get_global_id(0))
            return;
        for (int other = 1; other < LANES; ++other)
            result = combine(result, shared[other][get_local_id(0)]);
#endif

        if (AVERAGE || result.s0 == -INFINITY) // as in all the lanes of a window without a cell
        {
            const int padded = AVERAGE && countPadding;
            const int cells = tapsInside(top, window.height, window.dilationY, -padded * window.padTop,
                                         input.height + padded * window.padBottom) *
                              tapsInside(left, window.width, window.dilationX, -padded * window.padLeft,
                                         input.width + padded * window.padRight);
            result = AVERAGE ? result / (float)max(cells, 1) : cells ? result : (floatv)-FLT_MAX;
        }
        storeVector(result, START(dst) + (index * pitch + channel));
    }
}
