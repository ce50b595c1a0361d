#pragma once

#include "graph/stacking.hpp"
#include "net/call.hpp"
#include "net/delivery.hpp"

#include <algorithm>
#include <list>

namespace cv::oclnet::net {

/// The plans that were used last, by what they were lowered for.
template <class Plan>
class PlanCache
{
public:
    static constexpr size_t capacity = 32; ///< room for a face detector's image pyramid

    struct Entry
    {
        graph::LoweringRequest request;
        int stack = 1;
        Delivery delivery;
        std::unique_ptr<Plan> plan;
    };

    /// The plan for a call; `compile` makes one from a schedule if there is none.
    template <class Compile>
    const Entry& get(const Call& call, const graph::Lowering& lowering, const Compile& compile)
    {
        const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
            return entry.stack == call.stack && lowering.areAlike(entry.request, call.request);
        });
        if (found != entries_.end())
        {
            entries_.splice(entries_.begin(), entries_, found);
            return entries_.front();
        }

        graph::LoweredNet lowered = lowering.lowerNet(call.request);
        if (call.stack > 1)
            lowered = stacked(lowered, call.request.frameInput.value_or(0), call.stack);
        entries_.push_front(
            {call.request, call.stack, {lowered, call.request.stateOutputs}, compile(lowered.schedule)});
        if (entries_.size() > capacity)
            entries_.pop_back();
        return entries_.front();
    }

    void clear() { entries_.clear(); }

private:
    std::list<Entry> entries_; ///< the latest first
};

} // namespace cv::oclnet::net
