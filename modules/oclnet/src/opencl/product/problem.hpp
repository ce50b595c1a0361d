// The sizes of a convolution, a linear layer or a product of two computed matrices, which are all one matrix product
// that loads its operands in different ways.
#pragma once

#include "graph/schedule.hpp"

namespace cv::oclnet::opencl {

/// All that the speed of a convolution depends on.
struct ConvProblem
{
    int batch = 1;
    int inChannels = 1, outChannels = 1;
    int groupIn = 1, groupOut = 1; ///< channels a group; once groups are merged, the last may have fewer
    graph::Extent input, output;   ///< before pooling
    graph::Window window;
    bool half = false;
    bool residual = false;
    bool pooled = false;         ///< followed by a 2x2 max pooling
    bool afterDepthwise = false; ///< pointwise, and `window` and `input` are those of a depthwise layer in front of it
    bool gathered = false;       ///< a linear layer that reads its rows by a list
    bool exact = false;          ///< 3x3 in single precision, with weights that are whole numbers
    int matrices = 0;            ///< if not 0, the weights are computed, and there are so many products of this size

    int groups() const;
    graph::Extent filterSize() const { return afterDepthwise ? graph::Extent() : window.kernel; }
    int taps() const { return filterSize().y * filterSize().x; }
    /// The products that have weights of their own.
    int filters() const { return matrices > 0 ? matrices : groups(); }
    /// The pixels that are computed: when pooled, only those of whole blocks.
    int rows() const;
    double flops() const { return 2.0 * rows() * outChannels * groupIn * taps() * std::max(matrices, 1); }
    bool isDepthwise() const { return groupIn == 1 && groupOut == 1 && matrices == 0; }
    /// Each output pixel is made from the input pixel at the same place.
    bool isPointwise() const;
    /// One window covers the whole input.
    bool isFullyConnected() const;

    /// Equal for equal problems. Tuning files hold it, so it must not change.
    std::string key() const;
};

/// The most channels of a depthwise layer that a CPU device computes inside the pointwise one after it.
constexpr int mostSeparableChannels = 256;

/// How a convolution is turned into the one that a kernel family computes.
enum class Route
{
    Direct,
    Unfold,  ///< few input channels: see unfold.cl
    SumTaps, ///< few output channels: see sum_taps.cl
    Winograd,
    Winograd1d ///< along one axis, inside the kernel: see half_pairs.cl
};

/// The build parameters of a family. Each kernel's file says what they mean to it.
struct TileShape
{
    int rows = 1, columns = 1;         ///< pixels and channels of a work-group
    int partRows = 1, partColumns = 1; ///< of a work-item, or of a warp on tensor cores
    int depth = 1;                     ///< of a step
    int slices = 1, stages = 1, shifts = 1;
    bool persistent = false; ///< a work-group takes one tile after another
};

/// "gemm 64x64x16 8x4 slices 2". Tuning files hold it, so it must not change.
std::string nameOf(const char* family, const TileShape& tile);

/// Vector kernels need each group to start on a vector of channels. This joins as few neighbouring groups as make it
/// so; their weights become block-diagonal.
ConvProblem withAlignedGroups(ConvProblem problem);

/// Winograd's 4x4 patches of the output, down and across.
graph::Extent patchesOf(const ConvProblem& problem);

/// What is left for the kernel family on a route. For Winograd, that is one band of patches.
ConvProblem innerProblem(const ConvProblem& problem, Route route, bool onCpu);

/// With the pixels that a tile with shifts computes only to drop them.
int computedRowsOf(const ConvProblem& inner, const TileShape& tile);
/// For one group and one split.
int64_t tileCountOf(const ConvProblem& inner, const TileShape& tile);

} // namespace cv::oclnet::opencl
