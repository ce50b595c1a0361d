// Resizing and padding on CPU devices, by the tables of resample.cl and with its arguments.
// An item is one row of the output. It looks up a pixel's taps once for all its channels.
//   TAPS         along each axis, 1 or 2
//   ONE_CHANNEL  whether the map has no more, as a mask or a depth map
#include "include/any_epilogue.cl"
#include "include/taps.cl"

kernel void resample(Nest nest, int channels, SOURCE(char), Layout src, global const int2* table, int rowTaps,
                     int columnTaps, float fill, EPILOGUE_ARGUMENTS)
{
    const int vectors = ONE_CHANNEL ? 1 : nest.sizes[0].value, width = nest.sizes[1].value;
    FOR_EACH_ITEM (line, nest.count / (vectors * width))
    {
        Position position = positionAt(&nest, line * vectors * width);
        const int step = WHOLE ? 1 : ONE_CHANNEL ? 0 : src.step;
        int2 rows[TAPS];
        UNROLLED_FOR (int y = 0; y < TAPS; ++y)
            rows[y] = table[position.along[2] * TAPS + y];
        global const int2* columns = table + nest.sizes[2].value * TAPS;

        for (; position.along[1] < width; ++position.along[1], columns += TAPS)
        {
            const bool filled = TAPS == 1 && (rows[0].x == FILLED || columns[0].x == FILLED);
            int offsets[TAPS * TAPS];
            float weights[TAPS * TAPS];
            UNROLLED_FOR (int tap = 0; tap < TAPS * TAPS; ++tap)
            {
                offsets[tap] = filled ? 0 : rows[tap / TAPS].x + columns[tap % TAPS].x;
                weights[tap] = TAPS == 1 ? 1 : as_float(rows[tap / TAPS].y) * as_float(columns[tap % TAPS].y);
            }
            for (position.along[0] = 0; position.along[0] < vectors; ++position.along[0])
            {
                const int count = ONE_CHANNEL ? 1 : elementsLeft(&position, channels, 0);
                const int start = LINE_START(src, position);
                floatv value = filled ? fill : 0.f;
                UNROLLED_FOR (int tap = 0; tap < TAPS * TAPS; ++tap)
                    if (!filled && weights[tap] != 0)
                        value += weights[tap] * loadSome(srcBuffer, src.type, start + offsets[tap], step, count);
                LOAD_AND_FINISH(value, position, 0, count);
            }
        }
    }
}
