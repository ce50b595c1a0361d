// Depthwise convolution on a CPU device, for one register of channels along a line of the output. A run of RUN
// neighbouring outputs is summed in registers, and shares the loads of its inputs.
//   WINDOW, STRIDE  a square window without dilation, and its stride across
// Weights are floats, [tap][channel], followed by the biases. The padded channels are no fewer than VEC.
#include "include/registers.cl"

#define RUN 4
#define RUN_WIDTH (WINDOW + (RUN - 1) * STRIDE)

/// The first channel of each register. The last may overlap the one before it.
#define FOR_EACH_REGISTER(channel, paddedChannels)                                                                     \
    for (int done = 0, channel = 0; done < (paddedChannels); done += VEC, channel = min(done, (paddedChannels)-VEC))

/// The weights of a register of channels, and then its biases.
typedef floatv Filter[WINDOW * WINDOW + 1];

INLINE void loadFilter(Filter filter, global const float* weights, long paddedChannels)
{
    UNROLLED_FOR (int tap = 0; tap <= WINDOW * WINDOW; ++tap)
        filter[tap] = *(global const floatv*)(weights + tap * paddedChannels);
}

/// `src` is the top left cell of the first window, which may lie in the padding to its left or right if `checked`.
INLINE void addRun(floatv* sums, global const element* src, Planes input, int top, int left, Filter filter,
                   bool checked)
{
    UNROLLED_FOR (int y = 0; y < WINDOW; ++y)
    {
        if ((uint)(top + y) >= (uint)input.height)
            continue;
        global const element* cell = src + (long)y * input.rowStride;
        UNROLLED_FOR (int x = 0; x < RUN_WIDTH; ++x)
        {
            const floatv value = checked && (uint)(left + x) >= (uint)input.width ? (floatv)0.f : loadVector(cell);
            cell += input.columnStride;
            UNROLLED_FOR (int at = 0; at < RUN; ++at)
                if (x >= at * STRIDE && x < at * STRIDE + WINDOW)
                    sums[at] += value * filter[y * WINDOW + x - at * STRIDE];
        }
    }
}

/// The run from the output pixel `first` on. `map` is the register's first channel of the input.
INLINE void sumRun(floatv* sums, global const element* map, Planes input, Sliding window, Pixel first, Filter filter)
{
    const int top = first.y * window.strideY - window.padTop, left = first.x * STRIDE - window.padLeft;
    global const element* src = map + offsetAt(input, first.n, top, left);
    UNROLLED_FOR (int at = 0; at < RUN; ++at)
        sums[at] = filter[WINDOW * WINDOW];
    if (left >= 0 && left + RUN_WIDTH <= input.width)
        addRun(sums, src, input, top, left, filter, false);
    else
        addRun(sums, src, input, top, left, filter, true);
}
