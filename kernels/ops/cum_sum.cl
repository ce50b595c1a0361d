// The running sum along each line. Each lane has a stretch of the line, and starts from the totals of those before it.
#include "include/lanes.cl"

/// A sum of any length: it carries what each addition rounded away into the next.
typedef struct
{
    float total, lost;
} Sum;

INLINE void addTo(Sum* sum, float value)
{
    const float term = value + sum->lost, total = sum->total + term;
    sum->lost = fabs(total) < INFINITY ? term - (total - sum->total) : 0;
    sum->total = total;
}

kernel void cumSum(Nest nest, int length, TENSOR(char, dst), Layout dst, TENSOR(const char, src), Layout src,
                   int exclusive, int reverse)
{
    local float totals[LANES];
    FOR_EACH_LINE (line, nest.count)
    {
        const Position position = positionAt(&nest, line);
        const int from = LINE_START(src, position), to = LINE_START(dst, position);
        const int stretch = (length - 1) / LANES + 1, first = min(LANE * stretch, length);
        const int last = first + min(stretch, length - first);

        Sum sum = {0};
#if LANES > 1
        Sum own = {0};
        for (int i = first; i < last; ++i)
            addTo(&own, loadAny(srcBuffer, src.type, from + (reverse ? length - 1 - i : i) * src.step));
        totals[LANE] = own.total;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int lane = 0; lane < LANE; ++lane)
            addTo(&sum, totals[lane]);
#endif
        for (int i = first; i < last; ++i)
        {
            const int at = reverse ? length - 1 - i : i;
            const float before = sum.total;
            addTo(&sum, loadAny(srcBuffer, src.type, from + at * src.step));
            storeAny(exclusive ? before : sum.total, dstBuffer, dst.type, to + at * dst.step);
        }
    }
}
