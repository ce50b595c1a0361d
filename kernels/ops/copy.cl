// Copies between any two layouts and types. A work-item moves one vector of a line; the Nest's innermost loop counts
// the vectors of a line of `length` elements.
#include "include/any_layout.cl"

kernel void copy(Nest nest, int length, TENSOR(char, dst), Layout dst, TENSOR(const char, src), Layout src)
{
    FOR_EACH_ITEM (item, nest.count)
    {
        const Position position = positionAt(&nest, item);
        const int count = length - position.along[0] * VEC;
        // Integers travel as the bits of floats.
        floatv value = loadSome(srcBuffer, src.type, LINE_START(src, position), src.step, count);
        if (src.type == TYPE_INT && dst.type != TYPE_INT)
            value = PASTE(convert_float, VEC)(PASTE(as_int, VEC)(value));
        if (dst.type == TYPE_INT && src.type != TYPE_INT)
            value = PASTE(as_float, VEC)(PASTE(PASTE(convert_int, VEC), _sat)(value));
        storeSome(value, dstBuffer, dst.type, LINE_START(dst, position), dst.step, count);
    }
}
