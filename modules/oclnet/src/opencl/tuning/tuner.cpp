#include "opencl/tuning/tuner.hpp"

#include "base/error.hpp"
#include "opencl/chain/choice.hpp"
#include "opencl/device_plan.hpp"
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
std::vector<Candidate> worthTrying(std::vector<Candidate> all, const std::string& builtIn, bool exhaustive)
{
    constexpr size_t mostCandidates = 24;
    constexpr double hopeless = 4;
    if (all.back().plain && all.back().name != builtIn)
        all.pop_back();
    std::stable_partition(all.begin(), all.end(), [&](const Candidate& one) { return one.name == builtIn; });
    while (!exhaustive && (all.size() > mostCandidates || all.back().microseconds > hopeless * all[0].microseconds))
        all.pop_back();
    return all;
}

} // namespace

TunedLayer tuneLayer(const Engine& engine, const Planner& planner, const Fusion& fusion, const Candidate& trusted,
                     const std::vector<Candidate>& candidates)
{
    TestBench bench(engine.fork(), planner, fusion, trusted);
    std::vector<runtime::ProgramSpec> programs;
    for (const Candidate& candidate : candidates)
        for (runtime::ProgramSpec& program : bench.programsFor(candidate))
            programs.push_back(std::move(program));
    engine.device().programs().prepare(programs);

    TunedLayer layer{fusion.problem};
    double best = INFINITY;
    for (const Candidate& candidate : candidates)
    {
        Trial& trial = layer.trials.emplace_back(Trial{candidate.name, candidate.microseconds});
        try
        {
            trial.microseconds = bench.measure(candidate);
        }
        catch (const Exception& error)
        {
            if (error.code == Error::OpenCLApiCallError)
                runtime::checkHealth(engine.device());
            trial.rejection = error.err;
            continue;
        }
        catch (const GroupTooLarge& group)
        {
            trial.rejection = text("the device runs it in work-groups of at most ", group.limit);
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
    const Planner planner = engine.fork().plannerFor(schedule, options);
    const ChainedFusions chained = chooseChained(planner, {});
    const Chooser builtIn =
        selectCandidates(planner.fusions(), planner.candidates(), planner.network().target, {}, {}, chained);

    // A layer's time in a chain depends on its neighbours, so it is left there. Its entry replaces any older winner.
    std::set<std::string> done;
    TuningTable inChains;
    for (const auto& [fusion, candidate] : chained)
        if (done.insert(fusion->problem).second && planner.candidates().at(fusion->problem).size() > 1)
            inChains[fusion->problem] = candidate.name;
    if (!inChains.empty())
        storeTuning(engine.device().facts(), inChains);

    for (const Fusion& fusion : planner.fusions())
    {
        const std::vector<Candidate>& all = planner.candidates().at(fusion.problem);
        if (all.size() == 1 || !done.insert(fusion.problem).second)
            continue;
        const std::vector<Candidate> tried = worthTrying(all, builtIn(fusion, all).name, how.exhaustive);
        const TunedLayer layer = tuneLayer(engine, planner, fusion, all.back().plain ? all.back() : tried[0], tried);
        storeTuning(engine.device().facts(), {{layer.problem, layer.trials[layer.winner].choice}});
        if (how.onLayer)
            how.onLayer(layer);
    }
}

} // namespace cv::oclnet::opencl
