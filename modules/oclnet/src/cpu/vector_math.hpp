// Functions of each lane of a V, good to a few units in the last place. A NaN stays a NaN through all of them.
#pragma once

#include "cpu/simd.hpp"

#include <cmath>
#include <limits>

namespace cv::oclnet::cpu {

constexpr float infinity = std::numeric_limits<float>::infinity();

template <class V>
OCLNET_INLINE V atLeast(const V& x, float bound)
{
    V result = x;
    raiseTo(broadcast<V>(bound), result);
    return result;
}

template <class V>
OCLNET_INLINE V atMost(const V& x, float bound)
{
    V result = x;
    lowerTo(broadcast<V>(bound), result);
    return result;
}

template <class V>
OCLNET_INLINE V clip(const V& x, float low, float high)
{
    return atMost(atLeast(x, low), high);
}

template <class V>
OCLNET_INLINE V larger(const V& a, const V& b)
{
    return ifEqual(a, a, ifLess(b, a, a, b), a);
}

template <class V>
OCLNET_INLINE V smaller(const V& a, const V& b)
{
    return ifEqual(a, a, ifLess(a, b, a, b), a);
}

template <class V>
OCLNET_INLINE V ifNegative(const V& x, const V& then, const V& otherwise)
{
    return ifLess(x, V{}, then, otherwise);
}

#if OCLNET_HAS_VECTORS

constexpr int mantissaBits = 23, exponentBias = 127;
/// ln 2 in two parts, of which the first has so few bits that its product with an exponent is exact.
constexpr float ln2High = 0.693145751953125f, ln2Low = 1.42860682e-6f;

/// e^x as 2^exponent * (1 + rest).
template <class V>
struct SplitExp
{
    Bits<V> exponent;
    V rest;

    OCLNET_INLINE explicit SplitExp(const V& x)
    {
        // Adding 1.5 * 2^23 rounds to a whole number, and leaves that number in the low bits.
        const V rounder = broadcast<V>(12582912.f);
        const V shifted = x * 1.44269504f + rounder, whole = shifted - rounder;
        exponent = (Bits<V>)shifted - (Bits<V>)rounder;
        const V r = x - whole * ln2High - whole * ln2Low;
        const V tail = 1.f / 24 + r * (1.f / 120 + r * (1.f / 720 + r * (1.f / 5040)));
        rest = r + r * r * (0.5f + r * (1.f / 6 + r * tail));
    }
};

template <class V>
OCLNET_INLINE V powerOfTwo(const Bits<V>& exponent)
{
    return (V)(((exponent + exponentBias) & 0xff) << mantissaBits);
}

template <class V>
OCLNET_INLINE V exponential(const V& x)
{
    // Scaling in two halves reaches both the subnormal numbers and infinity.
    const SplitExp<V> split(clip(x, -105.f, 89.f));
    const Bits<V> half = split.exponent >> 1;
    return (1.f + split.rest) * powerOfTwo<V>(half) * powerOfTwo<V>(split.exponent - half);
}

/// e^x for x up to 0. It gives 0 in place of most subnormal numbers.
template <class V>
OCLNET_INLINE V decay(const V& x)
{
    const SplitExp<V> split(atLeast(x, -88.f));
    return (1.f + split.rest) * powerOfTwo<V>(split.exponent);
}

/// Beside 1, the subnormal numbers do not matter. It overflows a little early, from x = 88.4 on.
template <class V>
OCLNET_INLINE V onePlusExponential(const V& x)
{
    const SplitExp<V> split(clip(x, -30.f, 89.f));
    return (1.f + split.rest) * powerOfTwo<V>(split.exponent) + 1.f;
}

/// e^x - 1, for x up to 88.
template <class V>
OCLNET_INLINE V exponentialMinusOne(const V& x)
{
    const SplitExp<V> split(atLeast(x, -30.f));
    const V scale = powerOfTwo<V>(split.exponent);
    return scale * split.rest + (scale - 1.f);
}

template <class V>
OCLNET_INLINE V logarithm(const V& x)
{
    constexpr int sqrtHalfBits = 0x3f3504f3, subnormalShift = 24;
    const V leastNormal = broadcast<V>(std::numeric_limits<float>::min());
    const V shift = ifLess(x, leastNormal, broadcast<V>(subnormalShift), V{});
    const Bits<V> bits = (Bits<V>)ifLess(x, leastNormal, x * float(1 << subnormalShift), x) & 0x7fffffff;

    // x = 2^exponent * m with m within a factor of sqrt(2) of 1, and ln m = 2 atanh((m - 1) / (m + 1)).
    const Bits<V> fromSqrtHalf = bits - sqrtHalfBits;
    const V exponent = __builtin_convertvector(fromSqrtHalf >> mantissaBits, V) - shift;
    const V m = (V)((fromSqrtHalf & ((1 << mantissaBits) - 1)) + sqrtHalfBits);
    const V s = (m - 1.f) / (m + 1.f), s2 = s * s;
    const V series = s * (2.f + s2 * (2.f / 3 + s2 * (2.f / 5 + s2 * (2.f / 7 + s2 * (2.f / 9)))));
    const V finite = exponent * ln2High + (exponent * ln2Low + series);

    const V notPositive =
        ifEqual(x, V{}, broadcast<V>(-infinity), broadcast<V>(std::numeric_limits<float>::quiet_NaN()));
    return ifLess(V{}, x, ifLess(x, broadcast<V>(infinity), finite, x), notPositive);
}

#else

inline float exponential(float x)
{
    return std::exp(x);
}

inline float decay(float x)
{
    return std::exp(x);
}

inline float onePlusExponential(float x)
{
    return 1 + std::exp(x);
}

inline float exponentialMinusOne(float x)
{
    return std::expm1(x);
}

inline float logarithm(float x)
{
    return std::log(x);
}

#endif

template <class V>
OCLNET_INLINE V sigmoid(const V& x)
{
    return 1.f / onePlusExponential(-x);
}

template <class V>
OCLNET_INLINE V hyperbolicTangent(const V& x)
{
    const V e = exponentialMinusOne(2.f * atMost(x, 10.f));
    return e / (e + 2.f);
}

template <class V>
OCLNET_INLINE V mish(const V& x)
{
    // tanh(ln(1 + e)) = n / (n + 2) with n = e * (e + 2), which is 1 to the last bit from x = 20 on.
    const V e = exponential(atMost(x, 20.f)), n = e * (e + 2.f);
    return x * (n / (n + 2.f));
}

/// x times the normal distribution's share below x. The share beyond |x| is Abramowitz and Stegun's formula 26.2.17,
/// which is off by less than 7.5e-8.
template <class V>
OCLNET_INLINE V gelu(const V& x)
{
    const V t = 1.f / (1.f + 0.2316419f * ifNegative(x, -x, x));
    const V series = 0.127414796f + t * (-0.142248368f + t * (0.710706871f + t * (-0.726576014f + t * 0.530702715f)));
    const V beyond = t * series * decay(-0.5f * x * x);
    return x * ifNegative(x, beyond, 1.f - beyond);
}

} // namespace cv::oclnet::cpu
