// Resampling by tables, which give each output row and column its input positions and their weights.
//   TAPS  along each axis, so that all of a pixel's loads are in flight together; or 0 for any numbers
#include "include/any_layout.cl"

#if TAPS
#define FOR_TAPS(tap, count) UNROLLED_FOR (int tap = 0; tap < TAPS; ++tap)
#else
#define FOR_TAPS(tap, count) for (int tap = 0; tap < (count); ++tap)
#endif

/// A tap is an offset in the input, or FILLED, and the bits of its weight.
#define FILLED INT_MIN

typedef struct
{
    global const int2 *rows, *columns;
    int rowTaps, columnTaps;
    float fill;
} Taps;

/// `table` holds the taps of the output's `height` rows, then those of its columns.
INLINE Taps tapsAt(global const int2* table, int height, int y, int x, int rowTaps, int columnTaps, float fill)
{
    return (Taps){table + y * rowTaps, table + (height * rowTaps + x * columnTaps), rowTaps, columnTaps, fill};
}

INLINE floatv weigh(Taps taps, global const char* buffer, int type, int start, int step, int count)
{
    floatv sum = 0.f;
    FOR_TAPS (y, taps.rowTaps)
    {
        FOR_TAPS (x, taps.columnTaps)
        {
            const int2 row = taps.rows[y], column = taps.columns[x];
            const bool filled = TAPS < 2 && (row.x == FILLED || column.x == FILLED);
            const floatv value = loadSome(buffer, type, filled ? start : start + row.x + column.x, step, count);
            const float weight = as_float(row.y) * as_float(column.y);
            sum += weight * (weight == 0 ? (floatv)0.f : filled ? (floatv)taps.fill : value);
        }
    }
    return sum;
}
