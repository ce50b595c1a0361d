// An epilogue on its own: kernels/ops/elementwise.cl.
#include "opencl/any_epilogue.hpp"
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchElementwise(Builder& builder, const Step& step, const prim::Elementwise&)
{
    const Target& target = builder.target();
    const AnyEpilogue epilogue = anyEpilogueOf(builder, step);
    const View src = builder.read(step.inputs[0]).broadcast(builder.shape(step.outputs[0]));
    const Walk walk = walkElements(epilogue.with({src}), target);
    Launch& launch =
        builder.launch(walk.program("ops/elementwise.cl", target), "elementwise", target.items(walk.nest.count),
                       walk.nest, walk.length, walk.vectorLoop, src, walk.layouts.back());
    appendEpilogue(builder, launch, src, epilogue, walk, Tier::Common);
}

} // namespace

OCLNET_FAMILY(elementwise, OneKernel<prim::Elementwise>("elementwise", launchElementwise))

} // namespace cv::oclnet::opencl
