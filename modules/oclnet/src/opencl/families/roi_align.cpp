// kernels/ops/roi_align.cl
#include "base/arithmetic.hpp"
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchRoiAlign(Builder& builder, const Step& step, const prim::RoiAlign& op)
{
    const Target& target = builder.target();
    const View boxes = builder.readDense(step.inputs[1]), pictures = builder.readDense(step.inputs[2]);
    const View src = builder.read(step.inputs[0]), dst = builder.create(step.outputs[0]);
    const kernel::Pixels pixels = pixelsOf(dst.shape);
    const int vectors = blocksOf(dst.shape[1], target.vectorWidth());
    builder.launch(target.anyLayoutProgram("ops/roi_align.cl"), "roiAlign", target.items(pixels.count * vectors),
                   pixels, divisor(vectors), dst, planesOf(dst), src, planesOf(src), boxes, pictures, src.shape[0],
                   op.scale, int{op.halfPixel}, op.samples, int{op.kind == graph::PoolKind::Average});
}

} // namespace

OCLNET_FAMILY(roi_align, OneKernel<prim::RoiAlign>("roi-align", launchRoiAlign, 1))

} // namespace cv::oclnet::opencl
