#include "opencl/tuning/tuner.hpp"

#include "base/error.hpp"
#include "opencl/conv/selection.hpp"
#include "opencl/tuning/test_bench.hpp"
#include "opencl/tuning/tuning_file.hpp"
#include "runtime/device_scope.hpp"

#include <algorithm>
#include <set>

namespace cv::oclnet::opencl {
namespace {

/// Times differ this much from run to run, so a candidate must beat the built-in choice by more.
constexpr double noise = 0.03;

/// The built-in choice first. The estimates were fitted on one GPU, so the cut leaves them much room to be wrong.
std::vector<ConvCandidate> worthTrying(const ConvProblem& problem, const ConvChoice& builtIn, const Target& target,
                                       bool exhaustive)
{
    constexpr size_t mostCandidates = 24;
    constexpr double hopeless = 4;
    std::vector<ConvCandidate> all = convCandidates(problem, target);
    std::stable_partition(all.begin(), all.end(),
                          [&](const ConvCandidate& one) { return one.choice.name() == builtIn.name(); });
    while (!exhaustive && (all.size() > mostCandidates || all.back().microseconds > hopeless * all[0].microseconds))
        all.pop_back();
    return all;
}

} // namespace

TunedLayer tuneLayer(const Engine& engine, const ConvProblem& problem, const std::vector<ConvCandidate>& candidates,
                     const PlanOptions& options)
{
    TestBench bench(engine.fork(), problem, options);
    std::vector<runtime::ProgramSpec> programs;
    for (const ConvCandidate& candidate : candidates)
        for (runtime::ProgramSpec& program : bench.programsFor(candidate.choice))
            programs.push_back(std::move(program));
    engine.device().programs().prepare(programs);

    TunedLayer layer{problem.key()};
    double best = INFINITY;
    for (const ConvCandidate& candidate : candidates)
    {
        Trial& trial = layer.trials.emplace_back(Trial{candidate.choice.name(), candidate.microseconds});
        try
        {
            trial.microseconds = bench.measure(candidate.choice);
        }
        catch (const Exception& error)
        {
            if (error.code == Error::OpenCLApiCallError)
                runtime::checkHealth(engine.device());
            trial.rejection = error.err;
            continue;
        }
        if (trial.microseconds < best)
        {
            best = trial.microseconds * (layer.trials.size() == 1 ? 1 - noise : 1);
            layer.winner = layer.trials.size() - 1;
        }
    }
    if (best == INFINITY)
        fail("no kernel is right on ", layer.problem, "; ", layer.trials[0].choice, ": ", layer.trials[0].rejection);
    return layer;
}

void tune(const Engine& engine, const graph::Schedule& schedule, const PlanOptions& options, const TuneOptions& how)
{
    const runtime::DeviceScope onDevice(engine.device());
    const Target target = targetFor(engine.device(), options);
    const std::vector<ConvProblem> problems = engine.fork().convProblems(schedule, options);
    const std::vector<ConvChoice> builtIn = selectConvs(problems, target, {});
    std::set<std::string> done;
    for (size_t index = 0; index < problems.size(); ++index)
    {
        const ConvProblem& problem = problems[index];
        if (!done.insert(problem.key()).second)
            continue;
        const TunedLayer layer =
            tuneLayer(engine, problem, worthTrying(problem, builtIn[index], target, how.exhaustive), options);
        storeTuning(engine.device().facts(), {{layer.problem, layer.trials[layer.winner].choice}});
        if (how.onLayer)
            how.onLayer(layer);
    }
}

} // namespace cv::oclnet::opencl
