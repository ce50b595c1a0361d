// A graph lowered for one set of input shapes: the few primitives that a back end implements, with every size known,
// every constant folded and every argument checked. A back end trusts a schedule.
#pragma once

#include "graph/expression.hpp"
#include "graph/graph.hpp"

namespace cv::oclnet::graph {

namespace prim {

/// x (NCHW). Transposed convolutions become this too, and so do linear layers, on (rows, channels, 1, 1).
/// The top and left pads and the output's shape place the windows; whatever lies outside x is zero.
struct Conv
{
    Window window;
    int groups = 1;
    Tensor weights; ///< (out, in / groups, height, width)
    Tensor bias;    ///< (out), always there
};

/// x (NCHW). The output's shape says how many windows there are. A window without a cell of x gives the lowest
/// float as its maximum and 0 as its average.
struct Pool
{
    PoolKind kind = PoolKind::Max;
    Window window;
    bool countPadding = false;
};

/// x (NCHW)
using Lrn = graph::Lrn;

/// a (..., m, k), b (..., k, n), of one rank and with equal leading axes.
struct MatMul
{
};

/// x, along one axis.
struct Softmax
{
    int axis = 0;
    bool log = false;
};

/// q (..., queries, depth), k (..., keys, depth), v (..., keys, any depth), of one rank and with equal leading axes,
/// and [a bias] that broadcasts to the scores. softmax(q k^T * scale + bias) v
struct Attention
{
    static constexpr int maxDepth = 128;
    float scale = 1;
    bool zeroesNaN = false; ///< a query whose softmax is NaN, as when all its keys are masked, gives zeros
};

/// x. (x - mean) / sqrt(variance + epsilon) over the axes [first, last).
struct Normalize
{
    int first = 0, last = 0;
    float epsilon = 0;
    bool centred = true; ///< or else the mean is taken to be 0, which is RMS normalisation
};

/// x, over the axes [first, last), which the output keeps with size 1.
struct Reduce
{
    ReduceKind kind = ReduceKind::Sum;
    int first = 0, last = 0;
};

/// x. Two outputs, values and indices, whose shape gives k. NaN counts as the largest value.
using TopK = graph::TopK;

/// x, broadcast to the output's shape: a step that is all epilogue.
struct Elementwise
{
};

/// For each output position along one axis, `taps` input positions and their weights.
struct ResampleAxis
{
    int taps = 1;
    std::vector<int> positions; ///< -1 stands for Resample::fill, and only occurs with one tap
    std::vector<float> weights; ///< all 1 with one tap
};

/// x (NCHW). Resizing and padding, as tables for rows and columns. A tap of weight 0 is not read.
struct Resample
{
    ResampleAxis rows, columns;
    float fill = 0;
};

/// Any number of inputs.
using Concat = graph::Concat;

/// x (outer, size, inner), indices (count), to (outer, count, inner). A negative index counts from the end; one that
/// is out of range gives NaN.
struct Gather
{
};

/// x (outer, size, inner), indices (outer, count, inner or 1), to (outer, count, inner). As Gather, with indices of its
/// own for each line.
struct GatherElements
{
};

/// x (outer, size, inner), indices, updates (outer, count, inner), to x's shape. The indices have the updates' size or
/// 1 on each axis. A negative one counts from the end, and one that is out of range is passed over. Updates of one
/// element come in any order.
struct Scatter
{
    ScatterKind kind = ScatterKind::Replace;
    bool wide = false; ///< x and the updates are WideInt
};

/// a, b, of the output's rank and with its size or 1 on each axis. They and the result are WideInt, unless the kind
/// says otherwise. The result is the low 32 bits of the exact one, or 0 if that is not defined.
struct Integer
{
    enum class Kind
    {
        FromFloat, ///< a holds floats, which are cut toward zero. This and the next three do not read b
        ToFloat,   ///< the result holds floats
        Wrap,      ///< a as it is, in a type of 32 bits
        Unsigned,  ///< a, and not defined below 0
        Add,
        Sub,
        Mul,
        Div,
        Remainder,
        Modulo,
        Pow,
        RealPow, ///< b holds floats
        Min,
        Max,
        Equal,
        Less,
        LessOrEqual,
        KeepIf, ///< b holds floats, here and in the next
        KeepUnless
    };
    Kind kind = Kind::Add;
    bool flagsFaults = false; ///< gives floats instead: 1 where the exact result is not defined or does not fit, else 0
};

/// x (outer, size, inner), along the middle axis.
using CumSum = graph::CumSum;

/// x (NCHW), grid (n, height, width, 2), to (n, c, height, width). As graph::GridSample.
struct GridSample
{
    /// From a number of the grid to cells, whose centres are whole numbers: number * scale + shift.
    struct Axis
    {
        float scale = 1, shift = 0;
    };
    ResizeMode mode = ResizeMode::Linear;
    Outside outside = Outside::Zeros;
    bool mirrorsAtCentres = false; ///< cb|abc|ba, not ba|abc|cb
    Axis x, y;
};

/// x (NCHW), boxes, pictures. The box of a picture that is out of range gives NaN.
using RoiAlign = graph::RoiAlign;

/// boxes (n, count, 4) as opposite corners, scores (n, classes, count), to (n, classes, most): the boxes that
/// graph::NonMaxSuppression keeps, the best first, and then -1.
struct Suppress
{
    float overlap = 0, leastScore = 0;
};

/// x, read in another order: transposes, slices and broadcasts. One step along output axis i moves axes[i].step along
/// input axis axes[i].source.
struct Strided
{
    struct Axis
    {
        int source = 0, step = 1;

        bool operator==(const Axis& other) const { return source == other.source && step == other.step; }
    };
    std::vector<int> start; ///< for each input axis
    std::vector<Axis> axes; ///< for each output axis

    /// Whether each axis of a result of `shape` goes straight along the same axis of x.
    bool keepsOrder(const Shape& shape) const;
    /// The input axis for each output axis, if all that it does is to reorder them.
    std::optional<std::vector<int>> asTransposition(const Shape& from, const Shape& to) const;
};

/// x: the same values in row-major order, under the output's shape and type.
struct Reshape
{
};

/// x. As graph::YoloHead, with the anchors turned into fractions of the picture.
struct YoloHead
{
    std::vector<float> anchors;
    bool softmax = false, activated = false;
    float scaleXY = 1;
};

/// offsets, scores, priors. Computed on the host, by graph::detect().
using DetectionOutput = graph::DetectionOutput;

} // namespace prim

using Primitive =
    std::variant<prim::Conv, prim::Pool, prim::Lrn, prim::MatMul, prim::Attention, prim::Softmax, prim::Normalize,
                 prim::Reduce, prim::TopK, prim::Elementwise, prim::Resample, prim::Concat, prim::Gather, prim::Strided,
                 prim::Reshape, prim::YoloHead, prim::DetectionOutput, prim::GatherElements, prim::Scatter,
                 prim::CumSum, prim::GridSample, prim::RoiAlign, prim::Suppress, prim::Integer>;

/// A tensor of a schedule. It has rank 1 or more, at least one element, and no negative axis refers to it.
/// Back ends hold an Int as a float, which is exact up to 2^24, and convert it at the ends. A WideInt is 32 bits in the
/// place of a float, which they only move, or give to prim::Integer. graph/integers/ decides which a value is.
struct SizedValue
{
    Shape shape;
    DataType type = DataType::Float;
    Tensor constant;  ///< floats, if the value is known
    std::string name; ///< by which it can be asked for, or empty
};

struct Step
{
    std::string name; ///< of the node that it came from; of the first, if several were fused
    Primitive op;
    std::vector<ValueId> inputs, outputs;
    PrecisionHint precision = PrecisionHint::None;
    /// Applied to each element of the result. Its operands are the last inputs, after the primitive's own. They have
    /// the output's rank, and its size or 1 on each axis.
    Expression epilogue;

    template <class Kind>
    bool is() const
    {
        return std::holds_alternative<Kind>(op);
    }
    bool isView() const { return is<prim::Strided>() || is<prim::Reshape>(); }
    size_t ownInputs() const { return inputs.size() - epilogue.operands; }
    ValueId operand(int index) const { return inputs[ownInputs() + index]; }
};

struct Schedule
{
    std::vector<SizedValue> values;
    std::vector<Step> steps;
    std::vector<ValueId> inputs;  ///< one for each input of the graph, read or not
    std::vector<ValueId> outputs; ///< may repeat a value, or be an input or a constant

    const Shape& shape(ValueId value) const { return values[value].shape; }
};

/// Something that may go wrong while a schedule runs.
struct Fault
{
    ValueId flags = noValue; ///< not 0 where it has
    std::string message;
};

/// Whether a step of this kind may have an epilogue.
bool takesEpilogue(const Primitive& op);

/// For each value, how often it is an input of a step or an output of the schedule.
std::vector<int> readerCounts(const Schedule& schedule);

/// "Conv 3x3/2 +Relu": what a step does, for people.
std::string describe(const Step& step);

/// The arithmetic that a step needs by the textbook, a multiply-add counting as two.
double flopCount(const Schedule& schedule, const Step& step);

} // namespace cv::oclnet::graph
