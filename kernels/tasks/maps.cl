// A net's map at the frame's size: its values, or its best classes.
//   KIND  a MapKind of image/results/map_kind.hpp
//   RUN   see tasks/runs.cl
#include "tasks/runs.cl"

enum
{
    Values,
    Matte,
    MatteOrLogits,
    ClassNumbers,
    ClassLogits,
    ClassProbabilities
};

/// See runtime/fault_flag.hpp.
void report(global int* fault, bool notFinite, bool outOfRange)
{
    if (notFinite || outOfRange)
        atomic_cmpxchg(fault, 0, notFinite ? 1 : 2);
}

INLINE bool isNotFinite(float value)
{
    return !(value >= -FLT_MAX && value <= FLT_MAX);
}

INLINE bool isOutsideAMatte(float value, float slack)
{
    return value < -slack || value > 1 + slack;
}

/// Leaves for each cell its best class, or how likely that is not the background.
kernel void summarise(global const float* map, Planes planes, int areIntegers, int wantsClasses, global float* cells,
                      global int* fault)
{
    const int y = get_global_id(1);
    if (y >= planes.height)
        return;
    bool notFinite = false, outOfRange = false;
    FOR_OWN_RUN(x, planes.width)
    {
        const float stored = map[indexOf(planes, 0, y, x)], first = areIntegers ? (float)as_int(stored) : stored;
        float best = first, total = 0;
        int bestClass = 0;
        notFinite |= isNotFinite(first);
#pragma unroll 8
        for (int plane = 1; plane < planes.count; ++plane)
        {
            const float score = map[indexOf(planes, plane, y, x)];
            notFinite |= isNotFinite(score);
            bestClass = score > best ? plane : bestClass;
            best = score > best ? score : best;
        }
        for (int plane = 0; KIND == ClassLogits && !wantsClasses && plane < planes.count; ++plane)
            total += exp(map[indexOf(planes, plane, y, x)] - best);
        outOfRange |= KIND == ClassNumbers && (first < 0 || first > UCHAR_MAX);

        global float* cell = cells + y * planes.width + x;
        if (KIND == ClassNumbers)
            *cell = wantsClasses ? first : first != 0;
        else
            *cell = wantsClasses ? bestClass : 1 - (KIND == ClassLogits ? exp(first - best) / total : first);
    }
    report(fault, notFinite, outOfRange);
}

/// Sets `stamp` to `call` if the values are no matte. A work-item does its run of `rows` rows.
kernel void findLogits(global const float* map, Planes planes, int rows, float slack, global int* stamp, int call)
{
    bool found = false;
    for (int y = get_global_id(1) * rows, last = min(y + rows, planes.height); y < last; ++y)
        FOR_OWN_RUN(x, planes.width)
    found |= isOutsideAMatte(map[indexOf(planes, 0, y, x)], slack);
    if (found)
        atomic_xchg(stamp, call);
}

kernel void enlargeValues(global const float* map, Planes planes, float slack, global const int* stamp, int call,
                          global uchar* results, Place result, global int* fault)
{
    if (get_global_id(1) >= result.height)
        return;
    const Between rows = rowsAround(planes, get_global_id(1));
    const bool logits = KIND == MatteOrLogits && *stamp == call;
    global float* values = OWN_ROW(float, results, result);
    bool notFinite = false, outOfRange = false;
    FOR_OWN_RUN(x, result.width)
    {
        const Between columns = columnsAround(planes, x);
#define VALUE(row, column) map[indexOf(planes, 0, row, column)]
        const float value = INTERPOLATE(rows, columns, VALUE);
        notFinite |= isNotFinite(value);
        outOfRange |= KIND == Matte && isOutsideAMatte(value, slack);
        values[x] = KIND == Values ? value : logits ? 1 / (1 + exp(-value)) : value < 0 ? 0 : value > 1 ? 1 : value;
    }
    report(fault, notFinite, outOfRange);
}

int bestBetween(global const float* map, Planes planes, Between rows, Between columns)
{
    int bestClass = 0;
    float best = -INFINITY;
#pragma unroll 4
    for (int plane = 0; plane < planes.count; ++plane)
    {
#define SCORE(row, column) map[indexOf(planes, plane, row, column)]
        const float score = INTERPOLATE(rows, columns, SCORE);
        bestClass = score > best ? plane : bestClass;
        best = score > best ? score : best;
    }
    return bestClass;
}

kernel void enlargeClasses(global const float* map, Planes planes, global const float* cells, global uchar* results,
                           Place result)
{
    if (get_global_id(1) >= result.height)
        return;
    const Between rows = rowsAround(planes, get_global_id(1));
    global const float *above = cells + rows.before * planes.width, *below = cells + rows.after * planes.width;
    FOR_OWN_RUN(x, result.width)
    {
        const Between columns = columnsAround(planes, x);
        float best = (rows.share < 0.5f ? above : below)[columns.share < 0.5f ? columns.before : columns.after];
        // A class that is the best at all four cells is the best between them.
        if (KIND != ClassNumbers && (above[columns.before] != best || above[columns.after] != best ||
                                     below[columns.before] != best || below[columns.after] != best))
            best = bestBetween(map, planes, rows, columns);
        if (result.pixelBytes == 1)
            OWN_ROW(uchar, results, result)[x] = round_uchar(best);
        else
            OWN_ROW(ushort, results, result)[x] = round_ushort(best);
    }
}
