// The first step of Winograd's convolution. Whatever the input's type, the patches are floats: half would lose too
// much.
#include "include/element.cl"
#include "include/winograd.cl"

// A patch of vectors is 144 registers, so a work-item that has fewer takes one channel.
#if FEW_REGISTERS
#define WIDTH 1
typedef float Values;
#define loadValues loadElement
#else
#define WIDTH VEC
typedef floatv Values;
#define loadValues loadVector
#endif

/// Transforms six values that lie `step` apart, in place.
INLINE void transform(Values* d, int step)
{
    const float inner2 = INNER * INNER, outer2 = OUTER * OUTER;
    const Values d0 = d[0], d1 = d[step], d2 = d[2 * step], d3 = d[3 * step], d4 = d[4 * step], d5 = d[5 * step];
    const Values innerEven = d4 - outer2 * d2, innerOdd = d3 - outer2 * d1;
    const Values outerEven = d4 - inner2 * d2, outerOdd = d3 - inner2 * d1;
    d[0] = inner2 * outer2 * d0 - (inner2 + outer2) * d2 + d4;
    d[step] = innerEven + INNER * innerOdd;
    d[2 * step] = innerEven - INNER * innerOdd;
    d[3 * step] = outerEven + OUTER * outerOdd;
    d[4 * step] = outerEven - OUTER * outerOdd;
    d[5 * step] = inner2 * outer2 * d1 - (inner2 + outer2) * d3 + d5;
}

kernel void winogradInput(TENSOR(const element, src), Planes input, Sliding window, Pixels patches, int first,
                          int count, Divisor vectors, TENSOR(float, dst))
{
    FOR_EACH_ITEM (item, count * vectors.value)
    {
        int index = item;
        const int vector = takeDigit(&index, vectors);
        const Pixel patch = pixelAt(patches, first + index);

        Values values[36];
        UNROLLED_FOR (int i = 0; i < 36; ++i)
        {
            const int y = patch.y * 4 - window.padTop + i / 6, x = patch.x * 4 - window.padLeft + i % 6;
            values[i] = isInside(input, y, x)
                            ? loadValues(START(src) + (offsetAt(input, patch.n, y, x) + vector * WIDTH))
                            : 0.f;
        }
        UNROLLED_FOR (int row = 0; row < 6; ++row)
            transform(values + row * 6, 1);
        UNROLLED_FOR (int column = 0; column < 6; ++column)
            transform(values + column, 6);
        UNROLLED_FOR (int i = 0; i < 36; ++i)
            *(global Values*)(START(dst) + ((index * 36 + i) * vectors.value + vector) * WIDTH) = values[i];
    }
}
