// Half of a separable filter of any length: filters the columns of an image, and writes them as rows. Run twice, that
// gives both directions, and only whole rows are ever looked up in the border.
// A work-item makes RUN results in each of LANES neighbouring columns of values, from a window that slides down.
//   SOURCE, TARGET  the types of a channel
//   LANES           1 or 8, and at most the values of a row
//   RUN             a divisor of STRETCH
#include "image/filter.cl"

/// Taps that are summed apart before they join the total, so that thousands of roundings do not pile up.
#define STRETCH 64

#if LANES == 1
typedef float Lanes;
#define LOAD_LANES(values) (*(values))
#define STORE_LANES(lanes, values) (*(values) = (lanes))
#else
typedef float8 Lanes;
#define LOAD_LANES(values) convert_float8(vload8(0, values))
#define STORE_LANES(lanes, values) vstore8(lanes, 0, values)
#endif

/// See image/filter_opencl.cpp.
typedef struct
{
    long sourceOffset, targetOffset;
    int sourceStep, targetStep;
    int columns, channels, firstRow, borderRows, results, start, firstTap, taps, border;
    float delta;
} LongPass;

Lanes loadRow(global const uchar* columns, const LongPass* pass, int row)
{
    const int y = borderIndex(row, pass->borderRows, pass->border);
    return y < 0 ? (Lanes)0 : LOAD_LANES(ROW(const SOURCE, columns, 0, pass->sourceStep, y - pass->firstRow));
}

kernel void filterLong(global const uchar* restrict source, global uchar* restrict target,
                       global const float* restrict weights, const LongPass pass)
{
    const int own = get_global_id(0) * LANES, top = get_global_id(1) * RUN;
    if (own >= pass.columns)
        return;
    const int left = min(own, pass.columns - LANES);
    global const uchar* columns = source + pass.sourceOffset + left * sizeof(SOURCE);
    // Rows past the last that a result needs may not be there.
    const int row = pass.start + top, lastRow = pass.start + pass.results + pass.taps - 2;

    Lanes window[2 * RUN - 1], sums[RUN] = {0}, totals[RUN] = {0};
#pragma unroll
    for (int index = 0; index < RUN - 1; ++index)
        window[RUN + index] = loadRow(columns, &pass, min(row + index, lastRow));
    for (int tap = 0; tap < pass.taps; tap += RUN)
    {
#pragma unroll
        for (int index = 0; index < 2 * RUN - 1; ++index)
            window[index] =
                index < RUN - 1 ? window[RUN + index] : loadRow(columns, &pass, min(row + tap + index, lastRow));
#pragma unroll
        for (int step = 0; step < RUN; ++step)
        {
            if (tap + step < pass.taps)
            {
                const float weight = weights[pass.firstTap + tap + step];
#pragma unroll
                for (int result = 0; result < RUN; ++result)
                    sums[result] += weight * window[step + result];
            }
        }
        if ((tap + RUN) % STRETCH == 0)
        {
#pragma unroll
            for (int result = 0; result < RUN; ++result)
            {
                totals[result] += sums[result];
                sums[result] = 0;
            }
        }
    }

    float results[RUN][LANES];
#pragma unroll
    for (int result = 0; result < RUN; ++result)
        STORE_LANES(totals[result] + sums[result] + pass.delta, results[result]);
    for (int lane = LANES == 1 ? 0 : own - left; lane < LANES; ++lane)
    {
        const int x = (left + lane) / pass.channels, channel = (left + lane) % pass.channels;
        global TARGET* line =
            ROW(TARGET, target, pass.targetOffset, pass.targetStep, x) + top * pass.channels + channel;
#pragma unroll
        for (int result = 0; result < RUN; ++result)
            if (top + result < pass.results)
                line[result * pass.channels] = JOIN(round_, TARGET)(results[result][lane]);
    }
}
