#include "opencl/attention.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace cv::oclnet::opencl {
namespace {

void launchAttention(Builder& builder, const Step& step, const AttentionKernel& how)
{
    const AttentionProblem problem(step, builder.network());
    const auto& op = std::get<prim::Attention>(step.op);
    const ElementType type = problem.half ? ElementType::Half : ElementType::Float;
    const int depthAxis = builder.network().rank(step.inputs[0]) - 1;
    const auto read = [&](size_t input) {
        const View view = builder.read(step.inputs[input]);
        return how.needsVectors ? builder.asVectors(view, depthAxis, type) : view;
    };
    const View q = read(0), k = read(1), v = read(2);
    Shape scores = q.shape;
    scores.back() = problem.keys;
    const View bias = problem.biased ? builder.read(step.inputs[3]).broadcast(scores) : q;
    const View dst = how.needsVectors ? builder.createVectors(step.outputs[0], depthAxis,
                                                              [&](const View& view) { return view.type == type; })
                                      : builder.create(step.outputs[0]);

    const Walk walk = walkMatrices({dst, bias, v, k, q});
    const int blocks = blocksOf(problem.queries, how.queriesAGroup);
    const kernel::Attention sizes{problem.queries, problem.keys, problem.depth, problem.valueDepth,
                                  divisor(blocks), op.scale,     op.zeroesNaN};
    auto program = how.program;
    program.define("HALVES", builder.target().half)
        .define("BIAS", problem.biased ? 1 + static_cast<int>(bias.type) : 0);
    const auto beside = [&](const View& view) { return Builder::Beside{view, q}; };
    builder
        .launch(program, "attend", {{int64_t{problem.heads} * blocks * how.items, how.slices}, {how.items, how.slices}},
                walk.nest, sizes, q, walk.layouts[4], beside(k), walk.layouts[3], beside(v), walk.layouts[2],
                beside(bias), walk.layouts[1], beside(dst), walk.layouts[0])
        .profile.kernel = how.name;
}

} // namespace

AttentionProblem::AttentionProblem(const Step& step, const Network& network)
    : heads(graph::elementCount(network.shape(step.inputs[0]), 0, network.rank(step.inputs[0]) - 2)),
      queries(network.shape(step.inputs[0]).end()[-2]), keys(network.shape(step.inputs[1]).end()[-2]),
      depth(network.shape(step.inputs[0]).back()), valueDepth(network.shape(step.inputs[2]).back()),
      half(network.values[step.outputs[0]].factorType == ElementType::Half), biased(step.inputs.size() > 3)
{
}

int AttentionProblem::paddedDepth(int multiple) const
{
    return padTo(std::max(depth, valueDepth), multiple);
}

std::optional<Fusion> AttentionFamily::match(const Step& first, const Network& network) const
{
    if (!first.is<prim::Attention>())
        return std::nullopt;
    const AttentionProblem problem(first, network);
    const int depthAxis = network.rank(first.inputs[0]) - 1;
    return Fusion{{&first},
                  text(problem.half ? "fp16" : "fp32", " attention ", problem.heads, 'x', problem.queries, 'x',
                       problem.depth, " on ", problem.keys, 'x', problem.valueDepth, problem.biased ? " biased" : ""),
                  depthAxis,
                  {{first.inputs[0], depthAxis}, {first.inputs[1], depthAxis}, {first.inputs[2], depthAxis}}};
}

Candidate AttentionFamily::candidateOf(const AttentionKernel& kernel, double microseconds)
{
    return {kernel.name,
            microseconds,
            [kernel](Builder& builder, const Fusion& fusion) { launchAttention(builder, *fusion.steps[0], kernel); },
            {kernel.program.key()}};
}

} // namespace cv::oclnet::opencl
