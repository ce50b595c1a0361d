#include "support/candidates.hpp"

#include <algorithm>

namespace cv::oclnet::test {

using opencl::Candidate;
using opencl::KernelStyle;
using opencl::PlanOptions;

namespace {

opencl::Planner plannerFor(const graph::Schedule& schedule, const PlanOptions& options)
{
    return opencl::Engine(runtime::Device::current()).plannerFor(schedule, options);
}

} // namespace

std::vector<PlanOptions> kernelStyles()
{
    return {{false, KernelStyle::Cpu},
            {false, KernelStyle::Gpu},
            {true, KernelStyle::Gpu},
            halfPairs(),
            {true, KernelStyle::TensorCores}};
}

std::string nameOfStyle(const testing::TestParamInfo<PlanOptions>& test)
{
    return test.param.style == KernelStyle::TensorCores ? "TensorCores"
           : test.param.style == KernelStyle::Cpu       ? "Cpu"
           : test.param.architecture                    ? "HalfPairs"
           : test.param.half                            ? "GpuHalf"
                                                        : "Gpu";
}

opencl::Target describedHopper()
{
    opencl::Target hopper;
    hopper.half = true;
    hopper.computeUnits = 132;
    hopper.maxGroupSize = 1024;
    hopper.localBytes = 48 << 10;
    hopper.maxBufferBytes = size_t{1} << 30;
    hopper.tensorCores = {224 << 10, true, true};
    hopper.chaining = opencl::Chaining::WhereFaster;
    return hopper;
}

const opencl::Fusion& firstChoice(const opencl::Planner& planner)
{
    const std::vector<opencl::Fusion>& fusions = planner.fusions();
    const auto found = std::find_if(fusions.begin(), fusions.end(), [&](const opencl::Fusion& fusion) {
        return planner.candidates().at(fusion.problem)[0].microseconds > 0;
    });
    CV_Assert(found != fusions.end());
    return *found;
}

std::vector<Candidate> candidatesFor(const Case& testCase, const PlanOptions& options)
{
    const graph::Schedule schedule = lower(testCase.graph, testCase.inputs);
    const opencl::Planner planner = plannerFor(schedule, options);
    return planner.candidates().at(firstChoice(planner).problem);
}

void checkCandidate(const Case& testCase, PlanOptions options, const Candidate& candidate)
{
    SCOPED_TRACE(candidate.name);
    const graph::Schedule schedule = lower(testCase.graph, testCase.inputs);
    const std::string problem = firstChoice(plannerFor(schedule, options)).problem;
    options.choose = [&](const opencl::Fusion& fusion, const std::vector<Candidate>& offered) {
        return fusion.problem == problem ? candidate : offered[0];
    };
    check(testCase, {openclTarget(options)});
}

int checkEveryCandidate(const Case& testCase, const PlanOptions& options, const std::string& prefix)
{
    int count = 0;
    for (const Candidate& candidate : candidatesFor(testCase, options))
        if (candidate.name.rfind(prefix, 0) == 0)
        {
            checkCandidate(testCase, options, candidate);
            ++count;
        }
    return count;
}

std::vector<opencl::ConvProblem> problemsOf(const graph::Schedule& schedule, const PlanOptions& options)
{
    const opencl::Planner planner = plannerFor(schedule, options);
    std::vector<opencl::ConvProblem> problems;
    for (const opencl::Fusion& fusion : planner.fusions())
        if (matchProduct(*fusion.steps[0], planner.network()))
            problems.push_back(problemOf(opencl::stepsOf(fusion), planner.network()));
    return problems;
}

std::vector<opencl::ConvChoice> productChoices(const opencl::ConvProblem& problem, const opencl::Target& target)
{
    std::vector<opencl::ConvChoice> all;
    for (const opencl::Family* family : opencl::allFamilies())
        if (const auto* products = dynamic_cast<const opencl::ProductFamily*>(family))
            for (const opencl::ConvChoice& choice : products->choices(problem, target))
                all.push_back(choice);
    std::stable_sort(all.begin(), all.end(), [&](const auto& a, const auto& b) {
        return candidateOf(problem, a, target).microseconds < candidateOf(problem, b, target).microseconds;
    });
    return all;
}

} // namespace cv::oclnet::test
