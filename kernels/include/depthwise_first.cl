// A depthwise convolution inside the pointwise one that follows it, which saves a small layer its launch: each input of
// the matrix product is computed where it would be loaded. Product::window is then the depthwise window.
//   DEPTHWISE  the side of that window, or 0 if there is none
// Its weights are floats, [tap][channel], followed by the biases.
#include "include/product.cl"

INLINE floatv depthwiseAt(const Product* product, global const element* src, global const float* weights, Origin origin,
                          Chunk chunk)
{
    if (chunk.channels <= 0)
        return 0.f;
    const int pitch = (product->input.channels + 7) & ~7;
    weights += chunk.offset;
    floatv sum = *(global const floatv*)(weights + DEPTHWISE * DEPTHWISE * pitch);
    UNROLLED_BY (, 1, int y = 0; y < DEPTHWISE; ++y)
    {
        UNROLLED_FOR (int x = 0; x < DEPTHWISE; ++x)
        {
            // Loading from a safe place instead of branching keeps all the loads in flight together.
            const bool inside = isInside(product->input, origin.y + y, origin.x + x);
            const int cell = inside ? origin.offset + offsetAt(product->input, 0, y, x) : 0;
            const floatv value = loadVector(src + (cell + chunk.offset));
            sum += (inside ? value : (floatv)0.f) * *(global const floatv*)(weights + (y * DEPTHWISE + x) * pitch);
        }
    }
    sum = clip(sum < 0.f ? product->firstSlope * sum : sum, product->firstLow, product->firstHigh);
    return LANE_NUMBERS < chunk.channels ? sum : (floatv)0.f;
}
