// Convolution by its definition, one vector of outputs a work-item. The tuner holds the other kernels against it.
// Weights are floats as a model has them, [output channel][input channel of its group][tap].
#define PART_ROWS (POOLED ? 4 : 1)
#define PART_VECTORS 1
#include "include/part.cl"
#include "include/product.cl"

INLINE float sumWindow(const Product* product, Origin origin, global const element* src, global const float* weights)
{
    const Sliding window = product->window;
    float sum = 0;
    for (int y = 0; y < window.height; ++y)
    {
        for (int x = 0; x < window.width; ++x)
        {
            if (!isInside(product->input, origin.y + y * window.dilationY, origin.x + x * window.dilationX))
                continue;
            const int cell = origin.offset + offsetAt(product->input, 0, y * window.dilationY, x * window.dilationX);
            for (int in = 0; in < product->groupIn; ++in)
                sum += loadElement(src + cell + in) * weights[(in * window.height + y) * window.width + x];
        }
    }
    return sum;
}

/// With `onlyNaN` it leaves a vector as it finds it, unless that holds a NaN. Groups that were joined, with zeros
/// between their weights, are so mended where a NaN or an infinity has crossed those zeros.
kernel void convolve(SOURCE(element), global const float* weights, global const void* front, Product product,
                     Divisor pixels, int onlyNaN, EPILOGUE_ARGUMENTS)
{
    const Output out = OUTPUT;
    const int depth = product.groupIn * product.window.height * product.window.width;
    FOR_EACH_ITEM (item, pixels.value * ((epilogue.channels + VEC - 1) / VEC))
    {
        int vector = item;
        const int pixel = takeDigit(&vector, pixels), channel = vector * VEC;
        if (onlyNaN)
        {
            const floatv found = epilogue.storesFloats ? *(global floatv*)floatsAt(&out, out.dst, pixel, channel)
                                                       : loadVector(elementsAt(&out, out.dst, pixel, channel));
            if (!any(isnan(found) & (LANE_NUMBERS + channel < epilogue.channels)))
                continue;
        }
        int rows[PART_ROWS];
        Part sums;
        for (int row = 0; row < PART_ROWS; ++row)
        {
            rows[row] = pixel * PART_ROWS + row;
            float values[VEC] = {0};
            for (int c = channel; c < min(channel + VEC, epilogue.channels); ++c)
                values[c - channel] =
                    sumWindow(&product, originOf(&product, front, rows[row]),
                              START(src) + c / product.groupOut * product.groupIn, weights + c * depth);
            sums[row][0] = vloadv(0, values);
        }
        addBiasAndResidual(sums, &out, rows, &channel, product.pixels.count);
        finishPart(sums, &out, rows, &channel, product.pixels.count, 0);
    }
}
