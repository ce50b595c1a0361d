// Softmax, or its logarithm, along lines.
#include "include/lines.cl"

kernel void softmax(Nest nest, int length, TENSOR(char, dst), Layout dst, TENSOR(const char, src), Layout src,
                    int logarithm)
{
    local float shared[LANES];
    FOR_EACH_LINE (line, nest.count)
    {
        const Position position = positionAt(&nest, line);
        const int from = LINE_START(src, position), to = LINE_START(dst, position);

        float largest = -INFINITY;
        FOR_MY_ELEMENTS (i, length)
            largest = fmax(largest, loadAny(srcBuffer, src.type, from + i * src.step));
        largest = acrossLanes(REDUCE_MAX, largest, shared);

        Sum sum = {};
        FOR_MY_ELEMENTS (i, length)
            addTo(&sum, exp(loadAny(srcBuffer, src.type, from + i * src.step) - largest));
        const float total = acrossLanes(REDUCE_SUM, sum.total, shared);

        FOR_MY_ELEMENTS (i, length)
        {
            const float x = loadAny(srcBuffer, src.type, from + i * src.step) - largest;
            storeAny(logarithm ? x - log(total) : exp(x) / total, dstBuffer, dst.type, to + i * dst.step);
        }
    }
}
