// The heads of detectors.
#include "base/arithmetic.hpp"
#include "opencl/ops/ops.hpp"

namespace cv::oclnet::opencl {

void plan(Builder& builder, const Step& step, const prim::YoloHead& op)
{
    const Target& target = builder.target();
    const View src = builder.read(step.inputs[0]), dst = builder.create(step.outputs[0]);
    const kernel::Pixels cells = pixelsOf(src.shape);
    const int anchors = static_cast<int>(op.anchors.size()) / 2, rowLength = src.shape[1] / anchors;
    const int vectors = blocksOf(rowLength, target.vectorWidth());
    builder.launch(target.anyLayoutProgram("ops/yolo_head.cl"), "yoloHead",
                   target.items(cells.count * anchors * vectors), cells, divisor(anchors), divisor(vectors), dst, src,
                   planesOf(src), builder.table(op.anchors), rowLength, int{op.softmax}, int{op.activated}, op.scaleXY);
}

void plan(Builder& builder, const Step& step, const graph::DetectionOutput& op)
{
    const std::vector<View> inputs = {builder.readDense(step.inputs[0]), builder.readDense(step.inputs[1]),
                                      builder.readDense(step.inputs[2])};
    const View dst = builder.dense(builder.shape(step.outputs[0]), ElementType::Float);
    builder.alias(step.outputs[0], dst);
    const auto detect = [op, pictures = inputs[0].shape[0], priors = inputs[2].shape](const auto& in, auto& out) {
        graph::detect(op, pictures, priors, in[0].data(), in[1].data(), in[2].data(), out.data());
    };
    builder.runOnHost("detectionOutput (on the host)", detect, inputs, dst);
}

} // namespace cv::oclnet::opencl
