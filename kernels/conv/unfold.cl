// Prepares an input of very few channels, such as a picture, for the matrix kernels, whose chunks it would leave mostly
// empty. Each row of each window becomes the channels of one pixel, ordered (column, channel); what remains is a
// convolution one column wide. The input may have any layout and type, so this is its conversion too.
// A work-item writes one vector.
#include "include/element.cl"
#include "include/unfolded.cl"

kernel void unfold(TENSOR(const char, src), Planes input, Sliding window, Divisor channels, Pixels pixels,
                   Divisor vectors, TENSOR(element, dst), int pitch)
{
    FOR_EACH_ITEM (item, pixels.count * vectors.value)
    {
        int index = item;
        const int first = takeDigit(&index, vectors) * VEC;
        storeVector(unfoldedAt(srcBuffer, srcOffset, input, window, channels, pixelAt(pixels, index), first),
                    START(dst) + (index * pitch + first));
    }
}
