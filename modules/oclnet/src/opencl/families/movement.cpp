// Steps that only move values. They launch nothing where a view, or a destination that was chosen for it, does the job.
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

void reorder(Builder& builder, const Step& step, const prim::Strided& op)
{
    const View src = builder.read(step.inputs[0]);
    View view{src.storage, src.type, src.offset, builder.shape(step.outputs[0]), {}};
    for (size_t axis = 0; axis < op.start.size(); ++axis)
        view.offset += op.start[axis] * src.strides[axis];
    for (size_t axis = 0; axis < op.axes.size(); ++axis)
        view.strides.push_back(view.shape[axis] == 1 ? 0 : op.axes[axis].step * src.strides[op.axes[axis].source]);
    builder.alias(step.outputs[0], view);
}

void reshape(Builder& builder, const Step& step)
{
    const View src = builder.read(step.inputs[0]);
    if (const auto same = src.reshaped(builder.shape(step.outputs[0])))
        builder.alias(step.outputs[0], *same);
    else
        builder.copy(src, builder.createAs(step.outputs[0], src.shape));
}

void concatenate(Builder& builder, const Step& step, const prim::Concat& op)
{
    const View dst = builder.create(step.outputs[0]);
    int first = 0;
    for (const ValueId input : step.inputs)
    {
        const View part = builder.read(input);
        builder.copy(part, dst.sliced(op.axis, first, part.shape[op.axis]));
        first += part.shape[op.axis];
    }
}

void move(Builder& builder, const Fusion& fusion)
{
    const Step& step = *fusion.steps[0];
    if (const auto* order = std::get_if<prim::Strided>(&step.op))
        reorder(builder, step, *order);
    else if (const auto* concat = std::get_if<prim::Concat>(&step.op))
        concatenate(builder, step, *concat);
    else
        reshape(builder, step);
}

class Movement final : public Family
{
public:
    std::optional<Fusion> match(const Step& first, const Network&) const override
    {
        return first.isView() || first.is<prim::Concat>()
                   ? std::optional(Fusion{{&first}, "movement", noAxis, {}, true})
                   : std::nullopt;
    }

    std::vector<Candidate> candidates(const Fusion&, const Network&) const override { return {{"movement", 0, move}}; }
};

} // namespace

OCLNET_FAMILY(movement, Movement())

} // namespace cv::oclnet::opencl
