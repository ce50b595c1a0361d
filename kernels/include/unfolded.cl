// Each row of each window as the channels of one pixel, ordered (column, channel): see conv/unfold.cl.
#include "include/any_layout.cl"

/// The vector from channel `first` on, of an input that starts at the index `start`.
INLINE floatv unfoldedAt(global const char* buffer, int start, Planes input, Sliding window, Divisor channels,
                         Pixel pixel, int first)
{
    const int line = start + offsetAt(input, pixel.n, pixel.y, 0);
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
    const floatv values = loadEach(buffer, input.type, places);
    return vloadv(0, real) != 0 ? values : (floatv)0.f;
}
