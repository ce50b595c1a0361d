// What the image kernels share: addressing rows, and rounding.

#define INLINE __attribute__((always_inline))

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)

/// Row `y` of an image that starts `offset` bytes into `buffer`.
#define ROW(Type, buffer, offset, step, y) ((global Type*)((buffer) + (offset) + (long)(y) * (step)))

// A float's last bit is worth 1 after this is added, so the addition rounds to nearest even and leaves the integer in
// the low bits. Conversion instructions are several times slower on GPUs, and library calls on PoCL.
#define ROUNDER 12582912.f

/// Defines round_uchar4() and the like, which round to nearest even, clamp, and turn NaN into 0.
#define DEFINE_ROUNDING(N)                                                                                             \
    int##N roundWithin##N(float##N value, float low, float high)                                                       \
    {                                                                                                                  \
        if (low < 0)                                                                                                   \
            value = value == value ? value : (float##N)0;                                                              \
        value = value > low ? value : (float##N)low;                                                                   \
        return as_int##N((value < high ? value : (float##N)high) + ROUNDER);                                           \
    }                                                                                                                  \
    uchar##N round_uchar##N(float##N value)                                                                            \
    {                                                                                                                  \
        return convert_uchar##N(roundWithin##N(value, 0, UCHAR_MAX));                                                  \
    }                                                                                                                  \
    char##N round_char##N(float##N value)                                                                              \
    {                                                                                                                  \
        return convert_char##N(roundWithin##N(value, CHAR_MIN, CHAR_MAX));                                             \
    }                                                                                                                  \
    ushort##N round_ushort##N(float##N value)                                                                          \
    {                                                                                                                  \
        return convert_ushort##N(roundWithin##N(value, 0, USHRT_MAX));                                                 \
    }                                                                                                                  \
    short##N round_short##N(float##N value)                                                                            \
    {                                                                                                                  \
        return convert_short##N(roundWithin##N(value, SHRT_MIN, SHRT_MAX));                                            \
    }                                                                                                                  \
    float##N round_float##N(float##N value)                                                                            \
    {                                                                                                                  \
        return value;                                                                                                  \
    }

DEFINE_ROUNDING()
DEFINE_ROUNDING(4)
DEFINE_ROUNDING(16)

/// Writes the first 1, 3 or 4 elements of a vector of any type.
#define STORE_CHANNELS(out, channels, pixel)                                                                           \
    do                                                                                                                 \
    {                                                                                                                  \
        (out)[0] = (pixel).x;                                                                                          \
        if ((channels) >= 3)                                                                                           \
        {                                                                                                              \
            (out)[1] = (pixel).y;                                                                                      \
            (out)[2] = (pixel).z;                                                                                      \
        }                                                                                                              \
        if ((channels) == 4)                                                                                           \
            (out)[3] = (pixel).w;                                                                                      \
    } while (0)
