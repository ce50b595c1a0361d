// Steps that only move values. Most of them launch nothing.
#include "opencl/ops/ops.hpp"

namespace cv::oclnet::opencl {

void plan(Builder& builder, const Step& step, const prim::Strided& op)
{
    const View src = builder.read(step.inputs[0]);
    View view{src.storage, src.type, src.offset, builder.shape(step.outputs[0]), {}};
    for (size_t axis = 0; axis < op.start.size(); ++axis)
        view.offset += op.start[axis] * src.strides[axis];
    for (size_t axis = 0; axis < op.axes.size(); ++axis)
        view.strides.push_back(view.shape[axis] == 1 ? 0 : op.axes[axis].step * src.strides[op.axes[axis].source]);
    builder.alias(step.outputs[0], view);
}

void plan(Builder& builder, const Step& step, const prim::Reshape&)
{
    const View src = builder.read(step.inputs[0]);
    if (const auto same = src.reshaped(builder.shape(step.outputs[0])))
        builder.alias(step.outputs[0], *same);
    else
        builder.copy(src, builder.createAs(step.outputs[0], src.shape));
}

void plan(Builder& builder, const Step& step, const prim::Concat& op)
{
    const View dst = builder.create(step.outputs[0]);
    int first = 0;
    for (const graph::ValueId input : step.inputs)
    {
        const View part = builder.read(input);
        builder.copy(part, dst.sliced(op.axis, first, part.shape[op.axis]));
        first += part.shape[op.axis];
    }
}

void plan(Builder& builder, const Step& step, const prim::Gather&)
{
    const Target& target = builder.target();
    const View src = builder.read(step.inputs[0]), indices = builder.readDense(step.inputs[1]);
    const View dst = builder.create(step.outputs[0]);
    const kernel::Pixels elements = pixelsOf(dst.shape[0], dst.shape[1], dst.shape[2]);
    builder.launch(target.anyLayoutProgram("ops/gather.cl"), "gather", target.items(elements.count), elements, dst,
                   planesOf(dst), src, planesOf(src), indices);
}

} // namespace cv::oclnet::opencl
