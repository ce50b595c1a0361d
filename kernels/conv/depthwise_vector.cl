// Depthwise convolution for CPU devices, by depthwise_runs.cl and with its parameters.
// An item is a strip of one line of the output, which it takes a register of channels at a time. The strip's input
// stays in the first cache from one register to the next, and the weights stay in registers along it.
//   STRIP  pixels, a multiple of RUN
#include "include/depthwise_runs.cl"

typedef struct
{
    int srcOffset;
    Planes input;
    Sliding window;
    Pixels strips; ///< each counts as one pixel
    int width;     ///< of the output
    OutputNumbers output;
} Numbers;

kernel void convolve(global element* srcBuffer, global const float* weights, OUTPUT_BUFFERS, Numbers numbers)
{
    const Output out = OUTPUT_OF(numbers.output);
    const int paddedChannels = (numbers.input.channels + 7) & ~7;
    FOR_EACH_ITEM (index, numbers.strips.count)
    {
        const Pixel strip = pixelAt(numbers.strips, index);
        const int firstX = strip.x * STRIP, pixels = min(STRIP, numbers.width - firstX);
        const int firstRow = (strip.n * numbers.strips.height.value + strip.y) * numbers.width + firstX;
        FOR_EACH_REGISTER (channel, paddedChannels)
        {
            Filter filter ALIGNED;
            loadFilter(filter, weights + channel, paddedChannels);
            floatv waiting[STRIP] ALIGNED;
            ROLLED_FOR (int x = 0; x < pixels; x += RUN)
            {
                floatv sums[RUN];
                sumRun(sums, srcBuffer + numbers.srcOffset + channel, numbers.input, numbers.window,
                       (Pixel){strip.n, strip.y, firstX + x}, filter);
                UNROLLED_FOR (int at = 0; at < RUN; ++at)
                    waiting[x + at] = sums[at];
            }
            finishRows(waiting, 0, &out, firstRow, pixels, channel, channel + VEC);
        }
    }
}
