// How each operation becomes primitives. A rule checks its operands and returns a value for each of its outputs.
#pragma once

#include "graph/builder.hpp"

namespace cv::oclnet::graph {

/// The inputs of the node that is being lowered. `role` is what a message calls one.
class NodeInputs
{
public:
    NodeInputs(const ScheduleBuilder& builder, std::vector<ValueId> values, size_t outputCount, const Shape& picture)
        : builder_(builder), values_(std::move(values)), outputCount_(outputCount), picture_(picture)
    {
    }

    /// Fails unless the first `required` inputs are there, and at most `optional` others.
    void expect(size_t required, size_t optional = 0) const;
    const std::vector<ValueId>& all() const { return values_; }
    bool has(size_t index) const { return index < values_.size() && values_[index] != noValue; }
    ValueId operator[](size_t index) const { return values_[index]; }

    /// An input that must hold floats.
    ValueId real(size_t index) const;
    /// An input that must hold integers.
    ValueId indices(size_t index) const;
    /// An input that must be known by now.
    const Tensor& known(size_t index, const char* role) const;
    /// A known input that must hold floats.
    const Tensor& weights(size_t index, const char* role) const;
    /// A known input that must hold integers.
    const std::vector<int64_t>& integers(size_t index, const char* role) const;
    /// A known input that must be one number.
    double number(size_t index, const char* role) const;
    /// For Choose: the index of the input that its condition picks.
    size_t chosenBranch() const;

    size_t outputCount() const { return outputCount_; }
    /// The height and width of the graph's first input.
    Extent picture() const;

private:
    const ScheduleBuilder& builder_;
    std::vector<ValueId> values_;
    size_t outputCount_;
    const Shape& picture_;
};

/// An axis of a tensor of `rank` as a number that is not negative. Fails if there is no such axis.
int checkedAxis(int64_t axis, int rank);
/// The same for several, none of which may repeat.
std::vector<int> checkedAxes(const std::vector<int64_t>& axes, int rank);
/// For each axis of a reduction's input, whether it is reduced.
std::vector<bool> reducedAxes(bool emptyMeansNone, const NodeInputs& in, int rank);
/// 0, 1, ... count - 1
std::vector<int> firstAxes(int count);

/// Checks a convolution's bias against its weights, and appends the step. Without a bias, adds zeros.
ValueId convolve(ScheduleBuilder& builder, ValueId x, prim::Conv conv, const Shape& result);
/// x (..., in) times the transpose of weights (out, in), plus a bias if there is one: (rows, out, 1, 1).
ValueId multiplyRows(ScheduleBuilder& builder, ValueId x, const Tensor& weights, const Tensor& bias);
/// As DepthToSpace, with blocks that need not be square.
ValueId spreadChannels(ScheduleBuilder& builder, ValueId x, Extent block, bool channelsOutermost);

using Results = std::vector<ValueId>;

/// The integers first, first + step, ... as a tensor of `shape`.
ValueId ramp(ScheduleBuilder& builder, int64_t first, int64_t step, const Shape& shape);
/// A constant list of integers.
ValueId integerList(ScheduleBuilder& builder, std::vector<int64_t> values);
/// For an operation that is spelled out in others: the first result of one of those.
template <class Operation>
ValueId lowerAs(const Operation& op, ScheduleBuilder& builder, std::vector<ValueId> inputs)
{
    const Shape noPicture;
    return lower(op, builder, NodeInputs(builder, std::move(inputs), 1, noPicture))[0];
}

/// Each is as its primitive, and is computed at once on constants.
ValueId scatter(ScheduleBuilder& builder, ScatterKind kind, ValueId x, ValueId indices, ValueId updates);
ValueId sumSoFar(ScheduleBuilder& builder, const CumSum& op, ValueId x, int axis);

// convolution.cpp
Results lower(const Conv& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const ConvTranspose& op, ScheduleBuilder& builder, const NodeInputs& in);

// pooling.cpp
Results lower(const Pool& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Lrn& op, ScheduleBuilder& builder, const NodeInputs& in);

// products.cpp
Results lower(const FullyConnected& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const MatMul& op, ScheduleBuilder& builder, const NodeInputs& in);

// einsum.cpp
Results lower(const Einsum& op, ScheduleBuilder& builder, const NodeInputs& in);

// attention.cpp
Results lower(const Attention& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const RotaryEmbedding& op, ScheduleBuilder& builder, const NodeInputs& in);

// recurrent.cpp
Results lower(const Lstm& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Gru& op, ScheduleBuilder& builder, const NodeInputs& in);

// quantization.cpp
Results lower(const Quantize& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Dequantize& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const DynamicQuantize& op, ScheduleBuilder& builder, const NodeInputs& in);

// indexing.cpp
Results lower(const GatherElements& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const GatherNd& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const ScatterElements& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const ScatterNd& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const FoldWindows& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const CumSum& op, ScheduleBuilder& builder, const NodeInputs& in);

// selection.cpp. The first result has room for all that may be found, and a second one says how many were.
Results lower(const NonZero& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const NonMaxSuppression& op, ScheduleBuilder& builder, const NodeInputs& in);

// sampling.cpp
Results lower(const GridSample& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const AffineGrid& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const DeformConv& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const RoiAlign& op, ScheduleBuilder& builder, const NodeInputs& in);

// arithmetic.cpp
Results lower(const BatchNorm& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Normalize& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Softmax& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Unary& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Binary& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Select& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Choose& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Cast& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Reduce& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Product& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const TopK& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Range& op, ScheduleBuilder& builder, const NodeInputs& in);

// layout.cpp
Results lower(const Concat& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Split& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Slice& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Reshape& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Flatten& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Squeeze& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Unsqueeze& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Transpose& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Expand& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Tile& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Gather& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const DepthToSpace& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const SpaceToDepth& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const ShapeOf& op, ScheduleBuilder& builder, const NodeInputs& in);

// resampling.cpp
Results lower(const Pad& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const Resize& op, ScheduleBuilder& builder, const NodeInputs& in);

// detection.cpp
Results lower(const YoloHead& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const PriorBox& op, ScheduleBuilder& builder, const NodeInputs& in);
Results lower(const DetectionOutput& op, ScheduleBuilder& builder, const NodeInputs& in);

} // namespace cv::oclnet::graph
