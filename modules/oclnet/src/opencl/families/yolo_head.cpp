// kernels/ops/yolo_head.cl
#include "base/arithmetic.hpp"
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchYoloHead(Builder& builder, const Step& step, const prim::YoloHead& op)
{
    const Target& target = builder.target();
    const View src = builder.read(step.inputs[0]), dst = builder.createDense(step.outputs[0]);
    const kernel::Pixels cells = pixelsOf(src.shape);
    const int anchors = static_cast<int>(op.anchors.size()) / 2, rowLength = src.shape[1] / anchors;
    const int vectors = blocksOf(rowLength, target.vectorWidth());
    builder.launch(target.anyLayoutProgram("ops/yolo_head.cl"), "yoloHead",
                   target.items(cells.count * anchors * vectors), cells, divisor(anchors), divisor(vectors), dst, src,
                   planesOf(src), builder.table(op.anchors), rowLength, int{op.softmax}, int{op.activated}, op.scaleXY);
}

} // namespace

OCLNET_FAMILY(yolo_head, OneKernel<prim::YoloHead>("yolo-head", launchYoloHead))

} // namespace cv::oclnet::opencl
