// One warp multiplies two 16x16 matrices with everything that tensor_cores.cl relies on. The host checks the answer.
//   LOCAL_BYTES  how much local memory to try: NVIDIA's driver grants more than it reports
#include "include/tensor_cores.cl"

kernel __attribute__((reqd_work_group_size(32, 1, 1))) void probe(global const half* operands, global float* product)
{
    local Row memory[LOCAL_BYTES / sizeof(Row)];
    local Row *inputs = memory, *weights = memory + LOCAL_BYTES / sizeof(Row) - 16;
    const int lane = get_local_id(0);
    copyInputs(chunkOf(inputs, lane / 2, lane % 2), operands + lane * 8, 16);
    copyWeights(chunkOf(weights, lane / 2, lane % 2), operands + 256 + lane * 8, 16);
    commitCopies();
    waitForCopies(0);
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL for (int second = 0; second < 2; ++second)
    {
        const float4 sums = multiplyAdd(loadInputs(inputs, 0, lane), loadWeights(weights, 0, lane), second, 0.f);
        global float* to = product + lane / 4 * 16 + second * 8 + lane % 4 * 2;
        vstore2(sums.lo, 0, to);
        vstore2(sums.hi, 0, to + 8 * 16);
    }
}
