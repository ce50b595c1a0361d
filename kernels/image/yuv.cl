// The pixels of a frame in NV12 or I420, as BGR. The sampling functions read them in place of those of a plain frame.
#include "image/pixel.cl"

/// See image/yuv.hpp.
typedef struct
{
    int interleaved, interpolated, centredAcross, centredDown;
    float black, gain, blueOfU, greenOfU, greenOfV, redOfV;
} YuvCoding;

/// The size is the picture's.
typedef struct
{
    global const uchar* pixels;
    long step;
    int width, height;
    YuvCoding coding;
} YuvFrame;

/// U and V, by their own columns and rows.
INLINE float2 chromaSample(YuvFrame frame, int x, int y)
{
    global const uchar* planes = frame.pixels + frame.height * frame.step;
    if (frame.coding.interleaved)
        return (float2)(planes[y * frame.step + 2 * x], planes[y * frame.step + 2 * x + 1]);
    const int v = y + frame.height / 2, halfRow = frame.width / 2;
    return (float2)(planes[(y >> 1) * frame.step + (y & 1) * halfRow + x],
                    planes[(v >> 1) * frame.step + (v & 1) * halfRow + x]);
}

INLINE float2 chromaOfPixel(YuvFrame frame, int x, int y)
{
    if (!frame.coding.interpolated)
        return chromaSample(frame, x >> 1, y >> 1);
    const int2 quarters = max(2 * (int2)(x, y) - (int2)(frame.coding.centredAcross, frame.coding.centredDown), (int2)0);
    const int2 before = quarters >> 2, after = min(before + 1, (int2)(frame.width, frame.height) / 2 - 1);
    const float right = (quarters.x & 3) * 0.25f, below = (quarters.y & 3) * 0.25f;
    const float2 upper =
        chromaSample(frame, before.x, before.y) * (1 - right) + chromaSample(frame, after.x, before.y) * right;
    const float2 lower =
        chromaSample(frame, before.x, after.y) * (1 - right) + chromaSample(frame, after.x, after.y) * right;
    return upper * (1 - below) + lower * below;
}

/// Coordinates past the edge read the edge.
INLINE float4 yuvPixelAt(YuvFrame frame, int x, int y)
{
    x = clamp(x, 0, frame.width - 1);
    y = clamp(y, 0, frame.height - 1);
    const YuvCoding coding = frame.coding;
    const float grey = (frame.pixels[y * frame.step + x] - coding.black) * coding.gain;
    const float2 chroma = chromaOfPixel(frame, x, y) - 128;
    const float4 colour = grey + chroma.x * (float4)(coding.blueOfU, coding.greenOfU, 0, 0) +
                          chroma.y * (float4)(0, coding.greenOfV, coding.redOfV, 0);
    return clamp(colour, (float4)0, (float4)255);
}
