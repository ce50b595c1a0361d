// Vector code that is written once and compiled for each instruction set.
//
// A loop is a template over V, which is `float` or one of the compiler's vectors of floats. Arithmetic means the same
// on both, so a compiler without vectors gets the same loops on plain floats. Compare only through ifLess() and
// ifEqual().
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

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
#include <immintrin.h>
#define OCLNET_HAS_AVX 1
#define OCLNET_AVX2 __attribute__((target("avx2,fma,prfchw")))
#define OCLNET_AVX512 __attribute__((target("avx512f,avx512vl,avx512dq,avx512bw,fma,prfchw")))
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
OCLNET_AVX2 __attribute__((flatten)) auto runOnAvx2(const Arguments&... arguments)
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
OCLNET_INLINE void fillLanes(V& vector, float value)
{
    vector = value - V{};
}

/// values < bounds ? bounds : values
template <class V>
OCLNET_INLINE void raiseTo(const V& bounds, V& values)
{
    values = ifLess(values, bounds, bounds, values);
}

/// bounds < values ? bounds : values
template <class V>
OCLNET_INLINE void lowerTo(const V& bounds, V& values)
{
    values = ifLess(bounds, values, bounds, values);
}

/// Reads the first `count` lanes, and zeroes the others.
template <class V>
OCLNET_INLINE void readLanes(V& vector, const float* source, int count)
{
    float values[lanes<V>] = {};
    OCLNET_UNROLL
    for (int lane = 0; lane < lanes<V>; ++lane)
        if (lane < count)
            values[lane] = source[lane];
    vector = load<V>(values);
}

/// Stores the first `count` lanes.
template <class V>
OCLNET_INLINE void storeFirst(float* destination, const V& vector, int count)
{
    if (count == lanes<V>)
        return store(destination, vector);
    float values[lanes<V>];
    store(values, vector);
    int done = 0;
    OCLNET_UNROLL
    for (int piece = lanes<V> / 2; piece > 0; piece /= 2)
        if (count & piece)
        {
            std::memcpy(destination + done, values + done, piece * sizeof(float));
            done += piece;
        }
}

#if OCLNET_HAS_AVX
// Where GCC reads a broadcast without the instruction set, it builds the vector a lane at a time.
OCLNET_AVX2 inline void fillLanes(Vector<8>& vector, float value)
{
    vector = _mm256_set1_ps(value);
}

OCLNET_AVX512 inline void fillLanes(Vector<16>& vector, float value)
{
    vector = _mm512_set1_ps(value);
}

// It does not find these instructions where the bounds are constants.
OCLNET_AVX2 inline void raiseTo(const Vector<8>& bounds, Vector<8>& values)
{
    values = _mm256_max_ps(bounds, values);
}

OCLNET_AVX512 inline void raiseTo(const Vector<16>& bounds, Vector<16>& values)
{
    values = _mm512_maskz_max_ps(0xffff, bounds, values);
}

OCLNET_AVX2 inline void lowerTo(const Vector<8>& bounds, Vector<8>& values)
{
    values = _mm256_min_ps(bounds, values);
}

OCLNET_AVX512 inline void lowerTo(const Vector<16>& bounds, Vector<16>& values)
{
    values = _mm512_maskz_min_ps(0xffff, bounds, values);
}

OCLNET_AVX2 inline void readLanes(Vector<8>& vector, const float* source, int count)
{
    const __m256i numbers = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    vector = _mm256_maskload_ps(source, _mm256_cmpgt_epi32(_mm256_set1_epi32(count), numbers));
}

OCLNET_AVX512 inline void readLanes(Vector<16>& vector, const float* source, int count)
{
    vector = _mm512_maskz_loadu_ps(static_cast<__mmask16>((1 << count) - 1), source);
}

OCLNET_AVX512 inline void storeFirst(float* destination, const Vector<16>& vector, int count)
{
    _mm512_mask_storeu_ps(destination, static_cast<__mmask16>((1 << count) - 1), vector);
}
#endif

template <class V>
OCLNET_INLINE V broadcast(float value)
{
    V vector;
    fillLanes(vector, value);
    return vector;
}

/// `count` values, and zeros in the other lanes.
template <class V>
OCLNET_INLINE V loadFirst(const float* source, int count)
{
    V vector;
    readLanes(vector, source, count);
    return vector;
}

#if OCLNET_HAS_VECTORS
/// The vector of 32-bit integers that is as wide as V. A cast between the two keeps the bits.
template <class V>
using Bits = decltype(V{} < broadcast<V>(0));
#endif

/// A vector whose lanes have the bits of `masks`, each -1 or 0.
template <class V>
OCLNET_INLINE V loadMask(const int* masks)
{
    V mask;
    std::memcpy(&mask, masks, sizeof mask);
    return mask;
}

/// `then` in the lanes that the mask has, and `otherwise` in the others.
template <class V>
OCLNET_INLINE V select(const V& mask, const V& then, const V& otherwise)
{
#if OCLNET_HAS_VECTORS
    return (V)(((Bits<V>)then & (Bits<V>)mask) | ((Bits<V>)otherwise & ~(Bits<V>)mask));
#else
    int bits;
    std::memcpy(&bits, &mask, sizeof bits);
    return bits != 0 ? then : otherwise;
#endif
}

/// The value in the lanes whose mask is -1, and zero in those where it is 0.
template <class V>
OCLNET_INLINE V masked(const V& value, const int* masks)
{
    return select(loadMask<V>(masks), value, V{});
}

/// of[first][end] is the mask of the lanes [first, end).
struct LaneMasks
{
    alignas(sizeof(int[maxLanes])) int of[maxLanes + 1][maxLanes + 1][maxLanes] = {};

    constexpr LaneMasks()
    {
        for (int first = 0; first <= maxLanes; ++first)
            for (int end = first; end <= maxLanes; ++end)
                for (int lane = first; lane < end; ++lane)
                    of[first][end][lane] = -1;
    }
};
extern const LaneMasks laneMasks;

template <class V>
OCLNET_INLINE V maskOf(int first, int end)
{
    return loadMask<V>(laneMasks.of[first][end]);
}

#if OCLNET_HAS_SHUFFLES
template <int First, class V, int... Lane>
OCLNET_INLINE V everySecondFrom(const V& low, const V& high, std::integer_sequence<int, Lane...>)
{
    if constexpr (lanes<V> == 8)
    {
        // In two steps, each of which is one cheap instruction.
        const V withinHalves =
            __builtin_shufflevector(low, high, (First + Lane % 2 * 2 + Lane / 2 % 2 * 8 + Lane / 4 * 4)...);
        using Pairs = double __attribute__((vector_size(32)));
        return (V)__builtin_shufflevector((Pairs)withinHalves, (Pairs)withinHalves, 0, 2, 1, 3);
    }
    else
        return __builtin_shufflevector(low, high, (First + 2 * Lane)...);
}
#endif

/// source[First], source[First + 2], ..., where First is 0 or 1. It reads 2 * lanes values either way.
template <class V, int First = 0>
OCLNET_INLINE V loadEverySecond(const float* source)
{
#if OCLNET_HAS_SHUFFLES
    return everySecondFrom<First>(load<V>(source), load<V>(source + lanes<V>),
                                  std::make_integer_sequence<int, lanes<V>>());
#else
    float values[lanes<V>];
    for (int lane = 0; lane < lanes<V>; ++lane)
        values[lane] = source[First + 2 * lane];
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

#if OCLNET_HAS_SHUFFLES
template <int First, class V, int... Lane>
OCLNET_INLINE V zipFrom(const V& a, const V& b, std::integer_sequence<int, Lane...>)
{
    return __builtin_shufflevector(a, b, (First + Lane / 2 + Lane % 2 * lanes<V>)...);
}
#endif

/// The lanes of `a` and `b` in turn fill `low` and then `high`, which are other variables than those.
template <class V>
OCLNET_INLINE void zip(const V& a, const V& b, V& low, V& high)
{
#if OCLNET_HAS_SHUFFLES
    low = zipFrom<0>(a, b, std::make_integer_sequence<int, lanes<V>>());
    high = zipFrom<lanes<V> / 2>(a, b, std::make_integer_sequence<int, lanes<V>>());
#else
    float apart[2][lanes<V>], zipped[2 * lanes<V>];
    store(apart[0], a);
    store(apart[1], b);
    for (int i = 0; i < 2 * lanes<V>; ++i)
        zipped[i] = apart[i % 2][i / 2];
    low = load<V>(zipped);
    high = load<V>(zipped + lanes<V>);
#endif
}

template <class V>
OCLNET_INLINE float sumOfLanes(const V& vector)
{
    float values[lanes<V>];
    store(values, vector);
    if constexpr (4 < lanes<V>)
    {
        using Half = Vector<lanes<V> / 2>;
        return sumOfLanes(load<Half>(values) + load<Half>(values + lanes<Half>));
    }
    else if constexpr (lanes<V> == 4)
        return (values[0] + values[2]) + (values[1] + values[3]);
    else
        return values[0];
}

/// Asks for memory that will be read soon, but not next.
OCLNET_INLINE void prefetch([[maybe_unused]] const float* address)
{
#if OCLNET_HAS_VECTORS
    __builtin_prefetch(address, 0, 2);
#endif
}

/// The same, into the first cache.
OCLNET_INLINE void prefetchNear([[maybe_unused]] const float* address)
{
#if OCLNET_HAS_VECTORS
    __builtin_prefetch(address, 0, 3);
#endif
}

/// Asks for memory that will be written soon, which another core may have to give up.
OCLNET_INLINE void prefetchToWrite([[maybe_unused]] float* address)
{
#if OCLNET_HAS_VECTORS
    __builtin_prefetch(address, 1, 3);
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
