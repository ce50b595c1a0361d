// A short separable filter in one pass, for GPUs. A work-group makes a tile of ROWS rows in three steps:
//   1. A work-item filters a column of values downwards, from global into local memory.
//   2. It filters RUN pixels of one row and channel across, in place.
//   3. It rounds and stores a column.
// Steps 1 and 2 keep their sums in registers, so a value is loaded once for many taps. In steps 1 and 3 neighbouring
// work-items touch neighbouring values, so any ROI and step is as fast as an aligned one.
// Columns are addressed as integers: a row is then one multiply-add away, where compilers regroup sums of pointers into
// three instructions.
//   SOURCE, TARGET, CHANNELS  the pixels
//   TAPS_X, TAPS_Y            the kernels' lengths; unrolled, each weight is an operand in constant memory
//   ZERO_BORDER               1 for BORDER_CONSTANT
//   GROUP, ROWS, RUNS, RUN    the work-group's size, and its tile: ROWS rows of RUNS * RUN pixels
//   PITCH                     floats from row to row of local memory
#include "image/filter.cl"

#define OUTPUT_COLUMNS (RUNS * RUN * CHANNELS)
#define INPUT_COLUMNS (OUTPUT_COLUMNS + (TAPS_X - 1) * CHANNELS)
#define INPUT_ROWS (ROWS + TAPS_Y - 1)

/// Adds input number `index` of a line to each of the `count` sums whose taps reach it.
#define SPREAD(sums, count, value, index, weights, taps)                                                               \
    _Pragma("unroll") for (int sum = 0; sum < (count); ++sum)                                                          \
    {                                                                                                                  \
        if ((index) >= sum && (index)-sum < (taps))                                                                    \
            sums[sum] += (value)*weights[(index)-sum];                                                                 \
    }

/// This work-item's share of the indices below `count`, which is at most `limit`. Left as a loop, compilers would
/// spend many registers on what its few turns have in common.
#define FOR_SHARE(index, limit, count)                                                                                 \
    _Pragma("unroll") for (int turn = 0, index = item; turn < (limit);                                                 \
                           turn += GROUP, index += GROUP) if (index < (count))

void storeResult(local const float* sums, global TARGET* results, int step, int row)
{
    *ROW(TARGET, (uintptr_t)results, 0, step, row) = JOIN(round_, TARGET)(sums[row * PITCH]);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
filterTiles(global const uchar* restrict source, global uchar* restrict target, const ShortFilter filter)
{
    local float tile[ROWS * PITCH];
    local int sourceRows[INPUT_ROWS] __attribute__((aligned(16)));
    const int item = get_local_id(0), left = get_group_id(0) * (RUNS * RUN), top = get_group_id(1) * ROWS;
    const int outputColumns = min(RUNS * RUN, filter.width - left) * CHANNELS;

    FOR_SHARE (row, INPUT_ROWS, INPUT_ROWS)
        sourceRows[row] = borderIndex(filter.startY + top + row, filter.sourceHeight, filter.border);
    barrier(CLK_LOCAL_MEM_FENCE);

    FOR_SHARE (column, INPUT_COLUMNS, outputColumns + (TAPS_X - 1) * CHANNELS)
    {
        const int x = borderIndex(filter.startX + left + (uint)column / CHANNELS, filter.sourceWidth, filter.border);
        const uintptr_t values =
            (uintptr_t)source + filter.sourceOffset + (x * CHANNELS + (uint)column % CHANNELS) * sizeof(SOURCE);
        float sums[ROWS] = {0};
        if (!ZERO_BORDER || x >= 0)
        {
#pragma unroll
            for (int row = 0; row < INPUT_ROWS; ++row)
            {
                const int y = sourceRows[row];
                const float value = ZERO_BORDER && y < 0 ? 0 : *ROW(const SOURCE, values, 0, filter.sourceStep, y);
                SPREAD(sums, ROWS, value, row, filter.weightsY, TAPS_Y)
            }
        }
        local float* filtered = tile + column;
#pragma unroll
        for (int row = 0; row < ROWS; ++row)
            filtered[row * PITCH] = sums[row];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint line = (uint)item / ROWS, firstColumn = line / CHANNELS * (RUN * CHANNELS) + line % CHANNELS;
    local float* run = tile + (uint)item % ROWS * PITCH + firstColumn;
    float sums[RUN];
#pragma unroll
    for (int pixel = 0; pixel < RUN; ++pixel)
        sums[pixel] = filter.delta;
    if (firstColumn < outputColumns)
    {
#pragma unroll
        for (int pixel = 0; pixel < RUN + TAPS_X - 1; ++pixel)
        {
            const float value = run[pixel * CHANNELS];
            SPREAD(sums, RUN, value, pixel, filter.weightsX, TAPS_X)
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (firstColumn < outputColumns)
    {
#pragma unroll
        for (int pixel = 0; pixel < RUN; ++pixel)
            run[pixel * CHANNELS] = sums[pixel];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int rows = filter.height - top;
    global TARGET* corner = ROW(TARGET, target, filter.targetOffset, filter.targetStep, top) + left * CHANNELS;
    FOR_SHARE (column, OUTPUT_COLUMNS, outputColumns)
    {
        if (rows >= ROWS)
        {
#pragma unroll
            for (int row = 0; row < ROWS; ++row)
                storeResult(tile + column, corner + column, filter.targetStep, row);
        }
        else
        {
#pragma unroll 1
            for (int row = 0; row < rows; ++row)
                storeResult(tile + column, corner + column, filter.targetStep, row);
        }
    }
}
