// What the OpenCL C of graph/function_table.inc is written with.
#include "include/common.cl"

#if PTX // which promises that the quick functions are good to a few units in the last place
#define exponential(x) native_exp(x)
#define reciprocal(x) native_recip(x)
#else
#define exponential(x) exp(x)
#define reciprocal(x) (1.f / (x))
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
