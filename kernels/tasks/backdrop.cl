// Blends an 8-bit frame with a background, by a matte of floats that has the frame's size and no gaps between its rows.
//   BACKDROP  one of the enum below
//   CHANNELS  of the frame
//   RUN       see tasks/runs.cl
#include "tasks/runs.cl"

enum
{
    Blur,
    Picture,
    Colour,
    Nothing
};

INLINE float4 pixelAt(global const uchar* row, int x)
{
    global const uchar* pixel = row + (long)x * CHANNELS;
    if (CHANNELS == 1)
        return (float4)(pixel[0], pixel[0], pixel[0], UCHAR_MAX);
    return convert_float4((int4)(pixel[0], pixel[1], pixel[2], CHANNELS == 4 ? pixel[3] : UCHAR_MAX));
}

INLINE float weightOf(float share)
{
    const float square = (1 - share) * (1 - share);
    return square * square + 1e-6f;
}

/// A cell's weighted colour, and the weight. A pixel counts for little as soon as the subject has a share in it, and so
/// does a cell that the subject reaches into.
kernel void weighCells(global const uchar* pixels, Place frame, global const float* matte, int side, Planes cells,
                       global float4* sums)
{
    const int top = get_global_id(1) * side, bottom = min(top + side, frame.height);
    if (top >= frame.height)
        return;
    FOR_OWN_RUN(cell, cells.width)
    {
        const int left = cell * side, right = min(left + side, frame.width);
        float4 sum = 0;
        float most = 0;
        for (int y = top; y < bottom; ++y)
#pragma unroll 4
            for (int x = left; x < right; ++x)
            {
                const float share = matte[(long)y * frame.width + x];
                sum += (float4)(pixelAt(ROW(const uchar, pixels, frame.offset, frame.step, y), x).xyz, 1) *
                       weightOf(share);
                most = share > most ? share : most;
            }
        sums[get_global_id(1) * cells.width + cell] = sum * (weightOf(most) + 0.01f);
    }
}

/// `behind` is the blurred cells, or the picture.
kernel void composite(global const uchar* pixels, Place frame, global const float* matte, global const uchar* behind,
                      Place picture, Planes cells, float4 colour, global uchar* results, Place result)
{
    const int y = get_global_id(1);
    if (y >= frame.height)
        return;
    const Between rows = rowsAround(cells, y);
    FOR_OWN_RUN(x, frame.width)
    {
        const float4 pixel = pixelAt(OWN_ROW(const uchar, pixels, frame), x);
        float4 back = colour;
        if (BACKDROP == Blur)
        {
            const Between columns = columnsAround(cells, x);
#define SUM(row, column) ((global const float4*)behind)[(row)*cells.width + (column)]
            const float4 sum = INTERPOLATE(rows, columns, SUM);
            back = (float4)(sum.xyz * (1 / sum.w), pixel.w);
        }
        else if (BACKDROP == Picture)
            back = pixelAt(OWN_ROW(const uchar, behind, picture), x);
        else if (BACKDROP == Nothing)
            back = (float4)(pixel.xyz, 0);

        const uchar4 blended = round_uchar4(back + (pixel - back) * matte[(long)y * frame.width + x]);
        const int channels = BACKDROP == Nothing ? 4 : CHANNELS;
        global uchar* out = OWN_ROW(uchar, results, result) + (long)x * channels;
        STORE_CHANNELS(out, channels, blended);
    }
}
