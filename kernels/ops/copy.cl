// Copies between any two layouts and types. A work-item moves one vector of a line of `length` elements.
#include "include/any_layout.cl"

kernel void copy(Nest nest, int length, int vectorLoop, SOURCE(char), Layout src, TENSOR(char, dst), Layout dst)
{
    FOR_EACH_POSITION (position, nest)
    {
        const int count = elementsLeft(&position, length, vectorLoop);
        // Integers travel as the bits of floats.
        floatv value = loadSome(srcBuffer, src.type, LINE_START(src, position), src.step, count);
        if (src.type == TYPE_INT && dst.type != TYPE_INT)
            value = PASTE(convert_float, VEC)(PASTE(as_int, VEC)(value));
        if (dst.type == TYPE_INT && src.type != TYPE_INT)
            value = PASTE(as_float, VEC)(PASTE(PASTE(convert_int, VEC), _sat)(value));
        storeSome(value, BUFFER_OF(dst), dst.type, LINE_START(dst, position), dst.step, count);
    }
}
