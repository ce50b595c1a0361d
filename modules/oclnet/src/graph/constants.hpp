// The constants that lowering computes: which of them are kept for the next schedule, and how many there may be.
#pragma once

#include "graph/graph.hpp"

#include <functional>
#include <mutex>
#include <unordered_set>

namespace cv::oclnet::graph {

/// Holds the lasting constants of a graph: those that are the same for every input size. Shared by all threads.
class ConstantCache
{
public:
    explicit ConstantCache(const Graph& graph);

    bool isLasting(const Tensor& tensor) const;
    Tensor findOrMake(const std::string& key, const std::function<Tensor()>& make);

    /// How many elements one lowering may compute. It grows with the model, so a small file cannot take much memory.
    int64_t allowance() const { return allowance_; }

private:
    mutable std::mutex mutex_;
    std::unordered_set<uint64_t> lasting_;
    std::unordered_map<std::string, Tensor> derived_;
    int64_t allowance_ = int64_t{1} << 26;
};

/// How a constant is made. Two of equal recipe and sources must give equal values.
struct Derivation
{
    std::string recipe;
    std::vector<Tensor> sources;
    int64_t cost = 0; ///< in elements
    std::function<Tensor()> make;
};

/// One lowering's use of the cache and of its allowance.
class Constants
{
public:
    explicit Constants(ConstantCache& cache) : cache_(cache), left_(cache.allowance()) {}

    bool isLasting(const Tensor& tensor) const { return cache_.isLasting(tensor); }
    /// While on, recipes may hold numbers that follow from the input's size, so nothing is kept for other schedules.
    void setSizeDependent(bool on) { sizeDependent_ = on; }

    /// Fails beyond the allowance.
    Tensor derive(const Derivation& derivation);
    /// For a constant that a back end could compute instead: no tensor if it is too costly.
    Tensor tryDerive(const Derivation& derivation);
    /// Call before taking memory for a table. Fails beyond the allowance.
    void spend(int64_t elements);
    /// Whether optional work of this cost would leave enough for what has to be done.
    bool affords(int64_t elements) const { return elements <= left_ / 2; }
    /// Whether tryDerive has returned no tensor.
    bool hasDeclined() const { return declined_; }

private:
    ConstantCache& cache_;
    std::unordered_map<std::string, Tensor> paidFor_;
    int64_t left_;
    bool sizeDependent_ = false, declined_ = false;
};

} // namespace cv::oclnet::graph
