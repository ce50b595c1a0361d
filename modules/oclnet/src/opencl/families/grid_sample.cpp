// kernels/ops/grid_sample.cl
#include "base/arithmetic.hpp"
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchGridSample(Builder& builder, const Step& step, const prim::GridSample& op)
{
    const Target& target = builder.target();
    const View src = builder.read(step.inputs[0]), grid = builder.read(step.inputs[1]);
    const View dst = builder.create(step.outputs[0]);
    const kernel::Pixels pixels = pixelsOf(dst.shape);
    const int vectors = blocksOf(dst.shape[1], target.vectorWidth());
    const int taps = op.mode == graph::ResizeMode::Nearest ? 1 : op.mode == graph::ResizeMode::Linear ? 2 : 4;
    builder.launch(target.anyLayoutProgram("ops/grid_sample.cl").define("TAPS", taps), "gridSample",
                   target.items(pixels.count * vectors), pixels, divisor(vectors), dst, planesOf(dst), src,
                   planesOf(src), grid, planesOf(grid), op.x.scale, op.x.shift, op.y.scale, op.y.shift,
                   static_cast<int>(op.outside), int{op.mirrorsAtCentres});
}

} // namespace

OCLNET_FAMILY(grid_sample, OneKernel<prim::GridSample>("grid-sample", launchGridSample, 1))

} // namespace cv::oclnet::opencl
