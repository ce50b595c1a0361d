// The Upscaler's work on pixels: a tile into the net's input, the net's result into the enlarged picture, the last
// resize, and finding what has changed. A work-item does one pixel, or one cell; `size` says how many there are.
//   PIXEL  the type of a picture's channel
//   CELL   the side of the squares in which changes are looked for
#define RUN 1
#include "image/sampling.cl"

/// See tasks/upscaler/pixels_opencl.cpp.
typedef struct
{
    long offset, step;
    int width, height, channels, unused;
} Place;

/// See tasks/upscaler/pixels.hpp.
typedef struct
{
    float4 mean, scale;
    int channels, swapRB, enlargement, cubic;
    float opaque;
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

kernel void scatterTile(global const float* blob, int2 blobSize, global const uchar* pixels, Place place,
                        global uchar* results, Place result, Coding coding, int2 skip, int2 origin, int2 size)
{
    const int2 point = (int2)(get_global_id(0), get_global_id(1));
    if (isOutside(point, size))
        return;

    const int2 source = skip + point, target = origin + point;
    const float4 value = loadPlanes(blob + source.y * blobSize.x + source.x, blobSize.x * blobSize.y, coding.channels);
    float4 pixel = value / coding.scale + coding.mean;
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
    store(results, result, target, pixel);
}

kernel void resizePicture(global const uchar* pixels, Place place, global uchar* results, Place result, int2 size)
{
    const int2 target = (int2)(get_global_id(0), get_global_id(1));
    if (isOutside(target, size))
        return;

    const Frame frame = frameOf(pixels, place);
    const bool enlarges = size.x > place.width || size.y > place.height;
    store(results, result, target,
          enlarges ? enlargedAt(frame, size.x, size.y, target)
                   : sampleArea(frame, axisOf(place.width, size.x), axisOf(place.height, size.y), target));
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
