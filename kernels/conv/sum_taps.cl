// Finishes a convolution with very few output channels, such as one that makes a picture. A matrix kernel would leave
// most of its columns empty and read the input once for each tap. Instead a pointwise convolution has multiplied each
// input pixel by every tap, into float channels ordered (tap, 4 output channels); this adds up what each window covers.
// A work-item has one output pixel, whose channels are one vector.
#define PART_ROWS 1
#define PART_VECTORS 1
#include "include/part.cl"

kernel void sumTaps(SOURCE(float), Planes input, Sliding window, Pixels pixels, EPILOGUE_ARGUMENTS)
{
    const Output out = OUTPUT;
    FOR_EACH_ITEM (row, pixels.count)
    {
        const Pixel pixel = pixelAt(pixels, row);
        Part sums = {0};
        for (int tapY = 0; tapY < window.height; ++tapY)
        {
            for (int tapX = 0; tapX < window.width; ++tapX)
            {
                const int y = pixel.y * window.strideY - window.padTop + tapY * window.dilationY;
                const int x = pixel.x * window.strideX - window.padLeft + tapX * window.dilationX;
                const int first = offsetAt(input, pixel.n, y, x) + (tapY * window.width + tapX) * 4;
                sums[0][0] += isInside(input, y, x) ? *(global const float4*)(START(src) + first) : 0.f;
            }
        }
        const int channel = 0;
        addBiasAndResidual(sums, &out, &row, &channel, pixels.count);
        finishPart(sums, &out, &row, &channel, pixels.count, 0);
    }
}
