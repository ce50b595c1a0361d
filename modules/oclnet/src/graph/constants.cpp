#include "graph/constants.hpp"

#include "base/error.hpp"

#include <algorithm>

namespace cv::oclnet::graph {

namespace {

std::string keyOf(const Derivation& derivation)
{
    std::string key = derivation.recipe;
    for (const Tensor& source : derivation.sources)
        key += " #" + std::to_string(source.id()) + ":" + toString(source.shape());
    return key;
}

} // namespace

ConstantCache::ConstantCache(const Graph& graph)
{
    constexpr int64_t copiesOfEachWeight = 8;
    for (const Value& value : graph.values)
        if (value.constant && lasting_.insert(value.constant.id()).second)
            allowance_ += copiesOfEachWeight * value.constant.size();
}

bool ConstantCache::isLasting(const Tensor& tensor) const
{
    const std::lock_guard lock(mutex_);
    return lasting_.count(tensor.id()) != 0;
}

Tensor ConstantCache::findOrMake(const std::string& key, const std::function<Tensor()>& make)
{
    const std::lock_guard lock(mutex_);
    auto found = derived_.find(key);
    if (found == derived_.end())
    {
        found = derived_.emplace(key, make()).first;
        lasting_.insert(found->second.id());
    }
    return found->second;
}

Tensor Constants::derive(const Derivation& derivation)
{
    const std::string key = keyOf(derivation);
    if (const auto found = paidFor_.find(key); found != paidFor_.end())
        return found->second;

    // What the cache holds is paid for too, so that a schedule does not depend on those before it.
    spend(derivation.cost);
    const bool lasting = !sizeDependent_ && std::all_of(derivation.sources.begin(), derivation.sources.end(),
                                                        [&](const Tensor& source) { return isLasting(source); });
    Tensor result = lasting ? cache_.findOrMake(key, derivation.make) : derivation.make();
    paidFor_.emplace(key, result);
    return result;
}

Tensor Constants::tryDerive(const Derivation& derivation)
{
    if (affords(derivation.cost) || paidFor_.count(keyOf(derivation)) != 0)
        return derive(derivation);
    declined_ = true;
    return {};
}

void Constants::spend(int64_t elements)
{
    if (elements > left_)
        fail("needs a table of ", elements, " values, which takes the model over its limit of ", cache_.allowance(),
             " computed constants");
    left_ -= elements;
}

} // namespace cv::oclnet::graph
