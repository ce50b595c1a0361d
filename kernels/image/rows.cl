// How the element-wise kernels share out arrays, which they see as planes of rows of values.
// A work-item has LANES values of one row, STRIDE apart. On a GPU, STRIDE is the work-group's width: neighbours touch
// neighbouring values, whatever the alignment. On a CPU it is 1, and the loops over lanes become vector code.
#include "image/pixel.cl"

/// See image/elementwise_opencl.cpp.
typedef struct
{
    long offset, rowStep, planeStep;
} ArrayPlace;

typedef struct
{
    ArrayPlace target, source, mask;
    long length;
} Rows;

/// The first byte of this work-item's row.
#define OWN_ROW(buffer, layout)                                                                                        \
    ((buffer) + (layout).offset + (uint)get_group_id(1) * (layout).rowStep + (uint)get_group_id(2) * (layout).planeStep)

/// The first value of this work-group in its row.
long groupStart()
{
    return (long)(uint)get_group_id(0) * (LANES * STRIDE);
}

/// How many of this work-item's lanes lie in the array.
int lanesInside(long length)
{
    const int left = (int)min(length - groupStart(), (long)(LANES * STRIDE)) - (int)get_local_id(0);
    return (uint)(left + STRIDE - 1) / STRIDE;
}

#if STRIDE == 1
#define FOR_LANES(count) for (int lane = 0; lane < (count); ++lane)
#else
#define FOR_LANES(count) _Pragma("unroll") for (int lane = 0; lane < LANES; ++lane) if (lane < (count))
#endif
