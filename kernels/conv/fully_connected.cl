// A fully connected layer on a few rows, where all the time goes into reading the weights.
// A work-group streams through the weights of one vector of outputs, for one row and one split of the depth.
//   LANES  the work-group's size, a power of two; 1 on a CPU device
// Weights are [vector of outputs][depth][output].
#define PART_ROWS 1
#define PART_VECTORS 1
#include "include/part.cl"

#define IN_FLIGHT 8

// No kernel for CPU devices may fix its group's size: PoCL 3.1 aborts if such a kernel is running while its program's
// binary is taken for the cache.
#if LANES > 1
#define FIXED_GROUP __attribute__((reqd_work_group_size(LANES, 1, 1)))
#else
#define FIXED_GROUP
#endif

kernel FIXED_GROUP void convolve(SOURCE(element), TENSOR(const element, weights), int rowStride, int depth,
                                 int depthPerSplit, EPILOGUE_ARGUMENTS)
{
    const Output out = OUTPUT;
    global const element* weights = (global element*)BUFFER_OF(weights) + weightsOffset;
    const int lane = get_local_id(0), channel = get_group_id(0) * VEC, row = get_group_id(1), split = get_group_id(2);
    global const element* src = START(src) + row * rowStride;
    weights += channel * depth;

    const int end = min(depth, (split + 1) * depthPerSplit);
    floatv even = 0.f, odd = 0.f;
    int at = split * depthPerSplit + lane;
    for (; at + (IN_FLIGHT - 1) * LANES < end; at += IN_FLIGHT * LANES)
    {
        UNROLLED_FOR (int i = 0; i < IN_FLIGHT * LANES; i += 2 * LANES)
        {
            even += loadElement(src + at + i) * loadVector(weights + at * VEC + i * VEC);
            odd += loadElement(src + at + i + LANES) * loadVector(weights + at * VEC + (i + LANES) * VEC);
        }
    }
    for (; at < end; at += LANES)
        even += loadElement(src + at) * loadVector(weights + at * VEC);
    Part sums = {{even + odd}};

#if LANES > 1
    local floatv shared[LANES];
    UNROLLED_FOR (int active = LANES; active > 1; active /= 2)
    {
        if (lane >= active / 2 && lane < active)
            shared[lane] = sums[0][0];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < active / 2)
            sums[0][0] += shared[lane + active / 2];
    }
    if (lane > 0)
        return;
#endif
    addBiasAndResidual(sums, &out, &row, &channel, get_num_groups(1));
    finishPart(sums, &out, &row, &channel, get_num_groups(1), split);
}
