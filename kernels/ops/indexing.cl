// Reads or writes elements at indices, an element a work-item. Each Planes is (outer, -, indexed axis, inner).
#include "include/any_layout.cl"

/// As graph::ScatterKind.
enum
{
    SCATTER_REPLACE,
    SCATTER_ADD,
    SCATTER_MUL,
    SCATTER_MIN,
    SCATTER_MAX
};

/// The position that an index names on an axis of `size`, or -1.
INLINE int positionOf(float index, int size)
{
    if (index < 0)
        index += size;
    return index >= 0 && index < size ? (int)index : -1;
}

kernel void gatherElements(Pixels elements, TENSOR(char, dst), Planes dst, TENSOR(const char, src), Planes src,
                           TENSOR(const char, indices), Planes indices)
{
    FOR_EACH_ITEM (item, elements.count)
    {
        const Pixel at = pixelAt(elements, item);
        const int position = positionOf(
            loadAny(indicesBuffer, indices.type, indicesOffset + offsetAt(indices, at.n, at.y, at.x)), src.height);
        const float value =
            position < 0 ? NAN : loadAny(srcBuffer, src.type, srcOffset + offsetAt(src, at.n, position, at.x));
        storeAny(value, dstBuffer, dst.type, dstOffset + offsetAt(dst, at.n, at.y, at.x));
    }
}

INLINE float joined(int kind, float old, float update)
{
    switch (kind)
    {
    case SCATTER_ADD: return old + update;
    case SCATTER_MUL: return old * update;
    case SCATTER_MIN: return MIN_OR_NAN(old, update);
    default: return MAX_OR_NAN(old, update);
    }
}

INLINE int joinedIntegers(int kind, int old, int update)
{
    switch (kind)
    {
    case SCATTER_ADD: return (int)((uint)old + (uint)update);
    case SCATTER_MUL: return (int)((uint)old * (uint)update);
    case SCATTER_MIN: return min(old, update);
    default: return max(old, update);
    }
}

/// `dst` holds the bits of floats, or with `wide` integers. Several work-items may have the same element of it.
kernel void scatter(Pixels elements, TENSOR(volatile int, dst), Planes dst, TENSOR(const char, updates), Planes updates,
                    TENSOR(const char, indices), Planes indices, int kind, int wide)
{
    FOR_EACH_ITEM (item, elements.count)
    {
        const Pixel at = pixelAt(elements, item);
        const int position = positionOf(
            loadAny(indicesBuffer, indices.type, indicesOffset + offsetAt(indices, at.n, at.y, at.x)), dst.height);
        if (position < 0)
            continue;
        const float update = loadAny(updatesBuffer, updates.type, updatesOffset + offsetAt(updates, at.n, at.y, at.x));
        global volatile int* target = START(dst) + offsetAt(dst, at.n, position, at.x);
        if (kind == SCATTER_REPLACE)
        {
            atomic_xchg(target, as_int(update));
            continue;
        }
        int expected, found = 0;
        do
        {
            expected = found;
            found = atomic_cmpxchg(target, expected,
                                   wide ? joinedIntegers(kind, expected, as_int(update))
                                        : as_int(joined(kind, as_float(expected), update)));
        } while (found != expected);
    }
}
