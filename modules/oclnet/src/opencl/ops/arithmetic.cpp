#include "base/arithmetic.hpp"
#include "opencl/functions.hpp"
#include "opencl/ops/ops.hpp"

namespace cv::oclnet::opencl {
namespace {

kernel::Stage stageOf(const prim::Stage& stage)
{
    if (const auto* unary = std::get_if<graph::Unary>(&stage.function))
        return {-1, static_cast<int>(unary->kind), 0, unary->alpha, unary->beta};
    return {stage.operand, static_cast<int>(std::get<graph::Binary>(stage.function).kind), stage.swapped, 0, 0};
}

bool isCommon(const prim::Stage& stage)
{
    return std::visit([](const auto& f) { return graph::functionOf(f.kind).cost <= commonCost; }, stage.function);
}

/// All the leading axes as one.
Shape asMatrices(const Shape& shape)
{
    const size_t rank = shape.size();
    return {graph::elementCount(shape, 0, rank - 2), shape[rank - 2], shape[rank - 1]};
}

} // namespace

void plan(Builder& builder, const Step& step, const prim::Elementwise& op)
{
    static_assert(prim::Elementwise::maxInputs == 4, "as many as the kernel takes");
    std::vector<View> views = {builder.create(step.outputs[0])};
    for (size_t input = 0; input < prim::Elementwise::maxInputs; ++input)
        views.push_back(builder.read(step.inputs[input < step.inputs.size() ? input : 0]).broadcast(views[0].shape));
    if (op.stages.empty())
        return builder.copy(views[1], views[0]);

    std::vector<kernel::Stage> stages(op.stages.size());
    std::transform(op.stages.begin(), op.stages.end(), stages.begin(), stageOf);
    const bool onlyCommon = std::all_of(op.stages.begin(), op.stages.end(), isCommon);
    const Target& target = builder.target();
    const Walk walk = walkVectors(views, target.vectorWidth());
    const auto& layouts = walk.layouts;
    builder.launch(target.anyLayoutProgram("ops/elementwise.cl").withGenerated(functionSource(onlyCommon)),
                   "elementwise", target.items(walk.nest.count), walk.nest, walk.length, views[0], layouts[0], views[1],
                   layouts[1], views[2], layouts[2], views[3], layouts[3], views[4], layouts[4],
                   static_cast<int>(step.inputs.size()), builder.table(stages), static_cast<int>(stages.size()));
}

void plan(Builder& builder, const Step& step, const prim::MatMul&)
{
    constexpr int rowsAnItem = 4; // ROWS in the kernel
    const Target& target = builder.target();
    const View a = builder.readAs(step.inputs[0], asMatrices(builder.shape(step.inputs[0])));
    const View b = builder.readAs(step.inputs[1], asMatrices(builder.shape(step.inputs[1])));
    const View dst = builder.createAs(step.outputs[0], asMatrices(builder.shape(step.outputs[0])));
    const kernel::Pixels blocks =
        pixelsOf(dst.shape[0], blocksOf(dst.shape[1], rowsAnItem), blocksOf(dst.shape[2], target.vectorWidth()));
    builder.launch(target.anyLayoutProgram("ops/matmul.cl"), "matmul", target.items(blocks.count), blocks, dst,
                   planesOf(dst), a, planesOf(a), b, planesOf(b));
}

} // namespace cv::oclnet::opencl
