// Steps that read a map between its cells. An item is one vector of channels of one output pixel.
#include "base/arithmetic.hpp"
#include "opencl/ops/ops.hpp"

namespace cv::oclnet::opencl {
namespace {

template <class... Rest>
void launchOnMap(Builder& builder, const Step& step, runtime::ProgramSpec program, const char* name,
                 const Rest&... rest)
{
    const Target& target = builder.target();
    const View src = builder.read(step.inputs[0]), dst = builder.create(step.outputs[0]);
    const kernel::Pixels pixels = pixelsOf(dst.shape);
    const int vectors = blocksOf(dst.shape[1], target.vectorWidth());
    builder.launch(std::move(program), name, target.items(pixels.count * vectors), pixels, divisor(vectors), dst,
                   planesOf(dst), src, planesOf(src), rest...);
}

} // namespace

void plan(Builder& builder, const Step& step, const prim::GridSample& op)
{
    const int taps = op.mode == graph::ResizeMode::Nearest ? 1 : op.mode == graph::ResizeMode::Linear ? 2 : 4;
    const View grid = builder.read(step.inputs[1]);
    launchOnMap(builder, step, builder.target().anyLayoutProgram("ops/grid_sample.cl").define("TAPS", taps),
                "gridSample", grid, planesOf(grid), op.x.scale, op.x.shift, op.y.scale, op.y.shift,
                static_cast<int>(op.outside), int{op.mirrorsAtCentres});
}

void plan(Builder& builder, const Step& step, const prim::RoiAlign& op)
{
    const View boxes = builder.readDense(step.inputs[1]), pictures = builder.readDense(step.inputs[2]);
    launchOnMap(builder, step, builder.target().anyLayoutProgram("ops/roi_align.cl"), "roiAlign", boxes, pictures,
                builder.shape(step.inputs[0])[0], op.scale, int{op.halfPixel}, op.samples,
                int{op.kind == graph::PoolKind::Average});
}

} // namespace cv::oclnet::opencl
