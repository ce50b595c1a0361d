// Vector code that is written once and compiled for each instruction set.
//
// A loop is a template over V, which is `float` or one of the compiler's vectors of floats. Arithmetic means the same
// on both, so a compiler without vectors gets the same loops on plain floats. Compare only through ifLess() and
// ifEqual().
#pragma once

#include <cstddef>
#include <cstring>

#if defined(__GNUC__)
#define OCLNET_HAS_VECTORS 1
/// For whatever handles a V: only by being inlined does it take on the instruction set of vectorized().
#define OCLNET_INLINE inline __attribute__((always_inline))
#define OCLNET_INLINE_LAMBDA __attribute__((always_inline))
#define OCLNET_UNROLL _Pragma("GCC unroll 24")
// The warning is about passing wide vectors in calls, and inlining leaves none.
#pragma GCC diagnostic ignored "-Wpsabi"
#else
#define OCLNET_HAS_VECTORS 0
#define OCLNET_INLINE inline
#define OCLNET_INLINE_LAMBDA
#define OCLNET_UNROLL
#endif

#if OCLNET_HAS_VECTORS && (defined(__x86_64__) || defined(__i386__))
#define OCLNET_HAS_AVX 1
#define OCLNET_AVX512 __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,fma")))
#else
#define OCLNET_HAS_AVX 0
#endif

#if OCLNET_HAS_VECTORS && (defined(__clang__) || __GNUC__ >= 12)
#define OCLNET_HAS_SHUFFLES 1
#else
#define OCLNET_HAS_SHUFFLES 0
#endif

namespace cv::oclnet::cpu {

#if OCLNET_HAS_VECTORS
template <int Lanes>
struct VectorOf
{
    // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias that depends on a parameter
    typedef float Type __attribute__((vector_size(Lanes * sizeof(float))));
};
template <int Lanes>
using Vector = typename VectorOf<Lanes>::Type;
/// SSE2, or NEON.
using BaselineVector = Vector<4>;
#else
template <int Lanes>
using Vector = float;
using BaselineVector = float;
#endif

template <class V>
constexpr int lanes = sizeof(V) / sizeof(float);

/// The most lanes that any V has.
constexpr int maxLanes = 16;

/// How many of V the processor's registers hold.
template <class V>
#ifdef __aarch64__
constexpr int registers = 32;
#else
constexpr int registers = lanes<V> == 16 ? 32 : 16;
#endif

/// The lanes of the widest vectors that the processor has and that cv::setUseOptimized() allows: 16 with AVX-512, 8
/// with AVX2 and FMA, and else those of the baseline.
int widestLanes();
/// For tests, which so reach the loops of narrower processors.
void limitLanes(int most);

#if OCLNET_HAS_AVX
template <class Loop, class... Arguments>
__attribute__((target("avx2,fma"))) auto runOnAvx2(const Arguments&... arguments)
{
    return Loop::template run<Vector<8>>(arguments...);
}

template <class Loop, class... Arguments>
OCLNET_AVX512 __attribute__((flatten)) auto runOnAvx512(const Arguments&... arguments)
{
    return Loop::template run<Vector<16>>(arguments...);
}
#endif

/// Calls Loop::run<V>(arguments...) with the widest V that the processor has.
template <class Loop, class... Arguments>
auto vectorized(const Arguments&... arguments)
{
#if OCLNET_HAS_AVX
    const int widest = widestLanes();
    if (widest == 16)
        return runOnAvx512<Loop>(arguments...);
    if (widest == 8)
        return runOnAvx2<Loop>(arguments...);
#endif
    return Loop::template run<BaselineVector>(arguments...);
}

template <class V>
OCLNET_INLINE void replaceWhereLess(const V& a, const V& b, const V& with, V& values)
{
    values = a < b ? with : values;
}

template <class V>
OCLNET_INLINE void replaceWhereEqual(const V& a, const V& b, const V& with, V& values)
{
    values = a == b ? with : values;
}

#if OCLNET_HAS_AVX
// GCC settles the type of a comparison's result where it reads it, and AVX-512's masks are of another type.
OCLNET_AVX512 inline void replaceWhereLess(const Vector<16>& a, const Vector<16>& b, const Vector<16>& with,
                                           Vector<16>& values)
{
    values = a < b ? with : values;
}

OCLNET_AVX512 inline void replaceWhereEqual(const Vector<16>& a, const Vector<16>& b, const Vector<16>& with,
                                            Vector<16>& values)
{
    values = a == b ? with : values;
}
#endif

/// a < b ? then : otherwise
template <class V>
OCLNET_INLINE V ifLess(const V& a, const V& b, const V& then, const V& otherwise)
{
    V result = otherwise;
    replaceWhereLess(a, b, then, result);
    return result;
}

/// a == b ? then : otherwise
template <class V>
OCLNET_INLINE V ifEqual(const V& a, const V& b, const V& then, const V& otherwise)
{
    V result = otherwise;
    replaceWhereEqual(a, b, then, result);
    return result;
}

template <class V>
OCLNET_INLINE V load(const float* source)
{
    V value;
    std::memcpy(&value, source, sizeof value);
    return value;
}

template <class V>
OCLNET_INLINE void store(float* destination, const V& value)
{
    std::memcpy(destination, &value, sizeof value);
}

template <class V>
OCLNET_INLINE V broadcast(float value)
{
    return value - V{};
}

#if OCLNET_HAS_VECTORS
/// The vector of 32-bit integers that is as wide as V. A cast between the two keeps the bits.
template <class V>
using Bits = decltype(V{} < broadcast<V>(0));
#endif

/// The value in the lanes whose mask is -1, and zero in those where it is 0.
template <class V>
OCLNET_INLINE V masked(const V& value, const int* masks)
{
#if OCLNET_HAS_VECTORS
    Bits<V> bits;
    std::memcpy(&bits, masks, sizeof bits);
    return (V)((Bits<V>)value & bits);
#else
    return *masks ? value : 0;
#endif
}

/// source[0], source[2], ... It reads 2 * lanes values, so one beyond the last that it returns.
template <class V>
OCLNET_INLINE V loadEverySecond(const float* source)
{
#if OCLNET_HAS_SHUFFLES
    const V low = load<V>(source), high = load<V>(source + lanes<V>);
    if constexpr (lanes<V> == 16)
        return __builtin_shufflevector(low, high, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    else if constexpr (lanes<V> == 8)
    {
        // In two steps, each of which is one cheap instruction.
        const V withinHalves = __builtin_shufflevector(low, high, 0, 2, 8, 10, 4, 6, 12, 14);
        using Pairs = double __attribute__((vector_size(32)));
        return (V)__builtin_shufflevector((Pairs)withinHalves, (Pairs)withinHalves, 0, 2, 1, 3);
    }
    else
        return __builtin_shufflevector(low, high, 0, 2, 4, 6);
#else
    float values[lanes<V>];
    for (int lane = 0; lane < lanes<V>; ++lane)
        values[lane] = source[2 * lane];
    return load<V>(values);
#endif
}

/// Lane l is lane positions[l] - first of `values`.
template <class V>
OCLNET_INLINE V pick(const V& values, const int* positions, int first)
{
#if OCLNET_HAS_VECTORS && !defined(__clang__)
    Bits<V> order;
    std::memcpy(&order, positions, sizeof order);
    return __builtin_shuffle(values, order - first);
#else
    float all[lanes<V>], picked[lanes<V>];
    store(all, values);
    OCLNET_UNROLL
    for (int lane = 0; lane < lanes<V>; ++lane)
        picked[lane] = all[positions[lane] - first];
    return load<V>(picked);
#endif
}

template <class V>
OCLNET_INLINE float sumOfLanes(const V& vector)
{
    float values[lanes<V>], sum = 0;
    store(values, vector);
    OCLNET_UNROLL
    for (const float value : values)
        sum += value;
    return sum;
}

/// Asks for memory that will be read soon, but not next.
OCLNET_INLINE void prefetch([[maybe_unused]] const float* address)
{
#if OCLNET_HAS_VECTORS
    __builtin_prefetch(address, 0, 2);
#endif
}

/// destination[i] = source[i * step], for rows too short to be worth a call. The two do not overlap.
template <class V>
OCLNET_INLINE void copyRow(const float* source, int step, float* destination, int count)
{
    constexpr int width = lanes<V>;
    if (step == 1 && count >= width)
    {
        const ptrdiff_t lastVector = count - width;
        for (ptrdiff_t i = 0; i < lastVector; i += width)
            store(destination + i, load<V>(source + i));
        store(destination + lastVector, load<V>(source + lastVector));
    }
    else if (step == 2 && count > width)
    {
        // The last value goes alone, since what follows it may not be read.
        const ptrdiff_t last = count - 1, lastVector = last - width;
        for (ptrdiff_t i = 0; i < lastVector; i += width)
            store(destination + i, loadEverySecond<V>(source + 2 * i));
        store(destination + lastVector, loadEverySecond<V>(source + 2 * lastVector));
        destination[last] = source[2 * last];
    }
    else if constexpr (width > 4)
        copyRow<Vector<width / 2>>(source, step, destination, count);
    else
    {
        for (int i = 0; i < count; ++i)
            destination[i] = source[i * step];
    }
}

} // namespace cv::oclnet::cpu
