// The k best values of each line, in order, with their indices. Each of k passes finds the best that comes after the
// last one found. To have one order, value and index are packed into a key that is larger for the better.
#include "include/lines.cl"

INLINE ulong keyOf(float value, int index, int largest, int preferLast)
{
    const uint bits = value == 0 ? 0 : as_uint(value); // -0 equals 0
    const uint rank = value != value ? UINT_MAX : bits >> 31 ? ~bits : bits | 0x80000000u;
    return upsample(largest ? rank : ~rank, (uint)(preferLast ? index : INT_MAX - index));
}

INLINE ulong largestAcrossLanes(ulong key, local ulong* shared)
{
#if LANES > 1
    shared[LANE] = key;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int lane = 0; lane < LANES; ++lane)
        key = max(key, shared[lane]);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return key;
}

kernel void topK(Nest nest, int length, TENSOR(char, values), Layout values, TENSOR(char, indices), Layout indices,
                 TENSOR(const char, src), Layout src, int k, int largest, int preferLast)
{
    local ulong shared[LANES];
    FOR_EACH_LINE (line, nest.count)
    {
        const Position position = positionAt(&nest, line);
        const int from = LINE_START(src, position);
        ulong previous = ULONG_MAX;
        for (int place = 0; place < k; ++place)
        {
            ulong best = 0;
            FOR_MY_ELEMENTS (i, length)
            {
                const ulong key = keyOf(loadAny(srcBuffer, src.type, from + i * src.step), i, largest, preferLast);
                best = key < previous && key > best ? key : best;
            }
            previous = largestAcrossLanes(best, shared);
            if (LANE == 0)
            {
                const int index = preferLast ? (int)previous : INT_MAX - (int)previous;
                storeAny(loadAny(srcBuffer, src.type, from + index * src.step), valuesBuffer, values.type,
                         LINE_START(values, position) + place * values.step);
                storeAny(index, indicesBuffer, indices.type, LINE_START(indices, position) + place * indices.step);
            }
        }
    }
}
