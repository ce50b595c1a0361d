// A frame to a picture of an NCHW tensor, and back. A work-item does all channels of RUN pixels in a row.
//   PIXEL  the type of a frame's channel
//   RUN    1 on GPUs; on CPUs more, so that what depends on the row alone is worked out once
//   YUV    1 if the frame is NV12 or I420, which is converted as it is sampled
#include "image/sampling.cl"

/// See image/blob_opencl.cpp.
typedef struct
{
    float4 mean, scale, padValue;
    long frameOffset, frameStep, blobOffset, planeStep, rowStep;
    Axis across, down;
    int width, height, frameChannels, blobChannels, interpolation, swapRB, transpose;
    float opaque;
    YuvCoding yuv;
} Job;

INLINE void pixelToBlob(global const uchar* pixels, global uchar* blob, const Job job, int2 target)
{
    const int2 position = (job.transpose ? target.yx : target) - (int2)(job.across.offset, job.down.offset);
    float4 pixel = job.padValue;
    if (position.x >= 0 && position.x < job.across.resized && position.y >= 0 && position.y < job.down.resized)
    {
#if YUV
        const Frame frame = {pixels + job.frameOffset, job.frameStep, job.across.source, job.down.source, job.yuv};
#else
        const Frame frame = {pixels + job.frameOffset, job.frameStep, job.across.source, job.down.source,
                             job.frameChannels};
#endif
        if (job.interpolation == NEAREST)
            pixel = pixelAt(frame, nearestIndex(job.across, position.x), nearestIndex(job.down, position.y));
        else if (job.interpolation == LINEAR)
            pixel = sampleLinear(frame, job.across, job.down, position);
        else if (job.interpolation == CUBIC)
            pixel = sampleCubic(frame, job.across, job.down, position);
        else if (job.interpolation == AREA)
            pixel = sampleArea(frame, job.across, job.down, position);
        else
            pixel = sampleAsPillow(frame, job.across, job.down, position, job.interpolation == PILLOW_CUBIC);
        pixel = toNetworkChannels(pixel, job.frameChannels, job.blobChannels, job.opaque, job.swapRB);
    }

    const float4 value = (pixel - job.mean) * job.scale;
    global float* planes = ROW(float, blob, job.blobOffset, job.rowStep, target.y) + target.x;
    storePlanes(planes, job.planeStep / sizeof(float), job.blobChannels, value);
}

/// `job.scale` holds the reciprocals.
INLINE void blobToPixel(global uchar* pixels, global const uchar* blob, const Job job, int2 source)
{
    global const float* planes = ROW(const float, blob, job.blobOffset, job.rowStep, source.y) + source.x;
    const int channels = job.blobChannels;
    const float4 value = loadPlanes(planes, job.planeStep / sizeof(float), channels) * job.scale + job.mean;
    const int2 target = job.transpose ? source.yx : source;
    global PIXEL* out = ROW(PIXEL, pixels, job.frameOffset, job.frameStep, target.y) + (long)target.x * channels;
    storePixel(out, channels, job.swapRB && channels >= 3 ? value.zyxw : value);
}

#define FOR_OWN_PIXELS(x, job) for (int x = get_global_id(0) * RUN, end = min(x + RUN, (job).width); x < end; ++x)

/// The last three arguments repeat what `job` says, so that a caller can make them constants.
INLINE void runToBlob(global const uchar* pixels, global uchar* blob, Job job, int channels, int interpolation,
                      int transpose)
{
    job.frameChannels = channels;
    job.interpolation = interpolation;
    job.transpose = transpose;
    const int y = get_global_id(1);
    FOR_OWN_PIXELS (x, job)
        pixelToBlob(pixels, blob, job, (int2)(x, y));
}

kernel void frameToBlob(global const uchar* pixels, global uchar* blob, const Job job)
{
    if (get_global_id(1) >= job.height)
        return;
    // On a CPU, colour video is worth loops of its own.
    const bool usual = RUN > 1 && job.frameChannels == 3 && !job.transpose;
    if (usual && job.interpolation == LINEAR)
        runToBlob(pixels, blob, job, 3, LINEAR, false);
    else if (usual && job.interpolation == NEAREST)
        runToBlob(pixels, blob, job, 3, NEAREST, false);
    else
        runToBlob(pixels, blob, job, job.frameChannels, job.interpolation, job.transpose);
}

kernel void blobToFrame(global uchar* pixels, global const uchar* blob, const Job job)
{
    const int y = get_global_id(1);
    if (y < job.height)
        FOR_OWN_PIXELS (x, job)
            blobToPixel(pixels, blob, job, (int2)(x, y));
}
