// The Upscaler's work on pixels: spreading colours under transparency, a tile into the net's input, the net's result
// into the enlarged picture, the last resize, and finding what has changed. A work-item does one pixel, or one cell;
// `size` says how many there are.
//   PIXEL  the type of a picture's channel
//   CELL   the side of the squares in which changes are looked for
//   REACH  how far colours spread
#define RUN 1
#include "image/sampling.cl"

/// See image/tiles/pixels_opencl.cpp.
typedef struct
{
    long offset, step;
    int width, height, channels, unused;
} Place;

/// See image/tiles/pixels.hpp.
typedef struct
{
    float4 mean, scale, resultMean, resultScale;
    int channels, swapRB, enlargement, cubic;
    float opaque;
    int resultHasChannelsLast;
} Coding;

bool isOutside(int2 point, int2 size)
{
    return point.x >= size.x || point.y >= size.y;
}

Frame frameOf(global const uchar* pixels, Place place)
{
    const Frame frame = {pixels + place.offset, place.step, place.width, place.height, place.channels};
    return frame;
}

Axis axisOf(int source, int resized)
{
    const Axis axis = {source, resized, 0, 0};
    return axis;
}

/// A pixel of the frame as it is when enlarged to `width` by `height`.
float4 enlargedAt(Frame frame, int width, int height, int2 point)
{
    return sampleCubic(frame, axisOf(frame.width, width), axisOf(frame.height, height), point);
}

float lumaOf(float4 bgr)
{
    return toNetworkChannels(bgr, 3, 1, 0, 0).x;
}

void store(global uchar* pixels, Place place, int2 point, float4 value)
{
    storePixel(ROW(PIXEL, pixels, place.offset, place.step, point.y) + (long)point.x * place.channels, place.channels,
               value);
}

float4 spreadAt(Frame frame, float opaque, int2 point)
{
    const float4 own = pixelAt(frame, point.x, point.y);
    if (2 * own.w >= opaque)
        return own;
    float4 sum = 0;
    float total = 0, most = 0;
    for (int dy = -REACH; dy <= REACH; ++dy)
        for (int dx = -REACH; dx <= REACH; ++dx)
        {
            const float4 other = pixelAt(frame, point.x + dx, point.y + dy);
            if (!(other.w > 0))
                continue;
            const float distance = 1 + dx * dx + dy * dy, weight = other.w / (distance * distance * distance);
            sum += other * weight;
            total += weight;
            most = max(most, other.w);
        }
    float4 pixel = total > 0 ? sum / total : (float4)(opaque / 2);
    if (own.w > 0)
        pixel = own + (pixel - own) * max(1 - 2 * own.w / most, 0.f);
    return (float4)(pixel.xyz, own.w);
}

/// See HostPixels::spreadColours.
kernel void spreadColours(global const uchar* pixels, Place place, global uchar* results, Place result, float opaque,
                          int2 size)
{
    const int2 target = (int2)(get_global_id(0), get_global_id(1));
    if (!isOutside(target, size))
        store(results, result, target, spreadAt(frameOf(pixels, place), opaque, target));
}

kernel void gatherTile(global const uchar* pixels, Place place, global float* blob, Coding coding, int2 origin,
                       int2 size)
{
    const int2 target = (int2)(get_global_id(0), get_global_id(1));
    if (isOutside(target, size))
        return;

    const Frame frame = frameOf(pixels, place);
    const int width = place.width * coding.enlargement, height = place.height * coding.enlargement;
    const int x = clamp(origin.x + target.x, 0, width - 1), y = clamp(origin.y + target.y, 0, height - 1);
    const float4 pixel = coding.cubic ? enlargedAt(frame, width, height, (int2)(x, y))
                                      : pixelAt(frame, x / coding.enlargement, y / coding.enlargement);
    const float4 ordered = toNetworkChannels(pixel, place.channels, coding.channels, coding.opaque, coding.swapRB);
    storePlanes(blob + target.y * size.x + target.x, size.x * size.y, coding.channels,
                (ordered - coding.mean) * coding.scale);
}

float ramp(int position, int length)
{
    const float part = position >= length ? 1 : (position + 0.5f) / length;
    return part * part * (3 - 2 * part);
}

/// See PictureTile::shareAt.
float shareAt(int2 point, int width, int2 fadeIn, int fadeOut)
{
    const float down = ramp(point.y, fadeIn.y), rowSoFar = down * ramp(width - 1 - point.x, fadeOut);
    return ramp(point.x, fadeIn.x) * rowSoFar / (1 - down + rowSoFar);
}

/// Sets `fault` to 1 if a value is not finite.
kernel void scatterTile(global const float* blob, int2 blobSize, global const uchar* pixels, Place place,
                        global uchar* results, Place result, Coding coding, int2 skip, int2 origin, int2 fadeIn,
                        int fadeOut, global int* fault, int2 size)
{
    const int2 point = (int2)(get_global_id(0), get_global_id(1));
    if (isOutside(point, size))
        return;

    const int2 source = skip + point, target = origin + point;
    const int index = source.y * blobSize.x + source.x;
    const float4 value = coding.resultHasChannelsLast
                             ? loadPlanes(blob + index * coding.channels, 1, coding.channels)
                             : loadPlanes(blob + index, blobSize.x * blobSize.y, coding.channels);
    const float sum = value.x + value.y + value.z + value.w;
    if (!(sum >= -FLT_MAX && sum <= FLT_MAX))
        atomic_xchg(fault, 1);
    float4 pixel = value / coding.resultScale + coding.resultMean;
    if (coding.channels > 1 && coding.swapRB)
        pixel = pixel.zyxw;

    if (place.channels > coding.channels)
    {
        const float4 plain = enlargedAt(frameOf(pixels, place), result.width, result.height, target);
        // Adding the same to each colour changes luma and leaves chroma.
        if (coding.channels == 1)
            pixel = plain + (pixel.x - lumaOf(plain));
        pixel.w = plain.w;
    }
    else if (place.channels == 1 && coding.channels > 1)
        pixel.x = lumaOf(pixel);
    if (point.x < fadeIn.x || point.y < fadeIn.y)
    {
        // Channel by channel, since the next pixel is another work-item's.
        global const PIXEL* earlier =
            ROW(const PIXEL, results, result.offset, result.step, target.y) + (long)target.x * result.channels;
        const int last = result.channels - 1;
        const float4 before = (float4)(earlier[0], earlier[min(1, last)], earlier[min(2, last)], earlier[last]);
        pixel += (before - pixel) * (1 - shareAt(point, size.x, fadeIn, fadeOut));
    }
    store(results, result, target, pixel);
}

/// As sampleArea, with colour weighted by alpha.
float4 sampleAreaByAlpha(Frame frame, Axis across, Axis down, float opaque, int2 position)
{
    const long left = (long)position.x * across.source, top = (long)position.y * down.source;
    float4 sum = 0;
    float total = 0, alpha = 0;
    for (long y = top / down.resized; y * down.resized < top + down.source; ++y)
        for (long x = left / across.resized; x * across.resized < left + across.source; ++x)
        {
            const float4 pixel = pixelAt(frame, x, y);
            const float share = overlap(across, left, x) * overlap(down, top, y);
            const float weight = share * max(pixel.w / opaque, 1e-6f);
            sum += pixel * weight;
            total += weight;
            alpha += share * pixel.w;
        }
    return (float4)(sum.xyz / total, alpha / ((float)across.source * down.source));
}

kernel void resizePicture(global const uchar* pixels, Place place, global uchar* results, Place result, float opaque,
                          int2 size)
{
    const int2 target = (int2)(get_global_id(0), get_global_id(1));
    if (isOutside(target, size))
        return;

    const Frame frame = frameOf(pixels, place);
    const Axis across = axisOf(place.width, size.x), down = axisOf(place.height, size.y);
    if (size.x > place.width || size.y > place.height)
        store(results, result, target, enlargedAt(frame, size.x, size.y, target));
    else if (place.channels == 4)
        store(results, result, target, sampleAreaByAlpha(frame, across, down, opaque, target));
    else
        store(results, result, target, sampleArea(frame, across, down, target));
}

/// Compares bytes, so that a NaN equals itself, and brings `previous` up to date.
kernel void takeChanges(global const uchar* pixels, Place place, global uchar* previous, Place previousPlace,
                        global uchar* changes, int2 size)
{
    const int2 cell = (int2)(get_global_id(0), get_global_id(1));
    if (isOutside(cell, size))
        return;

    const long pixelBytes = place.channels * sizeof(PIXEL), start = cell.x * CELL * pixelBytes;
    const int count = min(CELL, place.width - cell.x * CELL) * pixelBytes;
    uchar changed = 0;
    for (int y = cell.y * CELL; y < min((cell.y + 1) * CELL, place.height); ++y)
    {
        global const uchar* now = ROW(const uchar, pixels, place.offset, place.step, y) + start;
        global uchar* before = ROW(uchar, previous, previousPlace.offset, previousPlace.step, y) + start;
        for (int vector = 0; vector < count / 16; ++vector)
        {
            const uchar16 bytes = vload16(vector, now);
            if (!any(bytes != vload16(vector, before)))
                continue;
            vstore16(bytes, vector, before);
            changed = 1;
        }
        for (int index = count / 16 * 16; index < count; ++index)
        {
            changed |= now[index] != before[index];
            before[index] = now[index];
        }
    }
    changes[cell.y * size.x + cell.x] = changed;
}
