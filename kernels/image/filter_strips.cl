// A short separable filter in one pass, for CPU devices. A work-item walks down a strip of STRIP values and BAND rows.
// It filters each source row across into a ring of the latest rows, and the ring downwards into a row of the target.
//   SOURCE, TARGET  the types of a channel
//   STRIP, BAND     a work-item's share; STRIP is a multiple of BLOCK
#include "image/filter.cl"

/// Values that are summed at a time: enough independent sums to keep the multipliers busy.
#define BLOCK 64

typedef struct
{
    float16 a, b, c, d;
} Block;

Block addWeighted(Block sum, const float* values, float weight)
{
    sum.a += weight * vload16(0, values);
    sum.b += weight * vload16(1, values);
    sum.c += weight * vload16(2, values);
    sum.d += weight * vload16(3, values);
    return sum;
}

void storeBlock(Block block, float* values)
{
    vstore16(block.a, 0, values);
    vstore16(block.b, 1, values);
    vstore16(block.c, 2, values);
    vstore16(block.d, 3, values);
}

/// Takes `count` values of a row, from number `first` on, which may lie in the border.
void loadLine(global const SOURCE* row, int first, int count, const ShortFilter* filter, float* line)
{
    const int channels = filter->channels, inside = min(count, filter->sourceWidth * channels - first);
    for (int index = 0; index < count;)
    {
        if (first + index >= 0 && index + 16 <= inside)
        {
            for (; index + 16 <= inside; index += 16)
                vstore16(convert_float16(vload16(0, row + first + index)), 0, line + index);
            continue;
        }
        const int value = first + index;
        if (value >= 0 && index < inside)
        {
            line[index++] = row[value];
            continue;
        }
        const int pixel = (value < 0 ? value - channels + 1 : value) / channels;
        const int x = borderIndex(pixel, filter->sourceWidth, filter->border);
        line[index++] = x < 0 ? 0 : row[(x - pixel) * channels + value];
    }
}

void filterAcross(const float* line, int count, const ShortFilter* filter, float* sums)
{
    for (int index = 0; index < count; index += BLOCK)
    {
        Block sum = {0.f, 0.f, 0.f, 0.f};
        for (int tap = 0; tap < filter->tapsX; ++tap)
            sum = addWeighted(sum, line + index + tap * filter->channels, filter->weightsX[tap]);
        storeBlock(sum, sums + index);
    }
}

void filterDown(const float* ring, int oldest, int count, const ShortFilter* filter, float* sums)
{
    for (int index = 0; index < count; index += BLOCK)
    {
        const float16 delta = filter->delta;
        Block sum = {delta, delta, delta, delta};
        for (int tap = 0, slot = oldest; tap < filter->tapsY; ++tap, slot = slot + 1 < filter->tapsY ? slot + 1 : 0)
            sum = addWeighted(sum, ring + slot * STRIP + index, filter->weightsY[tap]);
        storeBlock(sum, sums + index);
    }
}

void storeLine(const float* line, int count, global TARGET* row)
{
    int index = 0;
    for (; index + 16 <= count; index += 16)
        vstore16(JOIN(round_, JOIN(TARGET, 16))(vload16(0, line + index)), 0, row + index);
    for (; index < count; ++index)
        row[index] = JOIN(round_, TARGET)(line[index]);
}

kernel void filterStrips(global const uchar* restrict source, global uchar* restrict target, const ShortFilter filter)
{
    float ring[MAX_SHORT_TAPS * STRIP] __attribute__((aligned(64)));
    float line[STRIP + MAX_SHORT_TAPS * 4] __attribute__((aligned(64))) = {0};
    const int left = get_global_id(0) * STRIP, top = get_global_id(1) * BAND;
    const int count = min(STRIP, filter.width * filter.channels - left), rows = min(BAND, filter.height - top);
    const int first = filter.startX * filter.channels + left, needed = count + (filter.tapsX - 1) * filter.channels;

    for (int row = 1 - filter.tapsY, slot = 0; row < rows; ++row)
    {
        const int y = borderIndex(filter.startY + top + row + filter.tapsY - 1, filter.sourceHeight, filter.border);
        if (y >= 0)
            loadLine(ROW(const SOURCE, source, filter.sourceOffset, filter.sourceStep, y), first, needed, &filter,
                     line);
        else
            for (int index = 0; index < needed; ++index)
                line[index] = 0;
        filterAcross(line, count, &filter, ring + slot * STRIP);
        slot = slot + 1 < filter.tapsY ? slot + 1 : 0;
        if (row >= 0)
        {
            filterDown(ring, slot, count, &filter, line);
            storeLine(line, count, ROW(TARGET, target, filter.targetOffset, filter.targetStep, top + row) + left);
        }
    }
}
