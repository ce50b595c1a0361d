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
    Divisor sizes[MAX_AXES]; ///< 1 from `rank` on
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
    int step;    ///< between the elements of a vector
    int advance; ///< from one turn of the kernel's own loop to the next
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

/// As graph::Expression.
enum
{
    MAX_OPERANDS = 3,
    MAX_STAGES = 10
};

/// The fields of an interpreted Stage's code.
enum
{
    STAGE_KEEPS = 1, ///< the latest value is needed after this stage too
    STAGE_A = 1,     ///< from which bit on it has the slot of each argument, as in graph::Expression
    STAGE_B = 5,
    STAGE_FUNCTION = 9,
    SLOT_LATEST = 15 ///< in place of the slot of the value before
};

/// A term of an epilogue: see stages.cl.
typedef struct
{
    int code; ///< for the interpreter
    float alpha, beta;
} Stage;

typedef struct
{
    int count, compiledCase;
    Stage stage[MAX_STAGES];
} Stages;

/// Where the rows of a matrix lie, which come in runs of equal length: the pixels of each picture of a batch.
typedef struct
{
    int runStride, rowStride;
} Rows;

/// How the operand of such a matrix is stored.
enum
{
    ACCESS_NONE,
    ACCESS_FLOAT,
    ACCESS_HALF,
    ACCESS_CHANNEL, ///< floats that are the same in every row
    ACCESS_ROW      ///< one float for each row
};

/// What becomes of the sums of a product or a convolution.
typedef struct
{
    int channels; ///< of the output
    int storesFloats;
    int addsFirst; ///< the first operand is added before the stages
    Divisor run;
    Rows dst, operands[MAX_OPERANDS];
    int accesses[MAX_OPERANDS];
    Stages stages;
} Epilogue;

/// How the kernels of lines.cl go through their lines.
typedef struct
{
    int length;
    int width; ///< the lines that lie side by side, for ACROSS
    int turns, turnsAPart;
    int laneShift; ///< a line is shared by 2 ^ laneShift work-items
} Lines;

/// What reduce.cl does to each element, after it has taken off the centre.
enum
{
    TAKE_VALUE,
    TAKE_SQUARE,
    TAKE_EXPONENTIAL
};

/// What rescale.cl finishes.
enum
{
    RESCALE_NORM,
    RESCALE_SOFTMAX,
    RESCALE_LOG_SOFTMAX
};

/// The sizes of attention, for one head.
typedef struct
{
    int queries, keys, depth, valueDepth;
    Divisor queryBlocks;
    float scale;
    int zeroesNaN;
} Attention;

/// The sizes of a squeeze-and-excite block.
typedef struct
{
    int pixels, channels, hidden;
    int hiddenPitch, channelPitch; ///< as the weights are padded
    int pixelsAGroup;
    int shares; ///< partial results of the first layer, for each picture
} Excitation;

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
    int tiles;           ///< of a group and a split
    int packedOut;       ///< groupOut as the weights are padded
    int steps;           ///< of the depth, in the kernel's own unit
    Divisor splits;      ///< parts of the depth that are summed by different work-groups
    int stepsPerSplit;
    int matrixRows; ///< if not 0, the groups are a batch of products: each has so many rows, and all the channels
    float firstSlope, firstLow, firstHigh; ///< the activation in depthwise_first.cl: a leaky ReLU, then a clip
} Product;

/// Of chain/chain.cl.
enum
{
    CHAIN_WARPS = 8,
    MAX_CHAINED_LAYERS = 64,
    MAX_CHAIN_BUFFERS = 8
};

enum
{
    CHAINED_PRODUCT,
    CHAINED_DEPTHWISE,
    CHAINED_MAX_POOL,
    CHAINED_ELEMENTWISE,
    CHAINED_RESAMPLE,
    CHAINED_UNFOLD,
    CHAINED_MEAN,
    CHAINED_NORM
};

/// What a layer of a chain computes, beyond the sizes in its Product.
typedef struct
{
    int kind;
    int laneShift, centred; ///< of a norm
    float epsilon;
    float fill; ///< of a resampling
} ChainedOp;

/// A place in one of a chain's buffers, which is -1 for none.
typedef struct
{
    int buffer;
    unsigned offset; ///< in bytes
} Address;

enum
{
    ADDRESS_SRC,
    ADDRESS_WEIGHTS,
    ADDRESS_FRONT,
    ADDRESS_DST,
    ADDRESS_OPERANDS,
    ADDRESS_BIASES = ADDRESS_OPERANDS + MAX_OPERANDS,
    ADDRESS_COUNT
};

/// From `how` on, these are the arguments that a kernel of its own would take.
typedef struct
{
    int firstTicket, endTicket;
    int phaseTicket; ///< the first of the layers that run side by side with it
    int parts, partsATile;
    int sliceShift; ///< 2 ^ sliceShift warps share the depth of a part
    ChainedOp how;
    Product product;
    Address addresses[ADDRESS_COUNT];
    Epilogue epilogue;
} ChainedLayer;

/// What comes before the layers in a chain's table. Each has its own lines of the cache.
typedef struct
{
    unsigned tickets[64], done[64]; ///< the first counts the tickets that were taken, and the tiles that are done
    unsigned zeros[512];            ///< to load in place of padding
} ChainCounts;
