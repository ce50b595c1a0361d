// Steps that go by indices, or that make them.
#include "opencl/ops/ops.hpp"

namespace cv::oclnet::opencl {
namespace {

kernel::Pixels elementsOf(const View& view)
{
    return pixelsOf(view.shape[0], view.shape[1], view.shape[2]);
}

/// For a kernel on include/lines.cl.
runtime::WorkSize linesOf(const Target& target, int lines, int lanes)
{
    return lanes > 1 ? runtime::WorkSize({int64_t{lines} * lanes}, {lanes}) : target.items(lines);
}

} // namespace

void plan(Builder& builder, const Step& step, const prim::GatherElements&)
{
    const Target& target = builder.target();
    const View src = builder.read(step.inputs[0]), given = builder.read(step.inputs[1]);
    const View dst = builder.create(step.outputs[0]), indices = given.broadcast(dst.shape);
    builder.launch(target.anyLayoutProgram("ops/indexing.cl"), "gatherElements", target.items(elementsOf(dst).count),
                   elementsOf(dst), dst, planesOf(dst), src, planesOf(src), indices, planesOf(indices));
}

void plan(Builder& builder, const Step& step, const prim::Scatter& op)
{
    const Target& target = builder.target();
    const View updates = builder.read(step.inputs[2]), indices = builder.read(step.inputs[1]).broadcast(updates.shape);
    const View dst = builder.dense(builder.shape(step.outputs[0]), ElementType::Float); // atomics are of 32 bits
    builder.alias(step.outputs[0], dst);
    builder.copy(builder.read(step.inputs[0]), dst);
    builder.launch(target.anyLayoutProgram("ops/indexing.cl"), "scatter", target.items(elementsOf(updates).count),
                   elementsOf(updates), dst, planesOf(dst), updates, planesOf(updates), indices, planesOf(indices),
                   static_cast<int>(op.kind));
}

void plan(Builder& builder, const Step& step, const prim::CumSum& op)
{
    const Target& target = builder.target();
    const View src = builder.read(step.inputs[0]), dst = builder.create(step.outputs[0]);
    const Walk walk = walkLines({dst, src}, 1);
    const int lanes = target.lanes(walk.length >= 4096 ? 256 : walk.length >= 256 ? 64 : 1);
    builder.launch(target.anyLayoutProgram("ops/cum_sum.cl").define("LANES", lanes), "cumSum",
                   linesOf(target, walk.nest.count, lanes), walk.nest, walk.length, dst, walk.layouts[0], src,
                   walk.layouts[1], int{op.exclusive}, int{op.reverse});
}

void plan(Builder& builder, const Step& step, const prim::Suppress& op)
{
    const Target& target = builder.target();
    const View boxes = builder.readDense(step.inputs[0]), scores = builder.readDense(step.inputs[1]);
    const View kept = builder.dense(builder.shape(step.outputs[0]), ElementType::Float);
    const View alive = builder.dense(scores.shape, ElementType::Float);
    builder.alias(step.outputs[0], kept);
    const int classes = scores.shape[1], lines = scores.shape[0] * classes, length = scores.shape[2];
    const int lanes = target.lanes(length >= 1024 ? 256 : 64);
    builder.launch(target.anyLayoutProgram("ops/suppress.cl").define("LANES", lanes), "suppress",
                   linesOf(target, lines, lanes), lines, classes, length, kept.shape[2], kept, alive, boxes, scores,
                   op.overlap, op.leastScore);
}

} // namespace cv::oclnet::opencl
