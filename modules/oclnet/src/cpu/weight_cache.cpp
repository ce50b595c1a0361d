#include "cpu/weight_cache.hpp"

namespace cv::oclnet::cpu {

WeightCache::Packed WeightCache::get(const graph::Tensor& weights, Packing packing, int groups,
                                     const std::function<AlignedFloats()>& pack)
{
    const Key key(weights.id(), weights.shape(), packing, groups);
    std::unique_lock lock(mutex_);
    if (Packed packed = entries_[key].lock())
        return packed;

    // Packing is parallel work, and a thread that waits for it may be handed a task that comes here too.
    lock.unlock();
    Packed packed = std::make_shared<const AlignedFloats>(pack());
    lock.lock();
    if (Packed earlier = entries_[key].lock())
        return earlier;
    entries_[key] = packed;
    return packed;
}

void WeightCache::prune()
{
    const std::lock_guard lock(mutex_);
    for (auto entry = entries_.begin(); entry != entries_.end();)
        entry = entry->second.expired() ? entries_.erase(entry) : std::next(entry);
}

} // namespace cv::oclnet::cpu
