// What every kernel stands on. Each program is built with:
//   VEC    floats a vector: 4, 8, or on a CPU device 16
//   GRAIN  1 on a GPU, where a work-item takes one item. On a CPU device it is more: work-groups have one work-item,
//          which takes an equal share of the items, of about so many or more.
//   PTX    if defined, the device has passed the probe for NVIDIA's instructions
//   FEW_REGISTERS  if defined, a work-item has at most 128, and that only with so many lanes
#include "include/arguments.cl"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED_FOR(header) _Pragma("unroll") for (header)
#define ROLLED_FOR(header) _Pragma("unroll 1") for (header)
#define PRAGMA(words) _Pragma(#words)
/// Compilers move all the loads of an unrolled loop to its start, where each needs a register. An empty
/// `usually` unrolls it whole.
#if FEW_REGISTERS
#define UNROLLED_BY(usually, withFewRegisters, header) PRAGMA(unroll withFewRegisters) for (header)
#else
#define UNROLLED_BY(usually, withFewRegisters, header) PRAGMA(unroll usually) for (header)
#endif
/// For a kernel that needs many. Intel's compiler would rather run twice the lanes, with half the registers, and spill.
#if FEW_REGISTERS && defined(cl_intel_required_subgroup_size)
#define WITH_MOST_REGISTERS __attribute__((intel_reqd_sub_group_size(FEW_REGISTERS)))
#else
#define WITH_MOST_REGISTERS
#endif
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

#if VEC == 16 // tensors are aligned for 8
typedef float16 __attribute__((aligned(32))) floatv;
#else
typedef PASTE(float, VEC) floatv;
#endif
/// For private arrays of vectors.
#define ALIGNED __attribute__((aligned(4 * VEC)))
typedef PASTE(int, VEC) intv;
#define vloadv PASTE(vload, VEC)
#define vstorev PASTE(vstore, VEC)
#if VEC == 16
#define LANE_NUMBERS (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#elif VEC == 8
#define LANE_NUMBERS (int8)(0, 1, 2, 3, 4, 5, 6, 7)
#else
#define LANE_NUMBERS (int4)(0, 1, 2, 3)
#endif

/// A tensor is two arguments: its buffer, and where in it the tensor starts, in elements.
#define TENSOR(type, name) global type *name##Buffer, int name##Offset
#define START(name) (name##Buffer + name##Offset)

/// Each buffer among its arguments makes a launch slower, so the host passes null for one that is also that of `src`.
#define BUFFER_OF(name) (name##Buffer ? (global char*)name##Buffer : (global char*)srcBuffer)
/// So a kernel may write through `src`, which must then not be const: AMD's runtime lets launches overlap that it takes
/// to only read a buffer.
#define SOURCE(type) TENSOR(type, src)

#if GRAIN == 1
#define FOR_EACH_ITEM(item, count) for (int item = get_global_id(0), once = get_global_id(0) < (count); once; once = 0)
#else
typedef struct
{
    int first, end;
} Span;

/// One of so many equal `shares` of `count` things.
INLINE Span spanOf(int share, int shares, int count)
{
    return (Span){(long)count * share / shares, (long)count * (share + 1) / shares};
}

INLINE Span mySpan(int count)
{
    return spanOf(get_global_id(0), get_global_size(0), count);
}

#define FOR_EACH_ITEM(item, count) for (int item = mySpan(count).first, end = mySpan(count).end; item < end; ++item)
#endif

/// For n >= 0.
INLINE int divide(int n, Divisor by)
{
#if GRAIN == 1
    const uint high = mul_hi((uint)n, by.multiplier);
#else
    const uint high = ((ulong)(uint)n * by.multiplier) >> 32;
#endif
    return (high + n) >> by.shift;
}

/// Takes the lowest digit off a number in mixed bases, and returns it.
INLINE int takeDigit(int* number, Divisor base)
{
    const int rest = divide(*number, base), digit = *number - rest * base.value;
    *number = rest;
    return digit;
}

typedef struct
{
    int n, y, x;
} Pixel;

INLINE Pixel pixelAt(Pixels pixels, int index)
{
    Pixel pixel;
    pixel.x = takeDigit(&index, pixels.width);
    pixel.y = takeDigit(&index, pixels.height);
    pixel.n = index;
    return pixel;
}

INLINE bool isInside(Planes planes, int y, int x)
{
    return ((uint)y < (uint)planes.height) & ((uint)x < (uint)planes.width);
}

INLINE int offsetAt(Planes planes, int n, int y, int x)
{
    return n * planes.batchStride + y * planes.rowStride + x * planes.columnStride;
}

// Half is only stored, which needs no extension. These move it in one access: GPU compilers do not know
// how a half pointer is aligned, and would fetch value by value.

#if VEC == 16
typedef uint8 Halves;
#elif VEC == 8
typedef uint4 Halves;
#else
typedef uint2 Halves;
#endif

// A CPU moves a vector at any address. These types say so, since PoCL 3.1's vload_halfN may crash at an odd one, and
// its vstoreN takes several steps.
#if GRAIN > 1
typedef floatv __attribute__((aligned(4))) StoredFloats;
typedef Halves __attribute__((aligned(2))) StoredHalves;
#else
typedef floatv StoredFloats;
typedef Halves StoredHalves;
#endif

INLINE Halves toHalves(floatv value)
{
    Halves bits;
    PASTE(vstore_half, VEC)(value, 0, (half*)&bits);
    return bits;
}

INLINE floatv fromHalves(Halves bits)
{
    return PASTE(vload_half, VEC)(0, (const half*)&bits);
}

INLINE floatv loadHalves(global const half* from)
{
    return fromHalves(*(global const StoredHalves*)from);
}

INLINE void storeHalves(floatv value, global half* to)
{
    *(global StoredHalves*)to = toHalves(value);
}

#if VEC == 8
/// A mask that keeps the first `count` halves.
INLINE Halves firstHalves(int count)
{
    const int4 left = count - (int4)(0, 2, 4, 6);
    return (as_uint4(left > 0) & 0xffff) | as_uint4(left > 1);
}
#endif

/// The larger of the two, or NaN if either is.
#define MAX_OR_NAN(a, b) ((((a) > (b)) | ((a) != (a))) ? (a) : (b))
#define MIN_OR_NAN(a, b) ((((a) < (b)) | ((a) != (a))) ? (a) : (b))
