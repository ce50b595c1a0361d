// What the kernels on maps and on backgrounds share. A work-item does RUN points of a row: 1 on a GPU.
#include "image/pixel.cl"
#include "tasks/planes.cl"

/// See image/results/map_pixels_opencl.cpp.
typedef struct
{
    long offset, step;
    int width, height, pixelBytes, unused;
} Place;

#define OWN_ROW(Type, buffer, place) ROW(Type, buffer, (place).offset, (place).step, get_global_id(1))
#define FOR_OWN_RUN(x, width) for (int x = get_global_id(0) * RUN, end = min(x + RUN, width); x < end; ++x)
