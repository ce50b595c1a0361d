// The operations of a Graph: what importers and the layer builder produce. None of them knows a size.
//
// Each comment lists the node's inputs; those in [brackets] may be left out. Those in CAPITALS must be known when
// the graph is lowered: constants, or results of shape arithmetic. A negative axis counts from the end.
#pragma once

#include "graph/functions.hpp"
#include "graph/ssd.hpp"
#include "graph/tensor.hpp"

#include <variant>

namespace cv::oclnet::graph {

/// Something that has a vertical and a horizontal part.
struct Extent
{
    int y = 1, x = 1;
};

struct Pads
{
    int top = 0, left = 0, bottom = 0, right = 0;
};

/// A window that slides over the last two axes of an NCHW tensor. A tensor of rank 3 counts as one row.
struct Window
{
    Extent kernel, stride, dilation;
    Pads pads;
};

/// Padding that follows from the input's size, so that the output has ceil(size / stride) cells.
enum class AutoPad
{
    None,      ///< Window::pads holds
    SameUpper, ///< an odd cell goes to the bottom and right
    SameLower  ///< an odd cell goes to the top and left
};

/// x, WEIGHTS (out, in / groups, height, width), [BIAS (out)]. The weights give window.kernel.
struct Conv
{
    Window window;
    int groups = 1;
    AutoPad autoPad = AutoPad::None;
};

/// x, WEIGHTS (in, out / groups, height, width), [BIAS (out)]. The pads are cut from the result.
struct ConvTranspose
{
    Window window;
    int groups = 1;
    AutoPad autoPad = AutoPad::None; ///< here: the output has size * stride cells
    Extent outputPadding = {0, 0};   ///< cells added at the bottom and right
    Extent outputSize = {0, 0};      ///< if not 0, the pads follow from it
};

/// x, WEIGHTS (out, in / groups, height, width), offsets, [BIAS (out)], [mask]. A convolution that reads each tap a
/// little off its place, by linear interpolation. For each output cell, the channels of the offsets are (offsetGroups,
/// taps, y and x), and those of the mask, which scales what is read, are (offsetGroups, taps).
struct DeformConv
{
    Window window;
    int groups = 1, offsetGroups = 1;
};

enum class PoolKind
{
    Max,
    Average
};

/// x. Padding never wins a maximum. A maximum may have a second output: its row-major position in x.
struct Pool
{
    PoolKind kind = PoolKind::Max;
    Window window;
    AutoPad autoPad = AutoPad::None;
    bool global = false;       ///< the window is the whole map
    bool ceil = false;         ///< sizes round up, but a window that would start in the end padding is dropped
    bool countPadding = false; ///< padded cells count in an average's divisor; cells beyond the padding never do
};

enum class LrnRegion
{
    AcrossChannels, ///< channels c - (size - 1) / 2 to c + size / 2; n = size
    WithinChannel   ///< the same span in y and in x, zero beyond the edges; n = size * size
};

/// x. y = x * (bias + alpha / n * sum of x^2 over the region) ^ -beta
struct Lrn
{
    int size = 5;
    float alpha = 1e-4f, beta = 0.75f, bias = 1.f;
    LrnRegion region = LrnRegion::AcrossChannels;
};

/// x, WEIGHTS (out, in), [BIAS (out)]. The axes from `axis` on are flattened to `in`, and replaced by `out`.
struct FullyConnected
{
    int axis = 1;
};

/// a, b. NumPy's matmul, after exchanging the last two axes of an operand where asked.
struct MatMul
{
    bool transposeA = false, transposeB = false;
};

/// Any number of inputs. NumPy's einsum.
struct Einsum
{
    std::string equation;
};

/// The stages that the scores of an attention go through.
enum class ScoreStage
{
    Product,
    Capped,
    Masked,
    Weights
};

/// queries, keys, values, [mask], [earlier keys], [earlier values], [valid keys (batch)]. A tensor is (batch, heads,
/// tokens, size), or for the first three (batch, tokens, heads * size). A mask of floats is added to the scores, and
/// one of integers says which count. A query that sees no key gives zeros. Four outputs: the result, all the keys, all
/// the values, and the scores at `shownScores`.
struct Attention
{
    int queryHeads = 0, keyHeads = 0; ///< for inputs of rank 3
    float scale = 0;                  ///< of the scores; 0 stands for 1 / sqrt(size)
    float cap = 0;                    ///< if above 0, a score becomes cap * tanh(score / cap)
    int before = -1, after = -1;      ///< how far from its own position a query sees; -1 is without a bound
    ScoreStage shownScores = ScoreStage::Product;
};

/// x (batch, heads, tokens, size) or (batch, tokens, heads * size), cosines, sines, [positions (batch, tokens)]. Turns
/// pairs of each head's values. The tables are (batch, tokens, pairs), or else have a row for each position.
struct RotaryEmbedding
{
    int heads = 0;            ///< for x of rank 3
    int turned = 0;           ///< how many values of a head; 0 for all
    bool interleaved = false; ///< a pair is two neighbours, not one value from each half
};

/// x, SCALE, BIAS, MEAN, VARIANCE, each a value for each channel (axis 1).
/// y = (x - mean) / sqrt(variance + epsilon) * scale + bias
struct BatchNorm
{
    float epsilon = 1e-5f;
};

/// x. y = (x - mean) / sqrt(variance + epsilon), taken over all the axes from `axis` on, that axis being cut into
/// `groups` parts first. Instance, layer and group normalisation, without their scale and bias.
struct Normalize
{
    int axis = 2;
    int groups = 1;
    float epsilon = 1e-5f;
};

/// x
struct Softmax
{
    int axis = 1;
    bool flatten = false; ///< all the axes from `axis` on count as one
    bool log = false;
};

/// x. graph/function_table.inc has the functions.
struct Unary
{
    UnaryKind kind = UnaryKind::Identity;
    float alpha = 0, beta = 0;
};

/// a, b, broadcast against each other from the right.
struct Binary
{
    BinaryKind kind = BinaryKind::Add;
};

/// condition, a, b, all broadcast. y = condition != 0 ? a : b
struct Select
{
};

/// CONDITION, a, b. y = a if the condition is not 0, and otherwise b. The other one is never computed, and need not
/// even make sense at this input size.
struct Choose
{
};

/// x. Floats become integers by cutting toward zero.
struct Cast
{
    DataType to = DataType::Float;
    int bits = 0;         ///< if not 0, integers wrap around into that many: 8, 16 or 32
    bool isSigned = true; ///< of those bits
};

/// x, scale, [zero]. y = clip(round(x / scale) + zero, low, high), as integers. The scale and the zero are one number,
/// or a list along `axis`, or with a `block` of x's rank, with a value for each `block` positions along the axis.
struct Quantize
{
    int axis = 1, block = 0;
    int low = 0, high = 255;
};

/// x, [scale], [zero]. y = (x - zero) * scale, as floats. The scale and the zero are as for Quantize.
struct Dequantize
{
    int axis = 1, block = 0;
};

/// x. Quantize to 0..255, over a range that holds 0 and all of x. Three outputs: y, the scale and the zero.
struct DynamicQuantize
{
};

enum class ReduceKind
{
    Sum,
    Mean,
    Max,
    Min,
    L2
};

/// x, [AXES]. Without axes, over all of them.
struct Reduce
{
    ReduceKind kind = ReduceKind::Sum;
    bool keepDims = true;
    bool emptyAxesMeanNone = false;
};

/// x, [AXES]. As Reduce, by multiplying.
struct Product
{
    bool keepDims = true;
    bool emptyAxesMeanNone = false;
};

/// x, AXIS. The sum so far, at each position along the axis.
struct CumSum
{
    bool exclusive = false; ///< without the position's own value
    bool reverse = false;   ///< from the end
};

/// x, K. Two outputs: the K best values along the axis in order, and their indices.
struct TopK
{
    int axis = -1;
    bool largest = true;
    bool preferLast = false; ///< which of two equal values comes first
};

/// Any number of inputs.
struct Concat
{
    int axis = 1;
};

/// x, [SIZES]. An output for each part; without sizes, equal parts of which the last may be smaller.
struct Split
{
    int axis = 1;
};

/// x, STARTS, ENDS, [AXES], [STEPS], as a Python slice on each axis.
struct Slice
{
};

enum class PadMode
{
    Constant,
    Reflect, ///< cb|abc|ba
    Edge,
    Wrap
};

/// x, PADS (all the begins, then all the ends; a negative one cuts), [VALUE], [AXES]
struct Pad
{
    PadMode mode = PadMode::Constant;
};

/// x, SHAPE, in which -1 is what remains and 0 is the input's size on that axis.
struct Reshape
{
    bool allowZero = false; ///< 0 means 0
};

/// x. Merges the axes from `first` to `last`, both included. Merging none (last = first - 1) makes an axis of size 1.
struct Flatten
{
    int first = 1, last = -1;
};

/// x, [AXES]. Without axes, drops all of size 1.
struct Squeeze
{
};

/// x, AXES
struct Unsqueeze
{
};

/// x. Output axis i is input axis order[i]; an empty order reverses them.
struct Transpose
{
    std::vector<int> order;
};

/// x, SHAPE, broadcast against each other.
struct Expand
{
};

/// x, REPEATS
struct Tile
{
};

/// x, indices
struct Gather
{
    int axis = 0;
};

/// x, indices of x's rank. y has the shape of the indices, each of which stands in for its own position along `axis`.
struct GatherElements
{
    int axis = 0;
};

/// x, indices. Each row of the indices is a position on the axes of x that follow the `batchAxes` which both share.
struct GatherNd
{
    int batchAxes = 0;
};

/// How an update joins what is there.
enum class ScatterKind
{
    Replace,
    Add,
    Mul,
    Min,
    Max
};

/// x, indices, updates. x with the updates at the places that GatherElements would read.
struct ScatterElements
{
    int axis = 0;
    ScatterKind kind = ScatterKind::Replace;
};

/// x, indices, updates. x with the updates at the places that GatherNd would read.
struct ScatterNd
{
    ScatterKind kind = ScatterKind::Replace;
};

/// x (n, channels * taps, windows), MAP SIZES, WINDOW SIZES. Adds each window's taps into a map of any rank. An empty
/// list stands for the default.
struct FoldWindows
{
    std::vector<int> strides, dilations;
    std::vector<int> pads; ///< all the begins, then all the ends
};

/// x. Moves channels into blocks of cells.
struct DepthToSpace
{
    int block = 2;
    bool channelsOutermost = false; ///< channels read as (c, y, x), not (y, x, c)
};

/// x. The inverse of DepthToSpace with channels as (y, x, c).
struct SpaceToDepth
{
    int block = 2;
};

enum class ResizeMode
{
    Nearest,
    Linear,
    Cubic
};

/// Where an output cell lies in the input. The names are ONNX's.
enum class ResizeCoordinates
{
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    TfHalfPixelForNearest,
    AlignCorners,
    Asymmetric
};

enum class NearestRounding
{
    HalfDown,
    HalfUp,
    Floor,
    Ceil
};

enum class AspectPolicy
{
    Stretch,
    NotLarger,
    NotSmaller
};

/// x, [SCALES], [SIZES]: one of the two, with a value for each of `axes`, or else for every axis.
struct Resize
{
    ResizeMode mode = ResizeMode::Nearest;
    ResizeCoordinates coordinates = ResizeCoordinates::HalfPixel;
    NearestRounding rounding = NearestRounding::HalfDown;
    AspectPolicy aspect = AspectPolicy::Stretch;
    float cubicA = -0.75f;
    bool excludeOutside = false, antialias = false;
    std::vector<int> axes;
};

/// What lies outside a map.
enum class Outside
{
    Zeros,
    Edge,
    Mirror
};

/// x (NCHW), grid (n, height, width, 2). Reads x at the grid's points, given as x and y from -1 to 1.
struct GridSample
{
    ResizeMode mode = ResizeMode::Linear;
    Outside outside = Outside::Zeros;
    bool alignCorners = false; ///< -1 and 1 are the centres of the corner cells, not their outer edges
};

/// matrices (n, axes, axes + 1), SHAPE of a map with that many spatial axes. The grid for GridSample that the affine
/// matrices make of the map's cells.
struct AffineGrid
{
    bool alignCorners = false;
};

/// x (NCHW), boxes (count, 4) as left, top, right and bottom, pictures (count), to (count, channels, size.y, size.x).
/// Cuts each box of its picture into bins, and pools points in each bin that it reads by linear interpolation. As in
/// ONNX, a maximum is over the weighted corners of the points.
struct RoiAlign
{
    PoolKind kind = PoolKind::Average;
    Extent size;
    int samples = 0;       ///< along each side of a bin; 0 for as many as it has cells
    float scale = 1;       ///< from the boxes' unit to cells
    bool halfPixel = true; ///< whole numbers lie between cells. Otherwise they lie on them, and no side is below 1
};

/// x. The sizes of axes [first, last), as integers.
struct ShapeOf
{
    int first = 0, last = maxRank;
};

/// START, LIMIT, STEP
struct Range
{
};

/// x (n, anchors * (5 + classes), h, w), to (n, h * w * anchors, 5 + classes): a row for each (row, column, anchor)
/// of centre x, centre y, width and height as fractions of the picture, objectness, and objectness times each class.
struct YoloHead
{
    std::vector<float> anchors;  ///< width, height, width, height, ...
    bool anchorsInCells = false; ///< their unit: cells of this head, or else pixels of the graph's first input
    bool softmax = false;        ///< over the classes, instead of a sigmoid for each
    float scaleXY = 1;           ///< centre = (cell + sigmoid(t) * scaleXY - (scaleXY - 1) / 2) / cells
    bool activated = false;      ///< x went through its sigmoid already, and size = (2 t)^2 * anchor, not e^t * anchor
};

/// x, to (rank, count): the positions of the values that are not 0, in row-major order. The count depends on the data.
struct NonZero
{
};

/// boxes (n, count, 4), scores (n, classes, count), [MOST for each class], [OVERLAP], [LEAST SCORE], to rows of
/// picture, class and box, whose number depends on the data. Keeps the best box that scores above the least, drops
/// those whose intersection over union with it is above the overlap, and so on.
struct NonMaxSuppression
{
    bool centred = false; ///< a box is its centre and size, not two opposite corners
};

/// The activations of an LSTM or a GRU. The names, and the meaning of alpha and beta, are ONNX's.
enum class GateKind
{
    Sigmoid,
    Tanh,
    Relu,
    Affine,
    LeakyRelu,
    ThresholdedRelu,
    ScaledTanh,
    HardSigmoid,
    Elu,
    Softsign,
    Softplus
};

struct GateFunction
{
    GateKind kind = GateKind::Sigmoid;
    float alpha = 0, beta = 0;
};

enum class LstmDirection
{
    Forward,
    Reverse,
    Both
};

/// x (time, batch, in), WEIGHTS (directions, 4 * hidden, in), RECURRENCE (directions, 4 * hidden, hidden),
/// [BIAS (directions, 8 * hidden)], [lengths (batch)], [first hidden state], [first cell state], [peepholes
/// (directions, 3 * hidden)], with the gates in the order input, output, forget, cell. Three outputs: every hidden
/// state (time, directions, batch, hidden), the last one and the last cell state. A state is (directions, batch,
/// hidden).
struct Lstm
{
    LstmDirection direction = LstmDirection::Forward;
    std::vector<GateFunction> functions; ///< for each direction: of the gates, of the cell's input, of its output
    int hidden = 0;                      ///< if not 0, the size that the weights must have
    float clip = 0;                      ///< if not 0, the bound on what goes into the gates and the cell
    bool coupled = false;                ///< forget gate = 1 - input gate
    bool batchFirst = false;             ///< the batch is the first axis of x, the states and the outputs
};

/// x, WEIGHTS, RECURRENCE, [BIAS], [lengths], [first hidden state]. As Lstm, but with the three gates update, reset and
/// candidate, and with no cell state.
struct Gru
{
    LstmDirection direction = LstmDirection::Forward;
    std::vector<GateFunction> functions; ///< for each direction: of the two gates, of the candidate
    int hidden = 0;
    float clip = 0;
    bool resetAfterProduct = false; ///< the reset gate scales the recurrence's result, not its input
    bool batchFirst = false;
};

using Op =
    std::variant<Conv, ConvTranspose, Pool, Lrn, FullyConnected, MatMul, BatchNorm, Normalize, Softmax, Unary, Binary,
                 Select, Cast, Reduce, TopK, Concat, Split, Slice, Pad, Reshape, Flatten, Squeeze, Unsqueeze, Transpose,
                 Expand, Tile, Gather, DepthToSpace, SpaceToDepth, Resize, ShapeOf, Range, YoloHead, Lstm, PriorBox,
                 DetectionOutput, DeformConv, Einsum, Attention, RotaryEmbedding, Choose, Quantize, Dequantize,
                 DynamicQuantize, Product, CumSum, GatherElements, GatherNd, ScatterElements, ScatterNd, FoldWindows,
                 GridSample, AffineGrid, RoiAlign, Gru, NonZero, NonMaxSuppression>;

template <class... Kinds>
bool isAnyOf(const Op& op)
{
    return (std::holds_alternative<Kinds>(op) || ...);
}

} // namespace cv::oclnet::graph
