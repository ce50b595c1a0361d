#include "opencl/conv/fusion.hpp"

#include "base/arithmetic.hpp"

namespace cv::oclnet::opencl {
namespace {

using namespace graph;

bool isSquare(Extent extent, int side)
{
    return extent.y == side && extent.x == side;
}

/// For each value, the step that reads it, if nothing else does and it is no output.
std::vector<const Step*> soleReaders(const Schedule& schedule)
{
    std::vector<const Step*> readers(schedule.values.size(), nullptr);
    std::vector<bool> taken(schedule.values.size(), false);
    for (const ValueId output : schedule.outputs)
        taken[output] = true;
    for (const Step& step : schedule.steps)
    {
        for (const ValueId input : step.inputs)
        {
            readers[input] = taken[input] ? nullptr : &step;
            taken[input] = true;
        }
    }
    return readers;
}

bool takesPool(const ConvProblem& problem, const Step& reader, const Shape& pooled)
{
    const auto* pool = std::get_if<prim::Pool>(&reader.op);
    if (!pool || problem.residual || problem.groups() > 1 || problem.afterDepthwise)
        return false;
    const Window& window = pool->window;
    return pool->kind == PoolKind::Max && isSquare(window.kernel, 2) && isSquare(window.stride, 2) &&
           isSquare(window.dilation, 1) && window.pads.top == 0 && window.pads.left == 0 &&
           pooled[2] == problem.output.y / 2 && pooled[3] == problem.output.x / 2;
}

bool takesDepthwise(const ConvProblem& pointwise, const FusedConv& before, const Target& target)
{
    const ConvProblem& depthwise = before.problem;
    const auto& op = std::get<prim::Conv>(before.conv->op);
    const UnaryKind activation = op.activation.kind;
    const bool simple = !op.slopes && !depthwise.residual &&
                        (activation == UnaryKind::Identity || activation == UnaryKind::Relu ||
                         activation == UnaryKind::LeakyRelu || activation == UnaryKind::Clip);
    const bool common = (isSquare(depthwise.window.kernel, 3) || isSquare(depthwise.window.kernel, 5)) &&
                        isSquare(depthwise.window.dilation, 1);
    // Each column of tiles computes the depthwise layer anew. That pays while it takes less time than a launch.
    constexpr double flopsInALaunch = 200e3; // for one compute unit
    const bool small = depthwise.flops() * blocksOf(pointwise.outChannels, 32) <= flopsInALaunch * target.computeUnits;
    return !target.cpu && depthwise.isDepthwise() && !before.pool && !before.depthwise && simple && common && small &&
           pointwise.isPointwise() && pointwise.groups() == 1 && pointwise.inChannels > 1 &&
           pointwise.half == depthwise.half;
}

} // namespace

ConvProblem problemOf(const Schedule& schedule, const Step& step, ElementType type)
{
    const auto& op = std::get<prim::Conv>(step.op);
    const Shape &in = schedule.shape(step.inputs[0]), &out = schedule.shape(step.outputs[0]);
    ConvProblem problem{
        in[0], in[1], out[1], in[1] / op.groups, out[1] / op.groups, {in[2], in[3]}, {out[2], out[3]}, op.window};
    problem.half = type == ElementType::Half;
    problem.residual = op.residual != prim::Residual::None;
    return problem;
}

std::vector<FusedConv> fuseConvs(const Schedule& schedule, const std::vector<ValuePlan>& values, const Target& target)
{
    const std::vector<const Step*> readers = soleReaders(schedule);
    std::vector<FusedConv> convs;
    for (const Step& step : schedule.steps)
    {
        if (!std::holds_alternative<prim::Conv>(step.op))
            continue;
        const ValueId input = step.inputs[0], result = step.outputs[0];
        FusedConv fused{nullptr, &step, nullptr, problemOf(schedule, step, values[result].type)};
        if (!convs.empty() && convs.back().conv->outputs[0] == input && readers[input] &&
            takesDepthwise(fused.problem, convs.back(), target))
        {
            fused.depthwise = convs.back().conv;
            fused.problem.afterDepthwise = true;
            fused.problem.input = convs.back().problem.input;
            fused.problem.window = convs.back().problem.window;
            convs.pop_back();
        }
        if (const Step* reader = readers[result]; reader && values[reader->outputs[0]].type == values[result].type &&
                                                  takesPool(fused.problem, *reader, schedule.shape(reader->outputs[0])))
        {
            fused.pool = reader;
            fused.problem.pooled = true;
        }
        convs.push_back(fused);
    }
    return convs;
}

} // namespace cv::oclnet::opencl
