// Picks rows by index, an element a work-item. Each Planes is (outer, -, picked axis, inner).
#include "include/any_layout.cl"

kernel void gather(Pixels elements, TENSOR(char, dst), Planes dst, TENSOR(const char, src), Planes src,
                   TENSOR(const float, indices))
{
    FOR_EACH_ITEM (item, elements.count)
    {
        const Pixel at = pixelAt(elements, item);
        float index = START(indices)[at.y];
        if (index < 0)
            index += src.height;
        const bool valid = index >= 0 && index < src.height;
        const float value =
            valid ? loadAny(srcBuffer, src.type, srcOffset + offsetAt(src, at.n, (int)index, at.x)) : NAN;
        storeAny(value, dstBuffer, dst.type, dstOffset + offsetAt(dst, at.n, at.y, at.x));
    }
}
