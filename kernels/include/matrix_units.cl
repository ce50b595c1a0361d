// Intel's and AMD's instructions for sums += A * B, where A is UNIT_CHANNELS x 16 halves and B is 16 x UNIT_PIXELS.
//   XMX8, XMX16, DOT2, WMMA11, WMMA12  one is defined: the unit
//   EMULATED                           plain OpenCL C instead, slow, so that the kernel is tested on any device
//
// LANES work-items hold the matrices between them. Each has 8 sums, of column `lane % UNIT_PIXELS`. The macros
// placeInA, placeInB and rowOfSum say which lane has which element, as the vendors specify it. Only the emulation reads
// them, so it checks how the kernel and the host's packing fill the lanes.
#include "include/part.cl"

#if XMX8 || XMX16 // cl_intel_subgroup_matrix_multiply_accumulate
#define UNIT_PIXELS LANES
#define UNIT_CHANNELS 8
#define LANE_CHUNKS 2
#define placeInB(k, n, lane) (int2)(n, k)
#define rowOfSum(i, lane) (i)
#if XMX8
#define LANES 8
typedef uint8 Weights;
#define weightsOf(lane) (lane)
#define placeInA(m, k, lane) (int2)((k) / 2, (m)*2 + (k) % 2)
#define instruction(a, b, sums) intel_sub_group_f16_f16_matrix_mad_k16(as_int8(a), as_int8(b), sums)
#else
#define LANES 16
typedef uint4 Weights;
#define weightsOf(lane) (lane)
#define placeInA(m, k, lane) (int2)(k, m)
#define instruction(a, b, sums) intel_sub_group_f16_f16_matrix_mad_k16(as_short8(a), as_int8(b), sums)
#endif

#elif WMMA11 // V_WMMA_F32_16X16X16_F16 in waves of 32, whose two halves must have the same operands
#define LANES 32
#define UNIT_PIXELS 16
#define UNIT_CHANNELS 16
#define LANE_CHUNKS 2
typedef uint8 Weights;
#define weightsOf(lane) ((lane) % 16)
#define placeInA(m, k, lane) (int2)((lane) / 16 * 16 + (m), k)
#define placeInB(k, n, lane) placeInA(n, k, lane)
#define rowOfSum(i, lane) (2 * (i) + (lane) / 16)
#define instruction(a, b, sums) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(as_half16(a), as_half16(b), sums)

#elif WMMA12 // the same instruction, whose halves now share the depth out
#define LANES 32
#define UNIT_PIXELS 16
#define UNIT_CHANNELS 16
#define LANE_CHUNKS 1
typedef uint4 Weights;
#define weightsOf(lane) ((lane) % 16 * 2 + (lane) / 16)
#define placeInA(m, k, lane) (int2)((k) / 8 * 16 + (m), (k) % 8)
#define placeInB(k, n, lane) placeInA(n, k, lane)
#define rowOfSum(i, lane) ((lane) / 16 * 8 + (i))
#define instruction(a, b, sums) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(as_half8(a), as_half8(b), sums)

#elif DOT2 // V_DOT2_F32_F16. The lanes exchange nothing: all read all of A, which so comes through the scalar cache
#define LANES 32
#define UNIT_PIXELS 32
#define UNIT_CHANNELS 8
#define LANE_CHUNKS 2
#endif

/// A lane's share of B is chunks of 8 halves.
#if LANE_CHUNKS == 1
typedef uint4 Inputs;
#define firstChunkOf(lane) ((lane) / 16)
#else
typedef uint8 Inputs;
#define firstChunkOf(lane) 0
#endif

#if !EMULATED
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#if (XMX8 || XMX16) && !EMULATED
#define ON_SUBGROUPS __attribute__((intel_reqd_sub_group_size(LANES)))
#else
#define ON_SUBGROUPS
#endif

// A kernel starts with `PREPARE_UNIT;`. multiplyStep() takes PART_ROWS matrices B, and PART_VECTORS matrices A in
// memory.

#if DOT2

#define PREPARE_UNIT

INLINE float dot2(uint a, uint b, float sum)
{
#if EMULATED
    return sum + dot(vload_half2(0, (const half*)&a), vload_half2(0, (const half*)&b));
#else
    return __builtin_amdgcn_fdot2(as_half2(a), as_half2(b), sum, false);
#endif
}

INLINE float dot16(global const half* weights, uint8 b, float sum)
{
    const uint8 a = *(global const uint8*)weights;
    sum = dot2(a.s3, b.s3, dot2(a.s2, b.s2, dot2(a.s1, b.s1, dot2(a.s0, b.s0, sum))));
    return dot2(a.s7, b.s7, dot2(a.s6, b.s6, dot2(a.s5, b.s5, dot2(a.s4, b.s4, sum))));
}

INLINE void multiplyStep(Part sums, const Inputs* inputs, global const half* weights, int lane)
{
    UNROLLED_FOR (int vector = 0; vector < PART_VECTORS; ++vector)
    {
        global const half* a = weights + vector * 16 * UNIT_CHANNELS;
        UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
        {
            const uint8 b = inputs[row];
            const float8 sum = sums[row][vector];
            sums[row][vector] = (float8)(dot16(a, b, sum.s0), dot16(a + 16, b, sum.s1), dot16(a + 32, b, sum.s2),
                                         dot16(a + 48, b, sum.s3), dot16(a + 64, b, sum.s4), dot16(a + 80, b, sum.s5),
                                         dot16(a + 96, b, sum.s6), dot16(a + 112, b, sum.s7));
        }
    }
}

#else

INLINE Weights loadWeights(global const half* weights, int vector, int lane)
{
    return ((global const Weights*)(weights + vector * 16 * UNIT_CHANNELS))[weightsOf(lane)];
}

#if !EMULATED

#define PREPARE_UNIT

INLINE void multiplyStep(Part sums, const Inputs* inputs, global const half* weights, int lane)
{
    UNROLLED_FOR (int vector = 0; vector < PART_VECTORS; ++vector)
    {
        const Weights a = loadWeights(weights, vector, lane);
        UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
            sums[row][vector] = instruction(a, inputs[row], sums[row][vector]);
    }
}

#else

/// What each work-item has in its registers.
typedef struct
{
    Weights a[PART_VECTORS][ITEMS];
    Inputs b[PART_ROWS][ITEMS];
} Registers;

#define PREPARE_UNIT local Registers registers
#define multiplyStep(sums, inputs, weights, lane) emulateStep(sums, inputs, weights, lane, &registers)

// Not static: the compiler would then build the kernel's local array into the function, on which PoCL crashes.
__attribute__((noinline)) float8 emulate(local const Weights* a, local const Inputs* b, int lane)
{
    float sums[8] = {0};
    ROLLED_FOR (int at = 0; at < 8 * 16; ++at)
    {
        const int i = at / 16, k = at % 16;
        const int2 inA = placeInA(rowOfSum(i, lane), k, lane), inB = placeInB(k, lane % UNIT_PIXELS, lane);
        sums[i] +=
            vload_half(inA.y, (local const half*)(a + inA.x)) * vload_half(inB.y, (local const half*)(b + inB.x));
    }
    return vload8(0, sums);
}

INLINE void emulateStep(Part sums, const Inputs* inputs, global const half* weights, int lane,
                        local Registers* registers)
{
    const int item = get_local_id(0);
    UNROLLED_FOR (int vector = 0; vector < PART_VECTORS; ++vector)
        registers->a[vector][item] = loadWeights(weights, vector, lane);
    UNROLLED_FOR (int row = 0; row < PART_ROWS; ++row)
        registers->b[row][item] = inputs[row];
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_PART (row, vector)
        sums[row][vector] += emulate(registers->a[vector] + item - lane, registers->b[row] + item - lane, lane);
    barrier(CLK_LOCAL_MEM_FENCE);
}

#endif
#endif
