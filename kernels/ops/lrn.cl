// Local response normalisation, in any layout. A work-item has one vector of channels of one pixel.
#include "include/any_layout.cl"

/// The region reaches `before` cells back and `after` on, along the channels or, with `withinChannel`, in y and x.
kernel void lrn(Pixels pixels, Divisor vectors, TENSOR(char, dst), Planes dst, TENSOR(const char, src), Planes src,
                int withinChannel, int before, int after, float scale, float beta, float bias)
{
    FOR_EACH_ITEM (item, pixels.count * vectors.value)
    {
        int index = item;
        const int channel = takeDigit(&index, vectors) * VEC, count = src.channels - channel;
        const Pixel pixel = pixelAt(pixels, index);
        const int centre = srcOffset + offsetAt(src, pixel.n, pixel.y, pixel.x) + channel * src.channelStride;

        floatv squares = 0.f;
        if (withinChannel)
        {
            for (int y = -min(before, pixel.y); y <= min(after, src.height - 1 - pixel.y); ++y)
            {
                for (int x = -min(before, pixel.x); x <= min(after, src.width - 1 - pixel.x); ++x)
                {
                    const floatv value =
                        loadSome(srcBuffer, src.type, centre + offsetAt(src, 0, y, x), src.channelStride, count);
                    squares += value * value;
                }
            }
        }
        else
        {
            for (int c = -min(before, channel + VEC - 1); c < min(after + 1, count); ++c)
            {
                const intv wanted = LANE_NUMBERS + c, real = clamp(wanted, (intv)-channel, (intv)(count - 1));
                int indices[VEC];
                vstorev(centre + real * src.channelStride, 0, indices);
                const floatv value = loadEach(srcBuffer, src.type, indices);
                squares += wanted == real ? value * value : (floatv)0.f;
            }
        }

        const floatv value = loadSome(srcBuffer, src.type, centre, src.channelStride, count);
        const floatv base = bias + scale * squares;
        const floatv factor = beta == 0.75f ? rsqrt(base * sqrt(base)) : pow(base, (floatv)-beta);
        const int to = dstOffset + offsetAt(dst, pixel.n, pixel.y, pixel.x) + channel * dst.channelStride;
        storeSome(value * factor, dstBuffer, dst.type, to, dst.channelStride, count);
    }
}
