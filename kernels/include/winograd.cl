// Winograd's F(4x4, 3x3): a 3x3 convolution in a quarter of the multiplications.
// Each 6x6 patch of the input becomes 36 values a channel; a grouped pointwise convolution multiplies them by the
// transformed weights; the 36 results become a 4x4 patch of the output. A launch takes a band of `count` patches from
// `first` on, and a work-item one vector of channels of one patch. Transformed patches are [patch][36][channel].
//
// The polynomials are evaluated at 0, +-INNER, +-OUTER and infinity, which loses less precision than +-1 and +-2.
// The host includes this file, to transform the weights with the same points.
#define INNER 0.625f
#define OUTER 1.5f
