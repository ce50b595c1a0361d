// kernels/ops/indexing.cl
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchScatter(Builder& builder, const Step& step, const prim::Scatter& op)
{
    const Target& target = builder.target();
    const View updates = builder.read(step.inputs[2]), indices = builder.read(step.inputs[1]).broadcast(updates.shape);
    const View dst = builder.createDense(step.outputs[0]); // atomics are of 32 bits
    builder.copy(builder.read(step.inputs[0]), dst);
    const kernel::Pixels elements = pixelsOf(updates.shape[0], updates.shape[1], updates.shape[2]);
    builder.launch(target.anyLayoutProgram("ops/indexing.cl"), "scatter", target.items(elements.count), elements, dst,
                   planesOf(dst), updates, planesOf(updates), indices, planesOf(indices), static_cast<int>(op.kind),
                   static_cast<int>(op.wide));
}

} // namespace

OCLNET_FAMILY(scatter, OneKernel<prim::Scatter>("scatter", launchScatter))

} // namespace cv::oclnet::opencl
