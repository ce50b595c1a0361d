// kernels/ops/suppress.cl
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchSuppress(Builder& builder, const Step& step, const prim::Suppress& op)
{
    const Target& target = builder.target();
    const View boxes = builder.readDense(step.inputs[0]), scores = builder.readDense(step.inputs[1]);
    const View kept = builder.createDense(step.outputs[0]), alive = builder.dense(scores.shape, ElementType::Float);
    const int classes = scores.shape[1], lines = scores.shape[0] * classes, length = scores.shape[2];
    const int lanes = target.lanes(length >= 1024 ? 256 : 64);
    builder.launch(target.anyLayoutProgram("ops/suppress.cl").define("LANES", lanes), "suppress",
                   target.lines(lines, lanes), lines, classes, length, kept.shape[2], kept, alive, boxes, scores,
                   op.overlap, op.leastScore);
}

} // namespace

OCLNET_FAMILY(suppress, OneKernel<prim::Suppress>("suppress", launchSuppress))

} // namespace cv::oclnet::opencl
