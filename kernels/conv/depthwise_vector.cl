// Depthwise convolution for CPU devices.
// A work-item takes a few runs of PART_ROWS neighbouring outputs of one row. It goes through all the channels of a run,
// a register at a time, so that memory is read in order and the run's place is worked out once.
//   PART_ROWS       outputs a run
//   PART_VECTORS    vectors a register: 2 if that has 16 floats, for which the padded channels must be no fewer
//   WINDOW, STRIDE  a square window without dilation, and its stride across
// Weights are floats, [tap][channel].
#include "include/part.cl"

#define RUN_WIDTH (WINDOW + (PART_ROWS - 1) * STRIDE)
#define BLOCK (PART_VECTORS * VEC)

#if PART_VECTORS == 2
typedef float16 Register;
#define REGISTER_OF(load, from) (float16)(load(from), load((from) + VEC))
#define VECTOR_OF(value, vector) ((vector) ? (value).hi : (value).lo)
#else
typedef floatv Register;
#define REGISTER_OF(load, from) load(from)
#define VECTOR_OF(value, vector) (value)
#endif
typedef Register __attribute__((aligned(4 * VEC))) StoredRegister;

#if HALF
#define loadRegister(from) REGISTER_OF(loadVector, from)
#else
#define loadRegister(from) (*(global const StoredRegister*)(from))
#endif

/// `src` is the top left cell of the first window, which may lie in the padding.
INLINE void addWindows(Register* sums, global const element* src, Planes input, int top, int left,
                       global const float* weights, long tapPitch, bool checked)
{
    UNROLLED_FOR (int y = 0; y < WINDOW; ++y)
    {
        if ((uint)(top + y) >= (uint)input.height)
            continue;
        global const element* cell = src + (long)y * input.rowStride;
        UNROLLED_FOR (int x = 0; x < RUN_WIDTH; ++x)
        {
            const Register value =
                checked && (uint)(left + x) >= (uint)input.width ? (Register)0.f : loadRegister(cell);
            cell += input.columnStride;
            UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
                if (x >= row * STRIDE && x < row * STRIDE + WINDOW)
                    sums[row] +=
                        value * *(global const StoredRegister*)(weights + (y * WINDOW + x - row * STRIDE) * tapPitch);
        }
    }
}

/// `runs` counts each run as one pixel.
kernel void convolve(SOURCE(element), global const float* weights, Planes input, Sliding window, Pixels runs, int width,
                     int runsAnItem, int paddedChannels, EPILOGUE_ARGUMENTS)
{
    const Output out = OUTPUT;
    const int firstRun = get_global_id(0) * runsAnItem;
    for (int index = firstRun; index < firstRun + min(runsAnItem, runs.count - firstRun); ++index)
    {
        const Pixel run = pixelAt(runs, index);
        const int top = run.y * window.strideY - window.padTop, left = run.x * PART_ROWS * STRIDE - window.padLeft;
        const bool isInner = left >= 0 && left + RUN_WIDTH <= input.width;
        global const element* src = START(src) + offsetAt(input, run.n, top, left);
        const int lineStart = (run.n * runs.height.value + run.y) * width;
        int rows[PART_ROWS];
        UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
            rows[row] = lineStart + run.x * PART_ROWS + row;

        for (int done = 0; done < paddedChannels; done += BLOCK)
        {
            // The last register may overlap the one before it.
            const int channel = min(done, paddedChannels - BLOCK);
            Register sums[PART_ROWS] = {0};
            if (isInner)
                addWindows(sums, src + channel, input, top, left, weights + channel, paddedChannels, false);
            else
                addWindows(sums, src + channel, input, top, left, weights + channel, paddedChannels, true);

            Part part;
            FOR_PART (row, vector)
                part[row][vector] = VECTOR_OF(sums[row], vector);
            const int channels[] = {channel, channel + VEC};
            addBiasAndResidual(part, &out, rows, channels, lineStart + width);
            finishPart(part, &out, rows, channels, lineStart + width, 0);
        }
    }
}
