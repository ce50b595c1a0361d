// kernels/ops/lrn.cl
#include "base/arithmetic.hpp"
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchLrn(Builder& builder, const Step& step, const prim::Lrn& op)
{
    const Target& target = builder.target();
    const View src = builder.read(step.inputs[0]), dst = builder.create(step.outputs[0]);
    const kernel::Pixels pixels = pixelsOf(dst.shape);
    const int vectors = blocksOf(dst.shape[1], target.vectorWidth());
    const bool within = op.region == graph::LrnRegion::WithinChannel;
    const auto size = static_cast<float>(op.size);
    builder.launch(target.anyLayoutProgram("ops/lrn.cl"), "lrn", target.items(pixels.count * vectors), pixels,
                   divisor(vectors), dst, planesOf(dst), src, planesOf(src), int{within}, (op.size - 1) / 2,
                   op.size / 2, op.alpha / (within ? size * size : size), op.beta, op.bias);
}

} // namespace

OCLNET_FAMILY(lrn, OneKernel<prim::Lrn>("lrn", launchLrn))

} // namespace cv::oclnet::opencl
