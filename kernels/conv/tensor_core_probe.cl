// A small matrix product with everything that the tensor-core kernels rely on. The host checks the answer.
// The operands are 128 rows of 16: the inputs from row 1 on, and 32 rows of weights from row 96 on. One warp makes the
// first 16 rows of the product.
//   WARPGROUPS   all four warps make 64 more
//   LOCAL_BYTES  how much local memory to try: NVIDIA's driver grants more than it reports
#define WARP_COLUMNS 32
#include "include/warpgroups.cl"

INLINE void store(float4 sums, global float* product, int row, int column)
{
    const int lane = get_local_id(0) % 32;
    global float* to = product + (row + lane / 4) * 32 + column + lane % 4 * 2;
    vstore2(sums.lo, 0, to);
    vstore2(sums.hi, 0, to + 8 * 32);
}

kernel __attribute__((reqd_work_group_size(128, 1, 1))) void probe(global const half* operands, global float* product)
{
    local Row memory[LOCAL_BYTES / sizeof(Row)] __attribute__((aligned(1024)));
    TRACK_COPIES_AND_PRODUCTS;
    local Row *inputs = memory + LOCAL_BYTES / sizeof(Row) - 128, *weights = inputs + 96;
    const int item = get_local_id(0);
    copyChunk(chunkOf(inputs, item, 0), operands + item * 16, 16);
    copyChunk(chunkOf(inputs, item, 1), operands + item * 16 + 8, 16);
    commitCopies();
    waitForCopies(0);
    publishCopies();
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item < 32)
        UNROLLED_FOR (int i = 0; i < 4; ++i)
            store(multiplyAdd(loadInputs(inputs, 1, 0, item), loadWeights(weights + i / 2 * 16, 0, item), i % 2, 0.f),
                  product, 0, i * 8);
#if WARPGROUPS
    float sums[LANE_SUMS] = {0};
    pinSums(sums);
    beginMultiplying();
    startMultiplying(sums, inputs, 17, weights, 0);
    commitMultiplying();
    waitForMultiplying();
    pinSums(sums);
    UNROLLED_FOR (int i = 0; i < 4; ++i)
        store(vload4(i, sums), product, 16 + item / 32 * 16, i * 8);
#endif
}
