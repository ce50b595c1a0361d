// How each operation becomes primitives. A rule checks its operands and returns a value for each of its outputs.
#pragma once

#include "graph/builder.hpp"

namespace cv::oclnet::graph {

/// The inputs of the node that is being lowered. `role` is what a message calls one.
class Operands
{
public:
    Operands(const Builder& builder, std::vector<ValueId> values, size_t outputCount, const Shape& picture)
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
    const Builder& builder_;
    std::vector<ValueId> values_;
    size_t outputCount_;
    const Shape& picture_;
};

/// An axis of a tensor of `rank` as a number that is not negative. Fails if there is no such axis.
int checkedAxis(int64_t axis, int rank);
/// The same for several, none of which may repeat.
std::vector<int> checkedAxes(const std::vector<int64_t>& axes, int rank);
/// For each axis of a reduction's input, whether it is reduced.
std::vector<bool> reducedAxes(bool emptyMeansNone, const Operands& in, int rank);
/// 0, 1, ... count - 1
std::vector<int> firstAxes(int count);

/// Checks a convolution's bias against its weights, and appends the step. Without a bias, adds zeros.
ValueId convolve(Builder& builder, ValueId x, prim::Conv conv, const Shape& result);
/// x (..., in) times the transpose of weights (out, in), plus a bias if there is one: (rows, out, 1, 1).
ValueId multiplyRows(Builder& builder, ValueId x, const Tensor& weights, const Tensor& bias);
/// As DepthToSpace, with blocks that need not be square.
ValueId spreadChannels(Builder& builder, ValueId x, Extent block, bool channelsOutermost);

using Results = std::vector<ValueId>;

/// The integers first, first + step, ... as a tensor of `shape`.
ValueId ramp(Builder& builder, int64_t first, int64_t step, const Shape& shape);
/// A constant list of integers.
ValueId integerList(Builder& builder, std::vector<int64_t> values);
/// For an operation that is spelled out in others: the first result of one of those.
template <class Operation>
ValueId lowerAs(const Operation& op, Builder& builder, std::vector<ValueId> inputs)
{
    const Shape noPicture;
    return lower(op, builder, Operands(builder, std::move(inputs), 1, noPicture))[0];
}

/// Each is as its primitive, and is computed at once on constants.
ValueId scatter(Builder& builder, ScatterKind kind, ValueId x, ValueId indices, ValueId updates);
ValueId sumSoFar(Builder& builder, const CumSum& op, ValueId x, int axis);

// convolution.cpp
Results lower(const Conv& op, Builder& builder, const Operands& in);
Results lower(const ConvTranspose& op, Builder& builder, const Operands& in);

// pooling.cpp
Results lower(const Pool& op, Builder& builder, const Operands& in);
Results lower(const Lrn& op, Builder& builder, const Operands& in);

// products.cpp
Results lower(const FullyConnected& op, Builder& builder, const Operands& in);
Results lower(const MatMul& op, Builder& builder, const Operands& in);

// einsum.cpp
Results lower(const Einsum& op, Builder& builder, const Operands& in);

// attention.cpp
Results lower(const Attention& op, Builder& builder, const Operands& in);
Results lower(const RotaryEmbedding& op, Builder& builder, const Operands& in);

// recurrent.cpp
Results lower(const Lstm& op, Builder& builder, const Operands& in);
Results lower(const Gru& op, Builder& builder, const Operands& in);

// quantization.cpp
Results lower(const Quantize& op, Builder& builder, const Operands& in);
Results lower(const Dequantize& op, Builder& builder, const Operands& in);
Results lower(const DynamicQuantize& op, Builder& builder, const Operands& in);

// indexing.cpp
Results lower(const GatherElements& op, Builder& builder, const Operands& in);
Results lower(const GatherNd& op, Builder& builder, const Operands& in);
Results lower(const ScatterElements& op, Builder& builder, const Operands& in);
Results lower(const ScatterNd& op, Builder& builder, const Operands& in);
Results lower(const FoldWindows& op, Builder& builder, const Operands& in);
Results lower(const CumSum& op, Builder& builder, const Operands& in);

// selection.cpp. The first result has room for all that may be found, and a second one says how many were.
Results lower(const NonZero& op, Builder& builder, const Operands& in);
Results lower(const NonMaxSuppression& op, Builder& builder, const Operands& in);

// sampling.cpp
Results lower(const GridSample& op, Builder& builder, const Operands& in);
Results lower(const AffineGrid& op, Builder& builder, const Operands& in);
Results lower(const DeformConv& op, Builder& builder, const Operands& in);
Results lower(const RoiAlign& op, Builder& builder, const Operands& in);

// arithmetic.cpp
Results lower(const BatchNorm& op, Builder& builder, const Operands& in);
Results lower(const Normalize& op, Builder& builder, const Operands& in);
Results lower(const Softmax& op, Builder& builder, const Operands& in);
Results lower(const Unary& op, Builder& builder, const Operands& in);
Results lower(const Binary& op, Builder& builder, const Operands& in);
Results lower(const Select& op, Builder& builder, const Operands& in);
Results lower(const Choose& op, Builder& builder, const Operands& in);
Results lower(const Cast& op, Builder& builder, const Operands& in);
Results lower(const Reduce& op, Builder& builder, const Operands& in);
Results lower(const Product& op, Builder& builder, const Operands& in);
Results lower(const TopK& op, Builder& builder, const Operands& in);
Results lower(const Range& op, Builder& builder, const Operands& in);

// layout.cpp
Results lower(const Concat& op, Builder& builder, const Operands& in);
Results lower(const Split& op, Builder& builder, const Operands& in);
Results lower(const Slice& op, Builder& builder, const Operands& in);
Results lower(const Reshape& op, Builder& builder, const Operands& in);
Results lower(const Flatten& op, Builder& builder, const Operands& in);
Results lower(const Squeeze& op, Builder& builder, const Operands& in);
Results lower(const Unsqueeze& op, Builder& builder, const Operands& in);
Results lower(const Transpose& op, Builder& builder, const Operands& in);
Results lower(const Expand& op, Builder& builder, const Operands& in);
Results lower(const Tile& op, Builder& builder, const Operands& in);
Results lower(const Gather& op, Builder& builder, const Operands& in);
Results lower(const DepthToSpace& op, Builder& builder, const Operands& in);
Results lower(const SpaceToDepth& op, Builder& builder, const Operands& in);
Results lower(const ShapeOf& op, Builder& builder, const Operands& in);

// resampling.cpp
Results lower(const Pad& op, Builder& builder, const Operands& in);
Results lower(const Resize& op, Builder& builder, const Operands& in);

// detection.cpp
Results lower(const YoloHead& op, Builder& builder, const Operands& in);
Results lower(const PriorBox& op, Builder& builder, const Operands& in);
Results lower(const DetectionOutput& op, Builder& builder, const Operands& in);

} // namespace cv::oclnet::graph
