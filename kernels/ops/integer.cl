// Arithmetic on 32-bit integers, an element a work-item. Each tensor holds words, which are floats or the bits of
// integers, as graph::prim::Integer says.
#include "include/any_layout.cl"

/// As graph::prim::Integer::Kind.
enum
{
    FROM_FLOAT,
    TO_FLOAT,
    WRAP,
    UNSIGNED,
    ADD,
    SUB,
    MUL,
    DIV,
    REMAINDER,
    MODULO,
    POW,
    REAL_POW,
    MINIMUM,
    MAXIMUM,
    EQUAL,
    LESS,
    LESS_OR_EQUAL,
    KEEP_IF,
    KEEP_UNLESS
};

/// Does not fit, and has low bits of 0.
#define UNDEFINED (1L << 62)

INLINE long cut(float value)
{
    return isnan(value) ? 0 : (long)clamp(value, -0x1p62f, 0x1p62f);
}

INLINE long power(long base, long exponent)
{
    if (base == 1 || base == -1)
        return exponent % 2 == 0 ? 1 : base;
    if (exponent < 0)
        return base == 0 ? UNDEFINED : 0;
    long result = 1;
    for (; exponent > 0 && result != 0 && result == (int)result; --exponent)
        result *= base;
    return result;
}

/// pow() may miss a whole result, such as the root of 4, by some units in the last place.
INLINE long realPower(long base, float exponent)
{
    if (exponent == trunc(exponent))
        return power(base, cut(exponent));
    const float rough = pow((float)base, exponent), nearest = rint(rough);
    return cut(fabs(rough - nearest) <= 0x1p-19f * nearest ? nearest : rough);
}

INLINE long exactResult(int kind, long a, long b)
{
    const float realA = as_float((int)a), realB = as_float((int)b);
    if (b == 0 && (kind == DIV || kind == REMAINDER || kind == MODULO))
        return UNDEFINED;
    switch (kind)
    {
    case FROM_FLOAT: return cut(realA);
    case UNSIGNED: return a < 0 ? UNDEFINED : a;
    case ADD: return a + b;
    case SUB: return a - b;
    case MUL: return a * b;
    case DIV: return a / b;
    case REMAINDER: return a % b;
    case MODULO: return (a % b + b) % b;
    case POW: return power(a, b);
    case REAL_POW: return realPower(a, realB);
    case MINIMUM: return min(a, b);
    case MAXIMUM: return max(a, b);
    case EQUAL: return a == b;
    case LESS: return a < b;
    case LESS_OR_EQUAL: return a <= b;
    case KEEP_IF: return realB != 0 ? a : 0;
    case KEEP_UNLESS: return realB == 0 ? a : 0;
    default: return a;
    }
}

/// Each Layout steps along a line of `length` elements.
kernel void integer(Nest nest, int length, Divisor line, TENSOR(char, dst), Layout dst, TENSOR(const char, a), Layout a,
                    TENSOR(const char, b), Layout b, int kind, int flagsFaults)
{
    FOR_EACH_ITEM (item, nest.count * length)
    {
        int rest = item;
        const int along = takeDigit(&rest, line);
        const Position position = positionAt(&nest, rest);
        const long result =
            exactResult(kind, as_int(loadAny(aBuffer, a.type, LINE_START(a, position) + along * a.step)),
                        as_int(loadAny(bBuffer, b.type, LINE_START(b, position) + along * b.step)));
        const float word = flagsFaults        ? (float)(result != (int)result)
                           : kind == TO_FLOAT ? (float)(int)result
                                              : as_float((int)result);
        storeAny(word, dstBuffer, dst.type, LINE_START(dst, position) + along * dst.step);
    }
}
