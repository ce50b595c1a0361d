// kernels/ops/integer.cl
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchInteger(Builder& builder, const Step& step, const prim::Integer& op)
{
    const Target& target = builder.target();
    const View dst = builder.create(step.outputs[0]);
    const View a = builder.read(step.inputs[0]).broadcast(dst.shape),
               b = builder.read(step.inputs[1]).broadcast(dst.shape);
    const Walk walk = walkLines({dst, a, b}, static_cast<int>(dst.shape.size()) - 1);
    builder.launch(target.anyLayoutProgram("ops/integer.cl"), "integer", target.items(graph::elementCount(dst.shape)),
                   walk.nest, walk.length, divisor(walk.length), dst, walk.layouts[0], a, walk.layouts[1], b,
                   walk.layouts[2], static_cast<int>(op.kind), static_cast<int>(op.flagsFaults));
}

} // namespace

OCLNET_FAMILY(integer, OneKernel<prim::Integer>("integer", launchInteger))

} // namespace cv::oclnet::opencl
