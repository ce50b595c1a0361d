// Resizing and padding, in any layout: tables give each output row and column its input positions and their weights.
// A work-item has one vector of channels of one output pixel.
#include "include/any_layout.cl"

/// `positions` and `weights` hold the rows' tables, then the columns'.
kernel void resample(Pixels pixels, Divisor vectors, TENSOR(char, dst), Planes dst, TENSOR(const char, src), Planes src,
                     global const int* positions, global const float* weights, int rowTaps, int columnTaps, float fill)
{
    FOR_EACH_ITEM (item, pixels.count * vectors.value)
    {
        int index = item;
        const int channel = takeDigit(&index, vectors) * VEC, count = src.channels - channel;
        const Pixel pixel = pixelAt(pixels, index);
        const int firstRow = pixel.y * rowTaps, firstColumn = dst.height * rowTaps + pixel.x * columnTaps;

        floatv sum = 0.f;
        for (int row = firstRow; row < firstRow + rowTaps; ++row)
        {
            for (int column = firstColumn; column < firstColumn + columnTaps; ++column)
            {
                if (weights[row] == 0 || weights[column] == 0)
                    continue;
                const int y = positions[row], x = positions[column];
                const int from = srcOffset + offsetAt(src, pixel.n, y, x) + channel * src.channelStride;
                const floatv value =
                    y < 0 || x < 0 ? fill : loadSome(srcBuffer, src.type, from, src.channelStride, count);
                sum += weights[row] * weights[column] * value;
            }
        }
        const int to = dstOffset + offsetAt(dst, pixel.n, pixel.y, pixel.x) + channel * dst.channelStride;
        storeSome(sum, dstBuffer, dst.type, to, dst.channelStride, count);
    }
}
