// Reduces each line to one value.
#include "include/lines.cl"

kernel void reduce(Nest nest, int length, TENSOR(char, dst), Layout dst, TENSOR(const char, src), Layout src, int kind)
{
    local float shared[LANES];
    FOR_EACH_LINE (line, nest.count)
    {
        const Position position = positionAt(&nest, line);
        const int from = LINE_START(src, position);

        Sum sum = {};
        float largest = -INFINITY, smallest = INFINITY;
        FOR_MY_ELEMENTS (i, length)
        {
            const float value = loadAny(srcBuffer, src.type, from + i * src.step);
            addTo(&sum, kind == REDUCE_L2 ? value * value : value);
            largest = MAX_OR_NAN(largest, value);
            smallest = MIN_OR_NAN(smallest, value);
        }
        const float mine = kind == REDUCE_MAX ? largest : kind == REDUCE_MIN ? smallest : sum.total;
        const float all = acrossLanes(kind, mine, shared);
        if (LANE == 0)
            storeAny(kind == REDUCE_MEAN ? all / length
                     : kind == REDUCE_L2 ? sqrt(all)
                                         : all,
                     dstBuffer, dst.type, LINE_START(dst, position));
    }
}
