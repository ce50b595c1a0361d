// Reads a map at the points of a grid, in any layout. A work-item has one vector of channels of one output pixel.
//   TAPS  cells read along each axis: 1 for the nearest, 2 for linear and 4 for cubic interpolation
#include "include/any_layout.cl"

/// As graph::Outside.
enum
{
    OUTSIDE_ZEROS,
    OUTSIDE_EDGE,
    OUTSIDE_MIRROR
};

typedef struct
{
    int cells[TAPS]; ///< -1 for one that is zero
    float weights[TAPS];
} Taps;

INLINE int cellFor(int position, int size, int outside, int mirrorsAtCentres)
{
    if ((uint)position < (uint)size)
        return position;
    if (outside != OUTSIDE_MIRROR)
        return outside == OUTSIDE_EDGE ? clamp(position, 0, size - 1) : -1;
    const int period = max(2 * (size - mirrorsAtCentres), 1), turn = (position % period + period) % period;
    return turn < size ? turn : period - turn - !mirrorsAtCentres;
}

/// Keys' cubic with a = -0.75, or a triangle.
INLINE float weightAt(float distance)
{
    if (TAPS < 4)
        return TAPS == 1 ? 1 : 1 - distance;
    return distance <= 1 ? (1.25f * distance - 2.25f) * distance * distance + 1
                         : -0.75f * (distance - 1) * (distance - 2) * (distance - 2);
}

INLINE Taps tapsAround(float place, int size, int outside, int mirrorsAtCentres)
{
    place = fmin(fmax(place, -0x1p30f), 0x1p30f);
    const float base = TAPS == 1 ? rint(place) : floor(place);
    Taps taps;
    UNROLLED_FOR (int tap = 0; tap < TAPS; ++tap)
    {
        const int step = tap - (TAPS - 1) / 2;
        taps.cells[tap] = cellFor((int)base + step, size, outside, mirrorsAtCentres);
        taps.weights[tap] = weightAt(fabs(place - base - step));
    }
    return taps;
}

/// The Planes of the grid has its rows as channels, its columns as rows, and x and y as columns.
kernel void gridSample(Pixels pixels, Divisor vectors, TENSOR(char, dst), Planes dst, TENSOR(const char, src),
                       Planes src, TENSOR(const char, grid), Planes grid, float scaleX, float shiftX, float scaleY,
                       float shiftY, int outside, int mirrorsAtCentres)
{
    FOR_EACH_ITEM (item, pixels.count * vectors.value)
    {
        int index = item;
        const int channel = takeDigit(&index, vectors) * VEC, count = src.channels - channel;
        const Pixel pixel = pixelAt(pixels, index);
        const int point = gridOffset + offsetAt(grid, pixel.n, pixel.x, 0) + pixel.y * grid.channelStride;
        const float x = loadAny(gridBuffer, grid.type, point),
                    y = loadAny(gridBuffer, grid.type, point + grid.columnStride);
        const Taps columns = tapsAround(x * scaleX + shiftX, src.width, outside, mirrorsAtCentres);
        const Taps rows = tapsAround(y * scaleY + shiftY, src.height, outside, mirrorsAtCentres);

        floatv sum = 0.f;
        UNROLLED_FOR (int row = 0; row < TAPS; ++row)
        {
            UNROLLED_FOR (int column = 0; column < TAPS; ++column)
            {
                if (rows.cells[row] < 0 || columns.cells[column] < 0)
                    continue;
                const int from = srcOffset + offsetAt(src, pixel.n, rows.cells[row], columns.cells[column]) +
                                 channel * src.channelStride;
                sum += rows.weights[row] * columns.weights[column] *
                       loadSome(srcBuffer, src.type, from, src.channelStride, count);
            }
        }
        const int to = dstOffset + offsetAt(dst, pixel.n, pixel.y, pixel.x) + channel * dst.channelStride;
        storeSome(sum, dstBuffer, dst.type, to, dst.channelStride, count);
    }
}
