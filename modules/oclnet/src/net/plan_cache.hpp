#pragma once

#include "net/call.hpp"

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
        std::vector<Layout> outputs, states;
        std::unique_ptr<Plan> plan;
    };

    /// The plan for a call; `compile` makes one from a schedule if there is none.
    template <class Compile>
    const Entry& get(const Call& call, const graph::Lowering& lowering, const Compile& compile)
    {
        const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
            return lowering.areAlike(entry.request, call.request);
        });
        if (found != entries_.end())
        {
            entries_.splice(entries_.begin(), entries_, found);
            return entries_.front();
        }

        const graph::Schedule schedule = lowering.lower(call.request);
        Entry entry{call.request, {}, {}, compile(schedule)};
        for (const graph::ValueId output : schedule.outputs)
        {
            const bool isState = entry.outputs.size() + call.request.stateOutputs == schedule.outputs.size();
            (isState ? entry.states : entry.outputs).emplace_back(schedule.shape(output), schedule.values[output].type);
        }
        entries_.push_front(std::move(entry));
        if (entries_.size() > capacity)
            entries_.pop_back();
        return entries_.front();
    }

    void clear() { entries_.clear(); }

private:
    std::list<Entry> entries_; ///< the latest first
};

} // namespace cv::oclnet::net
