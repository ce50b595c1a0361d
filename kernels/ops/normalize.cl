// Brings each line to mean 0 and variance 1. The variance is taken around the mean, so a large mean costs no precision.
#include "include/lines.cl"

kernel void normalizeLines(Nest nest, int length, TENSOR(char, dst), Layout dst, TENSOR(const char, src), Layout src,
                           float epsilon)
{
    local float shared[LANES];
    FOR_EACH_LINE (line, nest.count)
    {
        const Position position = positionAt(&nest, line);
        const int from = LINE_START(src, position), to = LINE_START(dst, position);

        Sum sum = {};
        FOR_MY_ELEMENTS (i, length)
            addTo(&sum, loadAny(srcBuffer, src.type, from + i * src.step));
        const float mean = acrossLanes(REDUCE_SUM, sum.total, shared) / length;

        Sum squares = {};
        FOR_MY_ELEMENTS (i, length)
        {
            const float deviation = loadAny(srcBuffer, src.type, from + i * src.step) - mean;
            addTo(&squares, deviation * deviation);
        }
        const float scale = rsqrt(acrossLanes(REDUCE_SUM, squares.total, shared) / length + epsilon);

        FOR_MY_ELEMENTS (i, length)
            storeAny((loadAny(srcBuffer, src.type, from + i * src.step) - mean) * scale, dstBuffer, dst.type,
                     to + i * dst.step);
    }
}
