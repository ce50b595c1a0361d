// Picks rows by index. A work-item moves one vector of a row. Each Planes is (outer, -, picked axis, inner).
#include "include/any_layout.cl"

kernel void gather(Pixels vectors, TENSOR(char, dst), Planes dst, TENSOR(const char, src), Planes src,
                   TENSOR(const float, indices))
{
    FOR_EACH_ITEM (item, vectors.count)
    {
        const Pixel at = pixelAt(vectors, item);
        const int first = at.x * VEC, count = dst.width - first;
        float index = START(indices)[at.y];
        if (index < 0)
            index += src.height;
        floatv value = NAN;
        if (index >= 0 && index < src.height)
            value = loadSome(srcBuffer, src.type, srcOffset + offsetAt(src, at.n, (int)index, first), src.columnStride,
                             count);
        storeSome(value, dstBuffer, dst.type, dstOffset + offsetAt(dst, at.n, at.y, first), dst.columnStride, count);
    }
}
