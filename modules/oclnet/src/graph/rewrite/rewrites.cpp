#include "graph/rewrite/rewrites.hpp"

#include "graph/rewrite/rewriter.hpp"

namespace cv::oclnet::graph {

void rewrite(Schedule& schedule, Constants& constants)
{
    dropUnusedSteps(schedule);
    for (const auto pass : {recogniseActivations, tidy, recogniseNorms, recogniseAttention, tidy, foldIntoWeights,
                            addParallelBranches, gatherTokens, simplifyConcatenations, tidy, fuseEpilogues,
                            recogniseShuffles, mergeSiblings, tidy, keepVariancesSingle})
        pass(schedule, constants);
}

void dropUnused(Schedule& schedule)
{
    dropUnusedSteps(schedule);
    std::vector<ValueId> newIds(schedule.values.size(), noValue);
    std::vector<SizedValue> kept;
    const auto keep = [&](std::vector<ValueId>& values) {
        for (ValueId& value : values)
        {
            if (newIds[value] == noValue)
            {
                newIds[value] = static_cast<ValueId>(kept.size());
                kept.push_back(std::move(schedule.values[value]));
            }
            value = newIds[value];
        }
    };
    keep(schedule.inputs);
    for (Step& step : schedule.steps)
    {
        keep(step.inputs);
        keep(step.outputs);
    }
    keep(schedule.outputs);
    schedule.values = std::move(kept);
}

} // namespace cv::oclnet::graph
