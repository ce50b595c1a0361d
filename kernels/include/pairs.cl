// Arithmetic on pairs of halves, which many GPUs do in the time of one operation on a float.
// Half has 11 bits and ends at 65504. So a side of a pair sums no more than 16 products before it is added to a float,
// and one of the factors is first scaled by a power of two, so that these sums cannot overflow.
//   EMULATED  whether floats, rounded after each operation, stand in for halves
#include "include/common.cl"

#if EMULATED
typedef float2 Pair;

INLINE Pair pairOf(uint bits)
{
    return vload_half2(0, (const half*)&bits);
}

INLINE uint bitsOf(Pair pair)
{
    uint bits;
    vstore_half2(pair, 0, (half*)&bits);
    return bits;
}

#define ROUNDED(pair) pairOf(bitsOf(pair))
#else
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half2 Pair;

/// NVIDIA's compiler has no as_half2.
typedef union
{
    uint bits;
    Pair pair;
} PairBits;

INLINE Pair pairOf(uint bits)
{
    return ((PairBits){.bits = bits}).pair;
}

INLINE uint bitsOf(Pair pair)
{
    return ((PairBits){.pair = pair}).bits;
}

#define ROUNDED(pair) (pair)
#endif

/// Adds the eight products of two chunks to `sum`.
/// `swapped` is stored as .yxwz. So the factors of a product lie in an even and an odd register, which NVIDIA's GPUs
/// read at the same time.
INLINE Pair addProducts(Pair sum, Halves chunk, Halves swapped)
{
    sum = ROUNDED(pairOf(chunk.x) * pairOf(swapped.y) + sum);
    sum = ROUNDED(pairOf(chunk.y) * pairOf(swapped.x) + sum);
    sum = ROUNDED(pairOf(chunk.z) * pairOf(swapped.w) + sum);
    return ROUNDED(pairOf(chunk.w) * pairOf(swapped.z) + sum);
}

INLINE float sumOf(Pair pair)
{
    return ROUNDED((Pair)(pair.x + pair.y)).x;
}

/// The chunks of a run: 32 products, 16 to a side.
#define RUN_CHUNKS 4
/// What a run's sum may grow by, as each addition is rounded.
#define ROOM_FOR_ROUNDING 1.02f

/// For exponents from -126 to 127.
#define POWER_OF_TWO(type, exponent) PASTE(as_, type)(((exponent) + 127) << 23)
