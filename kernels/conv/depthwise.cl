// Depthwise convolution.
// A work-item computes PART_ROWS neighbouring outputs of one row for one vector of channels, so that each input column
// is loaded once.
//   PART_ROWS       outputs a work-item
//   WINDOW, STRIDE  a square window without dilation, or 0 for any other; the stride matters if PART_ROWS is not 1
// Weights are floats, [tap][channel].
#define PART_VECTORS 1
#include "include/part.cl"

#define RUN_WIDTH (WINDOW + (PART_ROWS - 1) * STRIDE)

INLINE void addWindows(Part sums, global const element* src, Planes input, int top, int left,
                       global const floatv* weights, int tapPitch)
{
#if PART_ROWS > 1 && __AMDGCN__ // its compiler would hold all the weights at once
    ROLLED_FOR (int y = 0; y < WINDOW; ++y)
#else
    UNROLLED_BY (, 1, int y = 0; y < WINDOW; ++y)
#endif
    {
        UNROLLED_FOR (int x = 0; x < RUN_WIDTH; ++x)
        {
            const floatv value = loadOr(0.f, src, input, top + y, left + x);
            UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
                if (x >= row * STRIDE && x < row * STRIDE + WINDOW)
                    sums[row][0] += value * weights[(y * WINDOW + x - row * STRIDE) * tapPitch];
        }
    }
}

/// `runs` counts each PART_ROWS outputs of a row as one pixel.
kernel WITH_MOST_REGISTERS void convolve(SOURCE(element), global const floatv* weights, Planes input, Sliding window,
                                         Pixels runs, int width, Divisor vectors, int tapPitch, EPILOGUE_ARGUMENTS)
{
    const Output out = OUTPUT;
    FOR_EACH_ITEM (item, runs.count * vectors.value)
    {
        int index = item;
        const int vector = takeDigit(&index, vectors), channel = vector * VEC;
        const Pixel run = pixelAt(runs, index);
        const int top = run.y * window.strideY - window.padTop;
        const int left = run.x * PART_ROWS * window.strideX - window.padLeft;
        global const element* src = START(src) + (run.n * input.batchStride + channel);

        Part sums = {0};
#if WINDOW
        addWindows(sums, src, input, top, left, weights + vector, tapPitch);
#else
        for (int y = 0; y < window.height; ++y)
            for (int x = 0; x < window.width; ++x)
                sums[0][0] += loadOr(0.f, src, input, top + y * window.dilationY, left + x * window.dilationX) *
                              weights[(y * window.width + x) * tapPitch + vector];
#endif

        const int lineStart = (run.n * runs.height.value + run.y) * width;
        int rows[PART_ROWS];
        UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
            rows[row] = lineStart + run.x * PART_ROWS + row;
        addBiasAndResidual(sums, &out, rows, &channel, lineStart + width);
        finishPart(sums, &out, rows, &channel, lineStart + width, 0);
    }
}
