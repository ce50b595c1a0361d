#include "opencl/selection.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::opencl {
namespace {

/// How many times slower a kernel is taken to be if it keeps its sums in memory.
constexpr double spillPenalty = 8;

struct Option
{
    size_t index = 0; ///< among the candidates
    double cost = 0;
    std::vector<int> programs;
};

/// The options of the layers that have one problem, the cheapest first.
struct Layers
{
    std::vector<Option> options;
    int count = 0;

    const Option* best(const std::set<int>& banned) const
    {
        const auto isBanned = [&](int program) { return banned.count(program) > 0; };
        const auto found = std::find_if(options.begin(), options.end(), [&](const Option& option) {
            return std::none_of(option.programs.begin(), option.programs.end(), isBanned);
        });
        return found == options.end() ? nullptr : &*found;
    }
};

using LayersByKey = std::map<std::string, Layers>;

/// A GPU finishes a small kernel sooner than the host launches the next, so making that one faster gains little.
double costOf(const Candidate& candidate, const Target& target)
{
    constexpr double launchMicroseconds = 8;
    const double time = candidate.microseconds;
    return target.cpu ? time : std::max(time, (3 * launchMicroseconds + time) / 4);
}

LayersByKey listOptions(const std::vector<Fusion>& fusions, const CandidateTable& table, const Target& target,
                        const TuningTable& tuned, const std::set<std::string>& spilling, const ChainedFusions& chained)
{
    LayersByKey all;
    std::map<std::string, int> programIds;
    for (const Fusion& fusion : fusions)
    {
        if (chained.count(&fusion) > 0)
            continue;
        Layers& layers = all[fusion.problem];
        if (layers.count++ > 0)
            continue;
        const std::vector<Candidate>& candidates = table.at(fusion.problem);
        const auto stored = tuned.find(tuned.count(fusion.problem) > 0 ? fusion.problem : fusion.problemApart);
        for (size_t index = 0; index < candidates.size(); ++index)
        {
            const Candidate& candidate = candidates[index];
            Option option{index, candidate.microseconds > 0 ? costOf(candidate, target) : 0};
            if (!candidate.programs.empty() && spilling.count(candidate.programs[0]) > 0)
                option.cost *= spillPenalty;
            for (const std::string& name : candidate.programs)
                option.programs.push_back(programIds.emplace(name, programIds.size()).first->second);
            if (stored != tuned.end() && stored->second == candidate.name)
            {
                layers.options = {option};
                break;
            }
            if (!candidate.plain || index == 0)
                layers.options.push_back(option);
        }
        std::stable_sort(layers.options.begin(), layers.options.end(),
                         [](const Option& a, const Option& b) { return a.cost < b.cost; });
    }
    return all;
}

/// The time of the layers without the banned programs, and the programs that they then use.
double timeWithout(const LayersByKey& all, const std::set<int>& banned, std::set<int>& used)
{
    used.clear();
    double total = 0;
    for (const auto& [key, layers] : all)
    {
        const Option* option = layers.best(banned);
        if (!option)
            return INFINITY;
        total += option->cost * layers.count;
        used.insert(option->programs.begin(), option->programs.end());
    }
    return total;
}

/// Starting from each layer's best, bans one program at a time for as long as that lowers the cost.
std::set<int> programsToAvoid(const LayersByKey& all, double otherTime, int otherPrograms, const Target& target)
{
    std::set<int> banned, used, usedThen;
    const double wholeTime = otherTime + timeWithout(all, banned, used);
    const auto costNow = [&](std::set<int>& programs) {
        const double time = timeWithout(all, banned, programs);
        return time + wholeTime * priceOfPrograms(otherPrograms + static_cast<int>(programs.size()), target);
    };
    for (;;)
    {
        double lowest = costNow(used);
        // Whatever is not in use now stays out: a layer moves to a program that is there anyway.
        for (const auto& [key, layers] : all)
            for (const Option& option : layers.options)
                std::copy_if(option.programs.begin(), option.programs.end(), std::inserter(banned, banned.end()),
                             [&](int program) { return used.count(program) == 0; });
        int needless = -1;
        for (const int program : used)
        {
            banned.insert(program);
            if (const double cost = costNow(usedThen); cost < lowest)
            {
                lowest = cost;
                needless = program;
            }
            banned.erase(program);
        }
        if (needless < 0)
            return banned;
        banned.insert(needless);
    }
}

} // namespace

double priceOfPrograms(int count, const Target& target)
{
    // NVIDIA's driver is quick: the first few cost little, and twenty are too many.
    const bool quick = !target.buildsSlowly && target.architecture == &referenceArchitecture();
    return count * (quick ? 0.001 + 1.2e-6 * std::pow(count, 3) : 0.0125);
}

int fixedPrograms(const std::vector<Fusion>& fusions, const CandidateTable& candidates)
{
    std::set<size_t> kinds;
    for (const Fusion& fusion : fusions)
        if (candidates.at(fusion.problem)[0].programs.empty())
            kinds.insert(fusion.steps[0]->op.index());
    return static_cast<int>(kinds.size());
}

Chooser selectCandidates(const std::vector<Fusion>& fusions, const CandidateTable& candidates, const Target& target,
                         const TuningTable& tuned, const std::set<std::string>& spilling, ChainedFusions chained)
{
    const LayersByKey all = listOptions(fusions, candidates, target, tuned, spilling, chained);
    double chainedTime = 0;
    for (const auto& [fusion, candidate] : chained)
        chainedTime += candidate.microseconds;
    const std::set<int> banned = programsToAvoid(
        all, chainedTime, fixedPrograms(fusions, candidates) + (chained.empty() ? 0 : chainPrograms), target);
    std::map<std::string, size_t> chosen;
    for (const auto& [problem, layers] : all)
        chosen[problem] = layers.best(banned)->index;
    return [chosen, chained = std::move(chained)](const Fusion& fusion, const std::vector<Candidate>& offered) {
        const auto inChain = chained.find(&fusion);
        return inChain != chained.end() ? inChain->second : offered[chosen.at(fusion.problem)];
    };
}

} // namespace cv::oclnet::opencl
