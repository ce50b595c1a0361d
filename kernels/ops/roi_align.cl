// Pools the bins of boxes, in any layout. A work-item has one vector of channels of one bin.
#include "include/any_layout.cl"

/// The points of a bin along one axis: origin + (i + 0.5) * step for each i below `count`. Only those from `first` to
/// before `last` may lie on the map, so a box of any size takes little time.
typedef struct
{
    float origin, step, count;
    int first, last;
} Points;

INLINE Points pointsOf(float low, float high, int bin, int bins, int size, int samples, int halfPixel)
{
    const float length = halfPixel ? high - low : fmax(high - low, 1.f), rough = length / bins;
    const float side = rough + fma(-rough, bins, length) / bins; // a whole quotient has to come out whole
    const float count = samples > 0 ? samples : clamp(ceil(side), 0.f, 0x1p30f);
    Points points = {low + bin * side, side / count, count, 0, count};
    if (samples == 0)
    {
        points.first = fmin(fmax((-1 - points.origin) / points.step - 1, 0.f), count);
        points.last = min(points.last, points.first + 2 * size + 8);
    }
    return points;
}

/// The cell before a place, and the weight of the next.
INLINE int cellBefore(float place, int size, float* weight)
{
    place = clamp(place, 0.f, size - 1.f);
    *weight = place - floor(place);
    return place;
}

kernel void roiAlign(Pixels bins, Divisor vectors, TENSOR(char, dst), Planes dst, TENSOR(const char, src), Planes src,
                     TENSOR(const float, boxes), TENSOR(const float, pictures), int batch, float scale, int halfPixel,
                     int samples, int average)
{
    FOR_EACH_ITEM (item, bins.count * vectors.value)
    {
        int index = item;
        const int channel = takeDigit(&index, vectors) * VEC, count = src.channels - channel;
        const Pixel bin = pixelAt(bins, index);
        const float picture = START(pictures)[bin.n];
        const float4 box = vload4(bin.n, START(boxes)) * scale - (halfPixel ? 0.5f : 0.f);
        const Points rows = pointsOf(box.y, box.w, bin.y, dst.height, src.height, samples, halfPixel);
        const Points columns = pointsOf(box.x, box.z, bin.x, dst.width, src.width, samples, halfPixel);
        const bool valid = picture >= 0 && picture < batch;

        floatv sum = 0.f, largest = -INFINITY;
        float inside = 0;
        for (int row = rows.first; valid && row < rows.last; ++row)
        {
            for (int column = columns.first; column < columns.last; ++column)
            {
                const float y = rows.origin + (row + 0.5f) * rows.step,
                            x = columns.origin + (column + 0.5f) * columns.step;
                if (!(y >= -1 && y <= src.height && x >= -1 && x <= src.width))
                    continue;
                ++inside;
                float down, right;
                const int top = cellBefore(y, src.height, &down), left = cellBefore(x, src.width, &right);
                ROLLED_FOR (int corner = 0; corner < 4; ++corner)
                {
                    const int from = srcOffset + channel * src.channelStride +
                                     offsetAt(src, picture, min(top + corner / 2, src.height - 1),
                                              min(left + corner % 2, src.width - 1));
                    const floatv term = (corner / 2 ? down : 1 - down) * (corner % 2 ? right : 1 - right) *
                                        loadSome(srcBuffer, src.type, from, src.channelStride, count);
                    sum += term;
                    largest = MAX_OR_NAN(largest, term);
                }
            }
        }
        const float points = fmax(rows.count * columns.count, 1.f);
        if (inside < points) // a point off the map is 0
            largest = MAX_OR_NAN(largest, (floatv)0.f);
        const int to = dstOffset + offsetAt(dst, bin.n, bin.y, bin.x) + channel * dst.channelStride;
        storeSome(!valid    ? (floatv)NAN
                  : average ? sum / points
                            : largest,
                  dstBuffer, dst.type, to, dst.channelStride, count);
    }
}
