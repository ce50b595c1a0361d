// kernels/ops/cum_sum.cl
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchCumSum(Builder& builder, const Step& step, const prim::CumSum& op)
{
    const Target& target = builder.target();
    const View src = builder.read(step.inputs[0]), dst = builder.create(step.outputs[0]);
    const Walk walk = walkLines({dst, src}, 1);
    const int lanes = target.lanes(walk.length >= 4096 ? 256 : walk.length >= 256 ? 64 : 1);
    builder.launch(target.anyLayoutProgram("ops/cum_sum.cl").define("LANES", lanes), "cumSum",
                   target.lines(walk.nest.count, lanes), walk.nest, walk.length, dst, walk.layouts[0], src,
                   walk.layouts[1], int{op.exclusive}, int{op.reverse});
}

} // namespace

OCLNET_FAMILY(cum_sum, OneKernel<prim::CumSum>("cum-sum", launchCumSum))

} // namespace cv::oclnet::opencl
