// The structs that kernels take by value. The host includes this file too, so it holds only what is both OpenCL C and
// C++, and every field is 4 bytes.

/// Division by a number that is not known at build time, as a multiplication and a shift.
typedef struct
{
    int value;
    unsigned multiplier;
    int shift;
} Divisor;

enum
{
    MAX_AXES = 8
};

/// Nested loops, the innermost first, that are counted through by one index.
typedef struct
{
    int count; ///< the product of the sizes
    int rank;
    Divisor sizes[MAX_AXES];
} Nest;

enum
{
    TYPE_FLOAT,
    TYPE_HALF,
    TYPE_INT
};

/// How a tensor lies in memory, for a kernel that works on a line of elements at each point of a Nest.
typedef struct
{
    int type;
    int step; ///< between the elements of a line
    int strides[MAX_AXES];
} Layout;

/// An NCHW tensor, or the last axes of a lesser one, in any layout.
typedef struct
{
    int type;
    int batchStride, channelStride, rowStride, columnStride;
    int channels, height, width;
} Planes;

/// A window sliding over an input.
typedef struct
{
    int height, width;
    int strideY, strideX, dilationY, dilationX;
    int padTop, padLeft, padBottom, padRight;
} Sliding;

/// Output pixels, counted through batch, rows and columns by one index.
typedef struct
{
    int count;
    Divisor height, width;
} Pixels;

/// As graph::ReduceKind.
enum
{
    REDUCE_SUM,
    REDUCE_MEAN,
    REDUCE_MAX,
    REDUCE_MIN,
    REDUCE_L2
};

/// As graph::prim::Residual.
enum
{
    RESIDUAL_NONE,
    RESIDUAL_BEFORE,
    RESIDUAL_AFTER
};

/// One link of an element-wise chain.
typedef struct
{
    int operand; ///< the input that a binary function takes, or -1 for a unary one
    int kind, swapped;
    float alpha, beta;
} Stage;

/// What becomes of a convolution's sums.
typedef struct
{
    int channels; ///< of the output
    int pitch;    ///< of the output: elements from pixel to pixel
    int raw;      ///< store the bare sums as floats, for another kernel to finish; nothing below applies
    int residual, residualPitch;
    int activation;
    float alpha, beta;
    int slopesOffset; ///< where in the biases an alpha for each channel starts, or 0
} Epilogue;

/// A convolution as a matrix product for each group: pixels by depth, times depth by output channels.
/// The depth runs over the window's taps and, inside each, over the group's channels in chunks of one vector.
typedef struct
{
    Planes input;
    Sliding window;
    Pixels pixels;
    int outputRows;        ///< Pixels::count, less the pixels that a kernel computes only to drop them
    int groupIn, groupOut; ///< channels a group; the last group may have fewer
    Divisor chunksPerTap, tapsAcross;
    int tapsDown;
    Divisor columnTiles; ///< work-groups across a group's output channels
    int packedOut;       ///< groupOut as the weights are padded
    int steps;           ///< of the depth, in the kernel's own unit
    Divisor splits;      ///< parts of the depth that are summed by different work-groups
    int stepsPerSplit;
    float firstSlope, firstLow, firstHigh; ///< the activation in depthwise_first.cl: a leaky ReLU, then a clip
} Product;
