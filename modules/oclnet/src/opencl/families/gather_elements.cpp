// kernels/ops/indexing.cl
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchGatherElements(Builder& builder, const Step& step, const prim::GatherElements&)
{
    const Target& target = builder.target();
    const View src = builder.read(step.inputs[0]), given = builder.read(step.inputs[1]);
    const View dst = builder.create(step.outputs[0]), indices = given.broadcast(dst.shape);
    const kernel::Pixels elements = pixelsOf(dst.shape[0], dst.shape[1], dst.shape[2]);
    builder.launch(target.anyLayoutProgram("ops/indexing.cl"), "gatherElements", target.items(elements.count), elements,
                   dst, planesOf(dst), src, planesOf(src), indices, planesOf(indices));
}

} // namespace

OCLNET_FAMILY(gather_elements, OneKernel<prim::GatherElements>("gather-elements", launchGatherElements))

} // namespace cv::oclnet::opencl
