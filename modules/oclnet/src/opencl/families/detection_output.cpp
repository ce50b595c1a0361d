// SSD's suppression, which the host computes between two launches.
#include "graph/ssd.hpp"
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void detectOnHost(Builder& builder, const Step& step, const graph::DetectionOutput& op)
{
    const std::vector<View> inputs = {builder.readDense(step.inputs[0]), builder.readDense(step.inputs[1]),
                                      builder.readDense(step.inputs[2])};
    const View dst = builder.createDense(step.outputs[0]);
    const auto detect = [op, pictures = inputs[0].shape[0], priors = inputs[2].shape](const auto& in, auto& out) {
        graph::detect(op, pictures, priors, in[0].data(), in[1].data(), in[2].data(), out.data());
    };
    builder.runOnHost("detectionOutput (on the host)", detect, inputs, dst);
}

} // namespace

OCLNET_FAMILY(detection_output, OneKernel<prim::DetectionOutput>("detection-output", detectOnHost))

} // namespace cv::oclnet::opencl
