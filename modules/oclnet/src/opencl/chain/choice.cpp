#include "opencl/chain/choice.hpp"

#include "opencl/chain/phases.hpp"
#include "opencl/chain/translation.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::opencl {
namespace {

/// What a chain's launch takes before its first layer, and what the host adds to the shortest launch.
constexpr double startMicroseconds = 4, hostMicroseconds = 3;

/// In launches of its own. A family with one kernel makes no estimate.
double microsecondsAlone(const Fusion& fusion, const Planner& planner)
{
    const Network& network = planner.network();
    if (network.target.chaining == Chaining::All)
        return 1e9;
    const double elements = 1. * graph::elementCount(network.shape(fusion.steps.front()->inputs[0])) +
                            graph::elementCount(network.shape(fusion.steps.back()->outputs[0]));
    return std::max(planner.candidates().at(fusion.problem)[0].microseconds,
                    hostMicroseconds + network.target.passMicroseconds(bytesOf(ElementType::Half) * elements));
}

bool hasTunedKernel(const Fusion& fusion, const Planner& planner, const TuningTable& tuned)
{
    const std::vector<Candidate>& offered = planner.candidates().at(fusion.problem);
    const auto stored = tuned.find(fusion.problem);
    return stored != tuned.end() && std::any_of(offered.begin(), offered.end(),
                                                [&](const Candidate& one) { return one.name == stored->second; });
}

bool isWorthTheProgram(double savedShare, const Planner& planner)
{
    constexpr int forProducts = 4;
    const Target& target = planner.network().target;
    const int others = forProducts + fixedPrograms(planner.fusions(), planner.candidates());
    return target.chaining == Chaining::All ||
           savedShare > priceOfPrograms(others + chainPrograms, target) - priceOfPrograms(others, target);
}

struct Choice
{
    const Fusion* fusion = nullptr;
    std::optional<Candidate> chained;
    /// Whether the best way to here has the fusion before in a chain: if this one is not in a chain, and if it is.
    bool afterChained[2] = {false, false};
};

} // namespace

ChainedFusions chooseChained(const Planner& planner, const TuningTable& tuned)
{
    const Target& target = planner.network().target;
    if (target.chaining == Chaining::None || target.maxGroupSize < chainItems)
        return {};

    std::vector<Choice> choices;
    double endingAlone = 0, endingChained = INFINITY; // the shortest times so far, by how the last fusion runs
    double withoutChains = 0;
    for (const Fusion& fusion : planner.fusions())
    {
        if (fusion.seldomLaunches)
            continue;
        Choice& choice = choices.emplace_back(Choice{&fusion});
        if (!hasTunedKernel(fusion, planner, tuned))
            choice.chained = chainedCandidate(fusion, planner);
        choice.afterChained[0] = endingChained < endingAlone;
        choice.afterChained[1] = endingChained < endingAlone + startMicroseconds;
        const double alone = microsecondsAlone(fusion, planner), before = std::min(endingAlone, endingChained);
        endingChained = std::min(endingChained, endingAlone + startMicroseconds) +
                        (choice.chained ? choice.chained->microseconds : INFINITY);
        endingAlone = before + alone;
        withoutChains += alone;
    }
    if (choices.empty() || !isWorthTheProgram(1 - std::min(endingAlone, endingChained) / withoutChains, planner))
        return {};

    ChainedFusions chosen;
    bool isChained = endingChained < endingAlone;
    for (auto choice = choices.rbegin(); choice != choices.rend(); ++choice)
    {
        if (isChained)
            chosen.emplace(choice->fusion, std::move(*choice->chained));
        isChained = choice->afterChained[isChained];
    }
    return chosen;
}

} // namespace cv::oclnet::opencl
