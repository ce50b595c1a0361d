// What the OpenCL C of graph/function_table.inc is written with.
#include "include/common.cl"

#if PTX // which promises that the quick functions are good to a few units in the last place
#define exponential(x) native_exp(x)
#define reciprocal(x) native_recip(x)
#elif GRAIN > 1
/// Good to about a unit in the last place, in fewer instructions than exp(). It is 0 below 2^-126.5, which avoids
/// nearly all the subnormal numbers that slow a CPU down, and infinite from 2^127.5 on.
INLINE floatv exponential(floatv x)
{
    x = x < -88.f ? (floatv)-88.f : x;
    x = x > 89.f ? (floatv)89.f : x;
    // x = n ln 2 + rest. Adding `whole` rounds n, and leaves the exponent's field for 2^n in the lowest bits.
    const float whole = 0x1.8p23f + 127;
    const floatv shifted = x * M_LOG2E_F + whole, n = shifted - whole;
    const floatv rest = (x - n * 0.693359375f) + n * 2.12194440e-4f;
    const floatv series =
        0.49999994f + rest * (0.16666521f + rest * (0.04166839f + rest * (0.00836871f + rest * 0.00138146f)));
    return (1.f + rest * (1.f + rest * series)) * PASTE(as_float, VEC)(PASTE(as_uint, VEC)(shifted) << 23);
}
#define reciprocal(x) (1.f / (x))
#else
#define exponential(x) exp(x)
#define reciprocal(x) (1.f / (x))
#endif

/// e^x for x <= 0.
#if GRAIN == 1
#define softmaxWeight(x) exp(x)
#else
#define softmaxWeight(x) exponential(x)
#endif

/// Unlike fmax(), keeps a NaN.
INLINE floatv positivePart(floatv x)
{
    return x < 0.f ? (floatv)0.f : x;
}

/// Unlike clamp(), keeps a NaN.
INLINE floatv clip(floatv x, float low, float high)
{
    x = x < low ? (floatv)low : x;
    return x > high ? (floatv)high : x;
}

INLINE floatv truth(intv comparison)
{
    return comparison ? (floatv)1.f : (floatv)0.f;
}

INLINE floatv sigmoid(floatv x)
{
    return reciprocal(1.f + exponential(-x));
}

/// tanh(softplus(x)) is n / (n + 2) with n = e^x (e^x + 2), which is 1 in floats from x = 20 on.
INLINE floatv mish(floatv x)
{
    const floatv e = exponential(x > 20.f ? (floatv)20.f : x), n = e * (e + 2.f);
    return x * (n / (n + 2.f));
}

/// x times the normal distribution's share below x. The share beyond |x| is Abramowitz and Stegun's formula 26.2.17,
/// which is off by less than 7.5e-8.
INLINE floatv gelu(floatv x)
{
    const floatv t = reciprocal(1.f + 0.2316419f * fabs(x));
    const floatv series =
        0.127414796f + t * (-0.142248368f + t * (0.710706871f + t * (-0.726576014f + t * 0.530702715f)));
    const floatv beyond = t * series * exponential(-0.5f * x * x);
    return x * (x < 0.f ? beyond : 1.f - beyond);
}

/// OpenCL lets a quotient be 2.5 ulp off, so 21 / 7 may fall short of 3, and then be cut to 2. One correction mends it.
INLINE floatv quotient(floatv a, floatv b)
{
    const floatv rough = a / b, corrected = rough + fma(-rough, b, a) / b;
    return fabs(corrected) < INFINITY && rough != 0.f ? corrected : rough;
}

/// The rest of a / b with the sign of b.
INLINE floatv modulo(floatv a, floatv b)
{
    const floatv rest = fmod(a, b);
    return copysign(rest != 0.f && (rest < 0.f) != (b < 0.f) ? rest + b : rest, b);
}
