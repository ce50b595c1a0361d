// Resizing and padding, in any layout: tables give each output row and column its input positions and their weights.
// A work-item has one vector of channels of one output pixel; the Nest's loops are vectors, columns, rows and batch.
//   TAPS  along each axis, so that all of a pixel's loads are in flight together; or 0 for any numbers
#include "include/any_epilogue.cl"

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

/// `table` holds the taps of the rows, then those of the columns. The Layout of `src` has no strides for either.
kernel void resample(Nest nest, int channels, SOURCE(char), Layout src, global const int2* table, int rowTaps,
                     int columnTaps, float fill, EPILOGUE_ARGUMENTS)
{
    FOR_EACH_POSITION (position, nest)
    {
        const int count = elementsLeft(&position, channels, 0), start = LINE_START(src, position);
        const Operands operands = LOAD_OPERANDS(position, 0, count);
        const Taps taps = {table + position.along[2] * rowTaps,
                           table + (nest.sizes[2].value * rowTaps + position.along[1] * columnTaps), rowTaps,
                           columnTaps, fill};
#if WHOLE // with a constant type and step, nothing branches between the loads
        const floatv value = IS_HALF(src.type) ? weigh(taps, srcBuffer, TYPE_HALF, start, 1, count)
                                               : weigh(taps, srcBuffer, TYPE_FLOAT, start, 1, count);
#else
        const floatv value = weigh(taps, srcBuffer, src.type, start, src.step, count);
#endif
        FINISH(value, operands, position, 0, count);
    }
}
