// Vector code that is written once and compiled for each instruction set.
//
// A loop is a template over V, which is `float` or one of the compiler's vectors of floats. Arithmetic, comparisons
// and `?:` mean the same on both, so a compiler without vectors gets the same loops on plain floats.
#pragma once

#include <cstddef>
#include <cstring>

#if defined(__GNUC__)
#define OCLNET_HAS_VECTORS 1
/// For whatever handles a V: only by being inlined does it take on the instruction set of vectorized().
#define OCLNET_INLINE inline __attribute__((always_inline))
#define OCLNET_INLINE_LAMBDA __attribute__((always_inline))
#define OCLNET_UNROLL _Pragma("GCC unroll 16")
// The warning is about passing wide vectors in calls, and inlining leaves none.
#pragma GCC diagnostic ignored "-Wpsabi"
#else
#define OCLNET_HAS_VECTORS 0
#define OCLNET_INLINE inline
#define OCLNET_INLINE_LAMBDA
#define OCLNET_UNROLL
#endif

#if OCLNET_HAS_VECTORS && (defined(__x86_64__) || defined(__i386__))
#define OCLNET_HAS_AVX2 1
#else
#define OCLNET_HAS_AVX2 0
#endif

namespace cv::oclnet::cpu {

#if OCLNET_HAS_VECTORS
using BaselineVector = float __attribute__((vector_size(16)));
#else
using BaselineVector = float;
#endif

template <class V>
constexpr int lanes = sizeof(V) / sizeof(float);

/// The most lanes that any V has.
constexpr int maxLanes = 8;

/// Whether the processor has AVX2 and FMA, and cv::setUseOptimized() allows them.
bool useAvx2();

#if OCLNET_HAS_AVX2
using Avx2Vector = float __attribute__((vector_size(32)));

template <class Loop, class... Arguments>
__attribute__((target("avx2,fma"))) auto runOnAvx2(const Arguments&... arguments)
{
    return Loop::template run<Avx2Vector>(arguments...);
}
#endif

/// Calls Loop::run<V>(arguments...) with the widest V that the processor has.
template <class Loop, class... Arguments>
auto vectorized(const Arguments&... arguments)
{
#if OCLNET_HAS_AVX2
    if (useAvx2())
        return runOnAvx2<Loop>(arguments...);
#endif
    return Loop::template run<BaselineVector>(arguments...);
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

/// source[0], source[2], ... It reads 2 * lanes values, so one beyond the last that it returns.
template <class V>
OCLNET_INLINE V loadEverySecond(const float* source)
{
#if OCLNET_HAS_VECTORS && (defined(__clang__) || __GNUC__ >= 12)
    const V low = load<V>(source), high = load<V>(source + lanes<V>);
    if constexpr (lanes<V> == 8)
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
    else
    {
        for (int i = 0; i < count; ++i)
            destination[i] = source[i * step];
    }
}

} // namespace cv::oclnet::cpu
