#include "opencl/product/match.hpp"

#include "base/arithmetic.hpp"
#include "graph/whole_weights.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

using namespace graph;

bool isSquare(Extent extent, int side)
{
    return extent.y == side && extent.x == side;
}

/// Whether an operand of the epilogue differs from pixel to pixel, or from picture to picture.
bool hasResidual(const Step& step, const Network& network)
{
    for (int index = 0; index < step.epilogue.operands; ++index)
    {
        const Shape& shape = network.shape(step.operand(index));
        const bool isWhole = shape == network.shape(step.outputs[0]) && !network.constant(step.operand(index));
        if (isWhole || elementCount(shape) != shape[1])
            return true;
    }
    return false;
}

bool takesPool(const Step& conv, const Step& reader, const Network& network)
{
    const ConvProblem problem = problemOf({nullptr, &conv}, network);
    const auto& pool = std::get<prim::Pool>(reader.op);
    const Window& window = pool.window;
    const Shape& pooled = network.shape(reader.outputs[0]);
    const ValueFacts& result = network.values[conv.outputs[0]];
    return !problem.residual && problem.groups() == 1 && result.type == result.factorType &&
           network.values[reader.outputs[0]].type == result.type && pool.kind == PoolKind::Max &&
           isSquare(window.kernel, 2) && isSquare(window.stride, 2) && isSquare(window.dilation, 1) &&
           window.pads.top == 0 && window.pads.left == 0 && pooled[2] == problem.output.y / 2 &&
           pooled[3] == problem.output.x / 2;
}

/// Whether a depthwise layer is faster inside the pointwise one after it.
bool gainsInside(const ConvProblem& depthwise, const ConvProblem& pointwise, const Target& target)
{
    // On a CPU each window needs programs of its own, so only the usual one is taken. Each core then reads all the
    // weights, which must not be more than the map.
    if (target.cpu)
        return isSquare(depthwise.window.kernel, 3) && isSquare(depthwise.window.stride, 1) &&
               depthwise.outChannels > channelAlignment && depthwise.outChannels <= mostSeparableChannels &&
               pointwise.outChannels <= pointwise.rows();
    // Each column of tiles computes the depthwise layer anew. That pays while it takes less time than a launch.
    constexpr double flopsInALaunch = 200e3; // for one compute unit
    return depthwise.flops() * blocksOf(pointwise.outChannels, 32) <= flopsInALaunch * target.computeUnits;
}

bool takesDepthwise(const Step& before, const Step& conv, const Network& network)
{
    const ConvProblem depthwise = problemOf({nullptr, &before}, network),
                      pointwise = problemOf({nullptr, &conv}, network);
    const Unary* activation = before.epilogue.size() == 1 ? before.epilogue.terms[0].unary() : nullptr;
    const bool simple = before.epilogue.terms.empty() || (activation && (activation->kind == UnaryKind::Relu ||
                                                                         activation->kind == UnaryKind::LeakyRelu ||
                                                                         activation->kind == UnaryKind::Clip));
    const bool common = (isSquare(depthwise.window.kernel, 3) || isSquare(depthwise.window.kernel, 5)) &&
                        isSquare(depthwise.window.dilation, 1);
    return conv.inputs[0] == before.outputs[0] && depthwise.isDepthwise() && simple && common &&
           gainsInside(depthwise, pointwise, network.target) && pointwise.isPointwise() && pointwise.groups() == 1 &&
           pointwise.inChannels > 1 && pointwise.half == depthwise.half;
}

/// A Gather of whole rows by a constant list, a reshape, and the linear layer that reads those rows.
std::vector<const Step*> gatheredLinear(const Step& gather, const Network& network)
{
    const Step* reshape = network.next<prim::Reshape>(gather);
    const Step* conv = reshape ? network.next<prim::Conv>(*reshape) : nullptr;
    const Shape& rows = network.shape(gather.outputs[0]);
    if (!conv || !network.constant(gather.inputs[1]) || conv->inputs[0] != reshape->outputs[0] || rows[0] != 1 ||
        network.shape(conv->inputs[0]) != Shape{rows[1], rows[2], 1, 1})
        return {};
    const ConvProblem problem = problemOf({nullptr, conv}, network);
    const bool isLinear = problem.isPointwise() && problem.groups() == 1 && !problem.isDepthwise();
    return isLinear ? std::vector{&gather, reshape, conv} : std::vector<const Step*>();
}

std::vector<const Step*> stepsFrom(const Step& first, const Network& network)
{
    if (first.is<prim::Gather>())
        return gatheredLinear(first, network);
    if (first.is<prim::MatMul>())
        return {&first};
    if (!first.is<prim::Conv>())
        return {};
    if (const Step* conv = network.next<prim::Conv>(first); conv && takesDepthwise(first, *conv, network))
        return {&first, conv};
    if (const Step* pool = network.next<prim::Pool>(first); pool && takesPool(first, *pool, network))
        return {&first, pool};
    return {&first};
}

ConvProblem matMulProblem(const Step& step, const Network& network)
{
    const Shape& left = network.shape(step.inputs[0]);
    const int depth = left.back(), columns = network.shape(step.inputs[1]).back();
    const Extent rows = {1, left.end()[-2]};
    ConvProblem problem{1, depth, columns, depth, columns, rows, rows};
    problem.matrices = elementCount(left, 0, left.size() - 2);
    return problem;
}

ConvProblem convProblem(const ProductSteps& steps, const Network& network)
{
    const bool afterDepthwise = steps.before && steps.before->is<prim::Conv>();
    const Step& windowed = afterDepthwise ? *steps.before : *steps.main;
    const Shape &in = network.shape(windowed.inputs[0]), &out = network.shape(steps.main->outputs[0]);
    const int groups = std::get<prim::Conv>(steps.main->op).groups;
    ConvProblem problem{in[0],           in[1],          out[1],           in[1] / groups,
                        out[1] / groups, {in[2], in[3]}, {out[2], out[3]}, std::get<prim::Conv>(windowed.op).window};
    problem.residual = hasResidual(*steps.main, network);
    problem.pooled = steps.pool != nullptr;
    problem.afterDepthwise = afterDepthwise;
    problem.gathered = steps.before && !afterDepthwise;
    return problem;
}

} // namespace

ProductSteps stepsOf(const Fusion& fusion)
{
    const Step *first = fusion.steps.front(), *last = fusion.steps.back();
    if (last->is<prim::Pool>())
        return {nullptr, first, last};
    return {first == last ? nullptr : first, last};
}

ConvProblem problemOf(const ProductSteps& steps, const Network& network)
{
    ConvProblem problem =
        steps.main->is<prim::MatMul>() ? matMulProblem(*steps.main, network) : convProblem(steps, network);
    problem.half = network.values[steps.main->outputs[0]].factorType == ElementType::Half;
    if (const auto* conv = std::get_if<prim::Conv>(&steps.main->op))
        problem.exact = !problem.half && problem.taps() == 9 && graph::areWholeNumbers(conv->weights);
    return problem;
}

std::optional<Fusion> matchProduct(const Step& first, const Network& network)
{
    Fusion fusion{stepsFrom(first, network)};
    if (fusion.steps.empty())
        return std::nullopt;
    const ProductSteps steps = stepsOf(fusion);
    const ConvProblem problem = problemOf(steps, network);
    fusion.problem = problem.key();
    if (problem.afterDepthwise && network.target.cpu)
        fusion.problemApart = problemOf({nullptr, steps.main}, network).key();
    const int lastAxis = network.rank(steps.input()) - 1;
    fusion.resultAxis = problem.matrices > 0 ? lastAxis : 1;
    // A picture is read as it lies.
    if (problem.inChannels > 4)
        fusion.vectorInputs = {{steps.input(), first.is<prim::Conv>() ? 1 : lastAxis}};
    return fusion;
}

} // namespace cv::oclnet::opencl
