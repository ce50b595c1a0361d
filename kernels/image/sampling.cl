// Reading a frame at another size, and moving a pixel of 1, 3 or 4 channels between a frame and a tensor's planes.
//   PIXEL  the type of a frame's channel
//   RUN    the pixels that a work-item does, which is more than 1 only on CPUs
//   YUV    if 1, the frames that are read are NV12 or I420
#include "image/pixel.cl"
#include "image/yuv.cl"

// The values of cv::InterpolationFlags and PillowInterpolation.
#define NEAREST 0
#define LINEAR 1
#define CUBIC 2
#define AREA 3
#define PILLOW_CUBIC 65

/// See image/placement.hpp.
typedef struct
{
    int source, resized, offset;
    float shortfall;
} Axis;

#if YUV
typedef YuvFrame Frame;
#define pixelAt yuvPixelAt
#else
typedef struct
{
    global const uchar* pixels;
    long step;
    int width, height, channels;
} Frame;

/// Channels that the frame lacks hold anything. Coordinates past the edge read the edge.
INLINE float4 pixelAt(Frame frame, int x, int y)
{
    global const PIXEL* pixel = ROW(const PIXEL, frame.pixels, 0, frame.step, clamp(y, 0, frame.height - 1)) +
                                (long)clamp(x, 0, frame.width - 1) * frame.channels;
    if (frame.channels == 1)
        return (float4)(pixel[0], 0, 0, 0);
    // A CPU loads four values faster than three, and the fourth is there unless the row ends.
    if (frame.channels == 3 && (RUN == 1 || x >= frame.width - 1 || frame.width == 1))
        return (float4)(pixel[0], pixel[1], pixel[2], 0);
    return convert_float4(vload4(0, pixel));
}
#endif

INLINE int nearestIndex(Axis axis, int position)
{
    if (axis.source == axis.resized)
        return position;
    const long scaled = (long)position * axis.source;
    const int index = scaled / axis.resized;
    if (index == 0 || (long)index * axis.resized != scaled)
        return index;
    const float powerAbove = 1L << (32 - clz(index - 1));
    return index - (fma(position, axis.shortfall, -powerAbove * axis.resized) > 0);
}

/// The source pixel at or before the centre of a resized one, and how far past it the centre lies.
INLINE int indexBefore(Axis axis, int position, float* fraction)
{
    const long unit = 2L * axis.resized, centre = (2L * position + 1) * axis.source + axis.resized;
    const int after = centre / unit;
    *fraction = (float)(centre - after * unit) / unit;
    return after - 1;
}

INLINE float4 sampleLinear(Frame frame, Axis across, Axis down, int2 position)
{
    float right, below;
    const int x = indexBefore(across, position.x, &right), y = indexBefore(down, position.y, &below);
    const float4 upper = pixelAt(frame, x, y) * (1 - right) + pixelAt(frame, x + 1, y) * right;
    const float4 lower = pixelAt(frame, x, y + 1) * (1 - right) + pixelAt(frame, x + 1, y + 1) * right;
    return upper * (1 - below) + lower * below;
}

float cubicWeight(float distance)
{
    const float a = -0.75f, d = fabs(distance);
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((d - 5) * d + 8) * d * a - 4 * a;
}

float4 sampleCubic(Frame frame, Axis across, Axis down, int2 position)
{
    float right, below;
    const int x = indexBefore(across, position.x, &right), y = indexBefore(down, position.y, &below);
    float4 sum = 0;
    for (int dy = -1; dy <= 2; ++dy)
    {
        float4 row = 0;
        for (int dx = -1; dx <= 2; ++dx)
            row += pixelAt(frame, x + dx, y + dy) * cubicWeight(dx - right);
        sum += row * cubicWeight(dy - below);
    }
    return sum;
}

/// One direction of a Pillow filter, which is as much wider as the frame shrinks. It ends at the frame's edge.
typedef struct
{
    int first, last;
    float start, step; ///< the first pixel's distance from the centre, and that to the next, in the filter's units
} Span;

Span spanOf(Axis axis, int position, bool cubic)
{
    float past;
    const int before = indexBefore(axis, position, &past);
    const float width = max((float)axis.source / axis.resized, 1.f), reach = cubic ? 2 * width : width;
    const int first = max(before - (int)(reach - past), 0), last = min(before + (int)(reach + past), axis.source - 1);
    const Span span = {first, last, (first - before - past) / width, 1 / width};
    return span;
}

INLINE float weightIn(Span span, int index, bool cubic)
{
    const float d = fabs(span.start + (index - span.first) * span.step);
    return !cubic ? 1 - d : d <= 1 ? (1.5f * d - 2.5f) * d * d + 1 : 2 - ((d - 5) * d + 8) * d / 2;
}

/// Pillow rounds bytes, with halves going up.
INLINE float4 asStored(float4 value)
{
    return sizeof(PIXEL) > 1 ? value : convert_float4(convert_int4(clamp(value + 0.5f, 0.f, 255.f)));
}

float4 sampleAsPillow(Frame frame, Axis across, Axis down, int2 position, bool cubic)
{
    const Span columns = spanOf(across, position.x, cubic), rows = spanOf(down, position.y, cubic);
    float4 sum = 0;
    float rowTotal = 0, total = 0;
    for (int x = columns.first; x <= columns.last; ++x)
        rowTotal += weightIn(columns, x, cubic);
    for (int y = rows.first; y <= rows.last; ++y)
    {
        float4 row = 0;
#pragma unroll 4
        for (int x = columns.first; x <= columns.last; ++x)
            row += pixelAt(frame, x, y) * weightIn(columns, x, cubic);
        sum += asStored(row * (1 / rowTotal)) * weightIn(rows, y, cubic);
        total += weightIn(rows, y, cubic);
    }
    return asStored(sum / total);
}

/// How much of source pixel `index` lies in the resized one that begins at `start`. Lengths are in units that make
/// both whole: a source pixel is `resized` long, and a resized one `source`.
float overlap(Axis axis, long start, long index)
{
    return min(start + axis.source, (index + 1) * axis.resized) - max(start, index * axis.resized);
}

float4 sampleArea(Frame frame, Axis across, Axis down, int2 position)
{
    const long left = (long)position.x * across.source, top = (long)position.y * down.source;
    const long firstX = left / across.resized;
    float4 sum = 0;
    for (long y = top / down.resized; y * down.resized < top + down.source; ++y)
    {
        float4 row = 0;
        for (long x = firstX; x * across.resized < left + across.source; ++x)
            row += pixelAt(frame, x, y) * overlap(across, left, x);
        sum += row * overlap(down, top, y);
    }
    return sum / ((float)across.source * down.source);
}

INLINE float4 toNetworkChannels(float4 pixel, int from, int to, float opaque, int swapRB)
{
    if (from == 1)
        return (float4)(pixel.xxx, opaque);
    if (to == 1)
        return 0.114f * pixel.x + 0.587f * pixel.y + 0.299f * pixel.z;
    return (float4)(swapRB ? pixel.zyx : pixel.xyz, from == 4 ? pixel.w : opaque);
}

INLINE float4 loadPlanes(global const float* planes, long plane, int channels)
{
    float4 value = (float4)(planes[0], 0, 0, 0);
    if (channels >= 3)
        value.yz = (float2)(planes[plane], planes[2 * plane]);
    if (channels == 4)
        value.w = planes[3 * plane];
    return value;
}

INLINE void storePlanes(global float* planes, long plane, int channels, float4 value)
{
    planes[0] = value.x;
    if (channels >= 3)
    {
        planes[plane] = value.y;
        planes[2 * plane] = value.z;
    }
    if (channels == 4)
        planes[3 * plane] = value.w;
}

INLINE void storePixel(global PIXEL* out, int channels, float4 value)
{
    const JOIN(PIXEL, 4) pixel = JOIN(round_, JOIN(PIXEL, 4))(value);
    STORE_CHANNELS(out, channels, pixel);
}
