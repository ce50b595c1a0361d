#include "opencl/conv/selection.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace cv::oclnet::opencl {
namespace {

/// The share of a network's time that one more program must save.
constexpr double programPrice = 0.025;

struct Option
{
    ConvChoice choice;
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

/// Names that are equal for the choices that share a program, as far as a problem tells.
std::vector<std::string> programNames(const ConvProblem& problem, const ConvChoice& choice)
{
    const bool direct = choice.route == Route::Direct || choice.route == Route::Unfold;
    const std::string variant = text(' ', problem.half, direct && problem.pooled, problem.afterDepthwise);
    std::vector<std::string> names = {ConvChoice{Route::Direct, choice.family, choice.tile}.name() + variant};
    if (choice.family == Family::Warpgroups) // built twice
        names.push_back(names[0] + " again");
    if (choice.splits > 1)
        names.push_back("join" + variant);
    if (choice.route != Route::Direct)
        names.push_back(text("route ", static_cast<int>(choice.route)));
    return names;
}

/// A GPU finishes a small kernel sooner than the host launches the next, so making that one faster gains little.
double costOf(const ConvCandidate& candidate, const Target& target)
{
    constexpr double launchMicroseconds = 8;
    const double time = candidate.microseconds;
    return target.cpu ? time : std::max(time, (3 * launchMicroseconds + time) / 4);
}

LayersByKey listOptions(const std::vector<ConvProblem>& problems, const Target& target, const TuningTable& tuned)
{
    LayersByKey all;
    std::map<std::string, int> programIds;
    for (const ConvProblem& problem : problems)
    {
        Layers& layers = all[problem.key()];
        if (layers.count++ > 0)
            continue;
        const auto stored = tuned.find(problem.key());
        for (const ConvCandidate& candidate : convCandidates(problem, target))
        {
            Option option{candidate.choice, costOf(candidate, target)};
            for (const std::string& name : programNames(problem, candidate.choice))
                option.programs.push_back(programIds.emplace(name, programIds.size()).first->second);
            if (stored != tuned.end() && stored->second == candidate.choice.name())
            {
                layers.options = {option};
                break;
            }
            layers.options.push_back(option);
        }
    }
    return all;
}

/// The network's time without the banned programs, plus `price` for each program that it then uses.
double costWithout(const LayersByKey& all, const std::set<int>& banned, double price, std::set<int>& used)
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
    return total + price * static_cast<double>(used.size());
}

/// Starting from each layer's best, bans one program at a time for as long as that lowers the cost.
std::set<int> programsToAvoid(const LayersByKey& all)
{
    std::set<int> banned, used, usedThen;
    const double price = programPrice * costWithout(all, banned, 0, used);
    for (;;)
    {
        double lowest = costWithout(all, banned, price, used);
        // Whatever is not in use now stays out: a layer moves to a program that is there anyway.
        for (const auto& [key, layers] : all)
            for (const Option& option : layers.options)
                std::copy_if(option.programs.begin(), option.programs.end(), std::inserter(banned, banned.end()),
                             [&](int program) { return used.count(program) == 0; });
        int needless = -1;
        for (const int program : used)
        {
            banned.insert(program);
            if (const double cost = costWithout(all, banned, price, usedThen); cost < lowest)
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

std::vector<ConvChoice> selectConvs(const std::vector<ConvProblem>& problems, const Target& target,
                                    const TuningTable& tuned)
{
    const LayersByKey all = listOptions(problems, target, tuned);
    const std::set<int> banned = programsToAvoid(all);
    std::vector<ConvChoice> choices;
    choices.reserve(problems.size());
    for (const ConvProblem& problem : problems)
        choices.push_back(all.at(problem.key()).best(banned)->choice);
    return choices;
}

} // namespace cv::oclnet::opencl
