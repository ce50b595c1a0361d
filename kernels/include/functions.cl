// The element-wise functions. With a constant `kind`, the compiler keeps only that one.
//   ONLY_COMMON  if defined as 1, leaves out the rarer ones, which are slow to build
#include "include/common.cl"

/// Unlike clamp(), keeps a NaN.
INLINE floatv clip(floatv x, float low, float high)
{
    x = x < low ? (floatv)low : x;
    return x > high ? (floatv)high : x;
}

INLINE floatv sigmoid(floatv x)
{
    return 1.f / (1.f + exp(-x));
}

/// tanh(softplus(x)) is n / (n + 2) with n = e^x (e^x + 2), which is 1 in floats from x = 20 on.
INLINE floatv mish(floatv x)
{
    const floatv e = exp(x > 20.f ? (floatv)20.f : x), n = e * (e + 2.f);
    return x * (n / (n + 2.f));
}

INLINE floatv unary(int kind, floatv x, float alpha, float beta)
{
    switch (kind)
    {
    case UNARY_RELU: return x < 0.f ? (floatv)0.f : x;
    case UNARY_LEAKY_RELU: return x < 0.f ? alpha * x : x;
    case UNARY_RAMP: return (x < 0.f ? (floatv)0.f : x) + alpha * x;
    case UNARY_CLIP: return clip(x, alpha, beta);
    case UNARY_AFFINE: return alpha * x + beta;
    case UNARY_HARD_SIGMOID: return clip(alpha * x + beta, 0.f, 1.f);
    case UNARY_HARD_SWISH: return x * clip(x * (1.f / 6) + 0.5f, 0.f, 1.f);
    case UNARY_ABS: return fabs(x);
    case UNARY_EXP: return exp(x);
    case UNARY_SIGMOID: return sigmoid(x);
    case UNARY_SWISH: return x * sigmoid(x);
#if !ONLY_COMMON
    case UNARY_ELU: return beta * (x < 0.f ? alpha * expm1(x) : x);
    case UNARY_MISH: return mish(x);
    case UNARY_TANH: return tanh(x);
    case UNARY_SOFTPLUS: return (x < 0.f ? (floatv)0.f : x) + log1p(exp(-fabs(x)));
    case UNARY_GELU: return 0.5f * x * (1.f + erf(x * M_SQRT1_2_F));
    case UNARY_GELU_TANH: return x * sigmoid(1.5957691216f * (x + 0.044715f * x * x * x));
    case UNARY_ERF: return erf(x);
    case UNARY_LOG: return log(x);
    case UNARY_SQRT: return sqrt(x);
    case UNARY_RECIPROCAL: return 1.f / x;
    case UNARY_FLOOR: return floor(x);
    case UNARY_CEIL: return ceil(x);
    case UNARY_TRUNCATE: return trunc(x);
#endif
    default: return x;
    }
}

/// OpenCL lets a quotient be 2.5 ulp off, so 21 / 7 may fall short of 3, and then be cut to 2. One correction mends it.
INLINE floatv quotient(floatv a, floatv b)
{
    const floatv rough = a / b, corrected = rough + fma(-rough, b, a) / b;
    return fabs(corrected) < INFINITY && rough != 0.f ? corrected : rough;
}

INLINE floatv binary(int kind, floatv a, floatv b)
{
    switch (kind)
    {
    case BINARY_ADD: return a + b;
    case BINARY_SUB: return a - b;
    case BINARY_MUL: return a * b;
    case BINARY_DIV: return quotient(a, b);
#if !ONLY_COMMON
    case BINARY_POW: return all(b == 2.f) ? a * a : pow(a, b);
#endif
    case BINARY_MIN: return MIN_OR_NAN(a, b);
    case BINARY_MAX: return MAX_OR_NAN(a, b);
    case BINARY_PRELU: return a < 0.f ? a * b : a;
    case BINARY_EQUAL: return a == b ? (floatv)1.f : (floatv)0.f;
    case BINARY_KEEP_IF: return b != 0.f ? a : (floatv)0.f;
    default: return b == 0.f ? a : (floatv)0.f;
    }
}
