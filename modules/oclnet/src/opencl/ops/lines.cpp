// Steps that go through whole lines of a tensor.
#include "opencl/ops/ops.hpp"

namespace cv::oclnet::opencl {
namespace {

/// The axes [first, last) as one.
Shape merged(Shape shape, int first, int last)
{
    const int size = graph::elementCount(shape, first, last);
    shape.erase(shape.begin() + first, shape.begin() + last);
    shape.insert(shape.begin() + first, size);
    return shape;
}

/// Launches a kernel whose arguments start with the nest and the length. A long line gets a work-group of its own.
template <class... Rest>
void launchOnLines(Builder& builder, const char* file, const char* name, const Walk& walk, const Rest&... rest)
{
    const Target& target = builder.target();
    const int lanes = target.lanes(walk.length >= 2048 ? 256 : walk.length >= 48 ? 64 : 1);
    const runtime::WorkSize size =
        lanes > 1 ? runtime::WorkSize({int64_t{walk.nest.count} * lanes}, {lanes}) : target.items(walk.nest.count);
    builder.launch(target.anyLayoutProgram(file).define("LANES", lanes), name, size, walk.nest, walk.length, rest...);
}

/// For a step with one input and one output, whose lines are the axes [first, last).
template <class Parameter>
void planLines(Builder& builder, const Step& step, const char* file, const char* name, int first, int last,
               Parameter parameter)
{
    const View src = builder.readAs(step.inputs[0], merged(builder.shape(step.inputs[0]), first, last));
    const View dst = builder.createAs(step.outputs[0], merged(builder.shape(step.outputs[0]), first, last));
    const Walk walk = walkLines({dst, src}, first);
    launchOnLines(builder, file, name, walk, dst, walk.layouts[0], src, walk.layouts[1], parameter);
}

} // namespace

void plan(Builder& builder, const Step& step, const prim::Softmax& op)
{
    planLines(builder, step, "ops/softmax.cl", "softmax", op.axis, op.axis + 1, int{op.log});
}

void plan(Builder& builder, const Step& step, const prim::Normalize& op)
{
    const int rank = static_cast<int>(builder.shape(step.inputs[0]).size());
    planLines(builder, step, "ops/normalize.cl", "normalizeLines", op.axis, rank, op.epsilon);
}

void plan(Builder& builder, const Step& step, const prim::Reduce& op)
{
    planLines(builder, step, "ops/reduce.cl", "reduce", op.first, op.last, static_cast<int>(op.kind));
}

} // namespace cv::oclnet::opencl
