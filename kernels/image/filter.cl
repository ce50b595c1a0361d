// What the separable filters share: borders, and the argument of the single-pass kernels.
#include "image/pixel.cl"

// The values of cv::BorderTypes.
#define BORDER_CONSTANT 0
#define BORDER_REPLICATE 1
#define BORDER_REFLECT 2
#define BORDER_WRAP 3

#define MAX_SHORT_TAPS 64

/// The index below `size` that stands for any `index`, however far outside; -1 for a zero.
int borderIndex(int index, int size, int border)
{
    if ((uint)index < (uint)size)
        return index;
    if (border == BORDER_CONSTANT)
        return -1;
    if (border == BORDER_REPLICATE || size == 1)
        return index < 0 ? 0 : size - 1;
    const int period = border == BORDER_WRAP ? size : border == BORDER_REFLECT ? 2 * size : 2 * size - 2;
    int phase = index % period;
    phase += phase < 0 ? period : 0;
    return phase < size ? phase : period - phase - (border == BORDER_REFLECT);
}

/// See image/filter_opencl.cpp.
typedef struct
{
    long sourceOffset, targetOffset;
    int sourceStep, targetStep;
    int sourceWidth, sourceHeight, width, height, channels;
    int startX, startY, tapsX, tapsY, border;
    float delta;
    float weightsX[MAX_SHORT_TAPS], weightsY[MAX_SHORT_TAPS];
} ShortFilter;
