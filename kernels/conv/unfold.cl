// Prepares an input of very few channels, such as a picture, for the matrix kernels, whose chunks it would leave mostly
// empty. Each row of each window becomes the channels of one pixel, ordered (column, channel); what remains is a
// convolution one column wide. The input may have any layout and type, so this is its conversion too.
// A work-item writes one vector.
#include "include/any_layout.cl"
#include "include/element.cl"

kernel void unfold(TENSOR(const char, src), Planes input, Sliding window, Divisor channels, Pixels pixels,
                   Divisor vectors, TENSOR(element, dst), int pitch)
{
    FOR_EACH_ITEM (item, pixels.count * vectors.value)
    {
        int index = item;
        const int first = takeDigit(&index, vectors) * VEC;
        const Pixel pixel = pixelAt(pixels, index);
        const int line = srcOffset + offsetAt(input, pixel.n, pixel.y, 0);

        // Every lane loads, from a safe place if need be, so that the loads are in flight together.
        int places[VEC], real[VEC];
        UNROLLED_FOR (int lane = 0; lane < VEC; ++lane)
        {
            int column = first + lane;
            const int channel = takeDigit(&column, channels);
            const int x = pixel.x * window.strideX - window.padLeft + column * window.dilationX;
            real[lane] = (column < window.width) & isInside(input, 0, x);
            places[lane] = line + (real[lane] ? x * input.columnStride + channel * input.channelStride : 0);
        }
        const floatv values = loadEach(srcBuffer, input.type, places);
        storeVector(vloadv(0, real) != 0 ? values : (floatv)0.f, START(dst) + (index * pitch + first));
    }
}
