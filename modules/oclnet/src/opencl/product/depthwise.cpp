#include "opencl/product/depthwise.hpp"

namespace cv::oclnet::opencl {

std::optional<ConvProblem> depthwiseProblem(const Fusion& fusion, const Network& network)
{
    const ConvProblem problem = problemOf(stepsOf(fusion), network);
    return fusion.steps.size() == 1 && problem.isDepthwise() ? std::optional(problem) : std::nullopt;
}

bool hasCommonWindow(const ConvProblem& problem)
{
    const graph::Window& window = problem.window;
    const int side = window.kernel.x;
    return window.kernel.y == side && (side == 3 || side == 5 || side == 7) && window.stride.x <= 2 &&
           window.dilation.y == 1 && window.dilation.x == 1;
}

double depthwiseBytes(const ConvProblem& problem)
{
    const double pixels =
        1. * problem.batch * problem.input.y * problem.input.x + problem.rows() * (1. + problem.residual);
    return (problem.half ? 2 : 4) * (pixels + problem.taps()) * problem.outChannels;
}

DepthwiseJob::DepthwiseJob(Builder& builder, const Fusion& fusion)
    : problem(problemOf(stepsOf(fusion), builder.network())),
      src(builder.asVectors(builder.read(fusion.steps[0]->inputs[0]), 1,
                            problem.half ? ElementType::Half : ElementType::Float)),
      weights(packDepthwise(builder, std::get<prim::Conv>(fusion.steps[0]->op))),
      output(outputOf(builder, stepsOf(fusion)))
{
}

} // namespace cv::oclnet::opencl
