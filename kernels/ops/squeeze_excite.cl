// Squeeze and excite in two launches: x * f(W2 g(W1 mean(x) + b1) + b2), and then the epilogue.
// In both, a work-group has 32 channels of some pixels: 8 vectors, each shared by 32 lanes. Its place is (channels,
// pixels, picture). The mean and the first layer are linear, so each group of `squeeze` takes its own share through
// both. Each group of `excite` adds up all the shares, computes the second layer for its channels alone, and scales
// them. Weights are [input][output], and biases are the second layer's followed by the first's.
#define PART_ROWS 1
#define PART_VECTORS 1
#include "include/part.cl"

#define VECTORS 8
#define LANES 32
#define ITEMS (VECTORS * LANES)
#define LANE ((int)get_local_id(0) / VECTORS)
#define FIRST_CHANNEL ((int)get_group_id(0) * VECTORS * VEC)
#define FOR_MY_PIXELS(pixel, sizes)                                                                                    \
    _Pragma("unroll 4") for (int pixel = get_group_id(1) * sizes.pixelsAGroup + LANE,                                  \
                             end = min(pixel - LANE + sizes.pixelsAGroup, sizes.pixels);                               \
                             pixel < end; pixel += LANES)

/// Leaves the sums over the lanes in the first VECTORS elements of `shared`.
INLINE void sumLanes(floatv value, local floatv* shared)
{
    const int item = get_local_id(0);
    shared[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LANE < 4)
        UNROLLED_FOR (int other = 4; other < LANES; other += 4)
            shared[item] = value += shared[item + other * VECTORS];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LANE == 0)
        shared[item] = value + shared[item + VECTORS] + shared[item + 2 * VECTORS] + shared[item + 3 * VECTORS];
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
squeeze(SOURCE(element), Rows input, Excitation sizes, global const element* weights, TENSOR(float, shares))
{
    local floatv shared[ITEMS];
    const int channel = FIRST_CHANNEL + get_local_id(0) % VECTORS * VEC;
    global const element* src = START(src) + ((int)get_group_id(2) * input.runStride + channel);
    floatv sum = 0.f;
    if (channel < sizes.channels)
        FOR_MY_PIXELS (pixel, sizes)
            sum += loadVector(src + pixel * input.rowStride);
    sumLanes(LANE_NUMBERS + channel < sizes.channels ? sum / (float)sizes.pixels : (floatv)0.f, shared);

    const int share = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
    for (int hidden = get_local_id(0); hidden < sizes.hiddenPitch; hidden += ITEMS)
    {
        float product = 0;
        UNROLLED_FOR (int i = 0; i < VECTORS * VEC; ++i)
            product +=
                ((local float*)shared)[i] * loadElement(weights + ((FIRST_CHANNEL + i) * sizes.hiddenPitch + hidden));
        ((global float*)BUFFER_OF(shares))[sharesOffset + share * sizes.hiddenPitch + hidden] = product;
    }
}

/// The hidden layer has at most ITEMS vectors.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
excite(SOURCE(element), Rows input, Excitation sizes, global const element* weights, global const float* layerBiases,
       TENSOR(const float, shares), Stages first, Stages second, EPILOGUE_ARGUMENTS)
{
    local floatv shared[ITEMS], hidden[ITEMS];
    const Output out = OUTPUT;
    const int item = get_local_id(0), picture = get_group_id(2), channel = FIRST_CHANNEL + item % VECTORS * VEC;

    const int vectors = sizes.hiddenPitch / VEC, adders = min(ITEMS / vectors, 16);
    global const floatv* shares =
        (global const floatv*)((global float*)BUFFER_OF(shares) + sharesOffset) + picture * sizes.shares * vectors;
    floatv sum = item < vectors ? *(global const floatv*)(layerBiases + sizes.channelPitch + item * VEC) : 0.f;
    if (item < adders * vectors)
#pragma unroll 4
        for (int at = item; at < sizes.shares * vectors; at += adders * vectors)
            sum += shares[at];
    shared[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < vectors)
    {
        for (int adder = 1; adder < adders; ++adder)
            sum += shared[adder * vectors + item];
        hidden[item] = evaluate(&first, sum, 0.f, 0.f, 0.f);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    sum = LANE == 0 ? *(global const floatv*)(layerBiases + channel) : 0.f;
#pragma unroll 4
    for (int i = LANE; i < sizes.hidden; i += LANES)
        sum += ((local float*)hidden)[i] * loadVector(weights + (i * sizes.channelPitch + channel));
    sumLanes(sum, shared);
    if (channel >= sizes.channels)
        return;

    const floatv gate = evaluate(&second, shared[item % VECTORS], 0.f, 0.f, 0.f);
    global const element* src = START(src) + (picture * input.runStride + channel);
    FOR_MY_PIXELS (pixel, sizes)
    {
        const int row = picture * sizes.pixels + pixel;
        Part sums = {{gate * loadVector(src + pixel * input.rowStride)}};
        addBiasAndResidual(sums, &out, &row, &channel, row + 1);
        finishPart(sums, &out, &row, &channel, row + 1, 0);
    }
}
