// kernels/ops/gather.cl
#include "base/arithmetic.hpp"
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchGather(Builder& builder, const Step& step, const prim::Gather&)
{
    const Target& target = builder.target();
    const View src = builder.read(step.inputs[0]), indices = builder.readDense(step.inputs[1]);
    const View dst = builder.create(step.outputs[0]);
    const kernel::Pixels vectors = pixelsOf(dst.shape[0], dst.shape[1], blocksOf(dst.shape[2], target.vectorWidth()));
    builder.launch(target.anyLayoutProgram("ops/gather.cl"), "gather", target.items(vectors.count), vectors, dst,
                   planesOf(dst), src, planesOf(src), indices);
}

} // namespace

OCLNET_FAMILY(gather, OneKernel<prim::Gather>("gather", launchGather))

} // namespace cv::oclnet::opencl
