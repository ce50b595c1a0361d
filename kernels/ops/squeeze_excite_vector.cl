// Squeeze and excite on a CPU device, in two launches: y * f(W2 g(W1 mean(x) + b1) + b2), and then the epilogue. Most
// often y is x. In both, a work-item has a share of the pixels of one picture, which the second dimension counts.
// `squeeze` leaves the sums of each share. Each work-item of `excite` adds those up, computes both layers for itself,
// and scales its pixels.
//   MOST_CHANNELS  of the map, and of the hidden layer
// Weights are [input][output], and biases are the second layer's followed by the first's, each padded to whole vectors.
#include "include/registers.cl"

/// The pixels that go through all the channels together, and so stay in the cache.
#define STRIP 32

typedef floatv Channels[MOST_CHANNELS / VEC];

typedef struct
{
    int srcOffset;
    Rows input;
    Excitation sizes;
    int sharesOffset;
} Squeezing;

kernel void squeeze(global element* srcBuffer, global float* sharesBuffer, Squeezing numbers)
{
    const Excitation sizes = numbers.sizes;
    const int picture = get_global_id(1);
    global const element* map = srcBuffer + (numbers.srcOffset + picture * numbers.input.runStride);
    global floatv* sums = (global floatv*)((global float*)BUFFER_OF(shares) + numbers.sharesOffset +
                                           (picture * sizes.shares + get_global_id(0)) * sizes.channelPitch);
    const Span span = mySpan(sizes.pixels);
    for (int first = span.first; first < span.end; first += STRIP)
    {
        for (int channel = 0; channel < sizes.channels; channel += VEC)
        {
            floatv sum = 0.f;
            for (long pixel = first; pixel < min(first + STRIP, span.end); ++pixel)
                sum += loadRegister(map + pixel * numbers.input.rowStride + channel, isWhole(channel, sizes.channels));
            sums[channel / VEC] = first == span.first ? sum : sums[channel / VEC] + sum;
        }
    }
}

/// A linear layer with `pitch` outputs, and its activation.
INLINE void runLayer(Channels outputs, const Channels inputs, int count, global const element* weights, int pitch,
                     global const float* biases, const Stages* activation)
{
    for (int output = 0; output < pitch; output += VEC)
    {
        floatv even = *(global const floatv*)(biases + output), odd = 0.f;
        for (int input = 0; input < count; input += 2)
        {
            even += ((const float*)inputs)[input] * loadVector(weights + (input * pitch + output));
            if (input + 1 < count)
                odd += ((const float*)inputs)[input + 1] * loadVector(weights + ((input + 1) * pitch + output));
        }
        outputs[output / VEC] = evaluate(activation, even + odd, 0.f, 0.f, 0.f);
    }
}

typedef struct
{
    int srcOffset;
    Rows input;
    Excitation sizes;
    int sharesOffset;
    Stages activations[2];
    OutputNumbers output;
} Exciting;

kernel void excite(global element* srcBuffer, global const float* sharesBuffer, global const element* firstWeights,
                   global const element* secondWeights, global const float* layerBiases, OUTPUT_BUFFERS,
                   Exciting numbers)
{
    const Output out = OUTPUT_OF(numbers.output);
    const Excitation sizes = numbers.sizes;
    const int picture = get_global_id(1);
    global const float* shares =
        (global const float*)BUFFER_OF(shares) + numbers.sharesOffset + picture * sizes.shares * sizes.channelPitch;
    Channels values[2] ALIGNED; // the means and later the gates; the hidden layer
    for (int channel = 0; channel < sizes.channels; channel += VEC)
    {
        floatv sum = 0.f;
        for (int share = 0; share < sizes.shares; ++share)
            sum += *(global const floatv*)(shares + (share * sizes.channelPitch + channel));
        values[0][channel / VEC] = sum / (float)sizes.pixels;
    }
    ROLLED_FOR (int layer = 0; layer < 2; ++layer)
        runLayer(values[1 - layer], values[layer], layer ? sizes.hidden : sizes.channels,
                 layer ? secondWeights : firstWeights, layer ? sizes.channelPitch : sizes.hiddenPitch,
                 layer ? layerBiases : layerBiases + sizes.channelPitch, &numbers.activations[layer]);

    global const element* map = srcBuffer + (numbers.srcOffset + picture * numbers.input.runStride);
    const Span span = mySpan(sizes.pixels);
    for (int first = span.first; first < span.end; first += STRIP)
    {
        const int pixels = min(STRIP, span.end - first);
        for (int channel = 0; channel < sizes.channels; channel += VEC)
        {
            const floatv gates = values[0][channel / VEC];
            floatv scaled[STRIP] ALIGNED;
            ROLLED_FOR (long at = 0; at < pixels; ++at)
                scaled[at] = gates * loadRegister(map + (first + at) * numbers.input.rowStride + channel,
                                                  isWhole(channel, sizes.channels));
            finishRows(scaled, 0, &out, picture * sizes.pixels + first, pixels, channel,
                       min(channel + VEC, sizes.channels));
        }
    }
}
