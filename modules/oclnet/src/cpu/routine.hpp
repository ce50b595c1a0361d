// The code for each primitive. prepare() does once what depends on sizes and weights alone.
#pragma once

#include "cpu/epilogue.hpp"
#include "graph/ssd.hpp"

#include <functional>

namespace cv::oclnet::cpu {

class WeightCache;

/// Where a step's tensors lie in one run. No output overlaps another operand.
struct Operands
{
    std::vector<const float*> inputs;
    std::vector<float*> outputs;
    float* workspace = nullptr;
};

struct Routine
{
    std::string name;                         ///< for the profile
    std::function<void(const Operands&)> run; ///< empty if there is nothing to do
    size_t workspaceSize = 0;                 ///< floats of the arena that it needs while it runs
    bool appliesEpilogue = false; ///< while the values are in the cache; or else the engine does so afterwards
};

struct StepContext
{
    std::vector<graph::Shape> inputs, outputs;
    Epilogue epilogue;
    WeightCache& weights;
};

/// The sizes of an NCHW tensor.
struct MapShape
{
    int batch, channels, height, width;

    explicit MapShape(const graph::Shape& shape)
        : batch(shape[0]), channels(shape[1]), height(shape[2]), width(shape[3])
    {
    }
    int planes() const { return batch * channels; }
    int planeSize() const { return height * width; }
};

/// A tensor seen as (outer, size, inner), where the middle stands for the axes [first, last).
struct AxisSplit
{
    int outer, size, inner;

    AxisSplit(const graph::Shape& shape, size_t first, size_t last)
        : outer(graph::elementCount(shape, 0, first)), size(graph::elementCount(shape, first, last)),
          inner(graph::elementCount(shape, last))
    {
    }
    int offset(int outerIndex, int index = 0) const { return (outerIndex * size + index) * inner; }
};

/// Between a WideInt and the float whose place it has. wordOf() keeps the low 32 bits.
int32_t integerIn(float word);
float wordOf(int64_t integer);

Routine prepare(const graph::prim::Conv& conv, const StepContext& step);
Routine prepare(const graph::prim::Pool& pool, const StepContext& step);
Routine prepare(const graph::prim::Lrn& lrn, const StepContext& step);
Routine prepare(const graph::prim::MatMul&, const StepContext& step);
Routine prepare(const graph::prim::Attention& attention, const StepContext& step);
Routine prepare(const graph::prim::Softmax& softmax, const StepContext& step);
Routine prepare(const graph::prim::Normalize& normalize, const StepContext& step);
Routine prepare(const graph::prim::Reduce& reduce, const StepContext& step);
Routine prepare(const graph::prim::TopK& topK, const StepContext& step);
Routine prepare(const graph::prim::Elementwise&, const StepContext& step);
Routine prepare(const graph::prim::Resample& resample, const StepContext& step);
Routine prepare(const graph::prim::Concat& concat, const StepContext& step);
Routine prepare(const graph::prim::Gather&, const StepContext& step);
Routine prepare(const graph::prim::GatherElements&, const StepContext& step);
Routine prepare(const graph::prim::Scatter& scatter, const StepContext& step);
Routine prepare(const graph::prim::CumSum& sum, const StepContext& step);
Routine prepare(const graph::prim::GridSample& sample, const StepContext& step);
Routine prepare(const graph::prim::RoiAlign& align, const StepContext& step);
Routine prepare(const graph::prim::Suppress& suppress, const StepContext& step);
Routine prepare(const graph::prim::Integer& op, const StepContext& step);
Routine prepare(const graph::prim::Strided& strided, const StepContext& step);
Routine prepare(const graph::prim::Reshape&, const StepContext&);
Routine prepare(const graph::prim::YoloHead& head, const StepContext& step);
Routine prepare(const graph::DetectionOutput& detection, const StepContext& step);

} // namespace cv::oclnet::cpu
