#pragma once

#include "cpu/host.hpp"
#include "graph/tensor.hpp"

#include <map>
#include <mutex>
#include <tuple>

namespace cv::oclnet::cpu {

/// Convolution weights in the order in which a routine reads them. They live as long as a plan uses them, and any
/// number of threads may share the cache.
class WeightCache
{
public:
    using Packed = std::shared_ptr<const AlignedFloats>;

    enum class Packing
    {
        Panels,
        ColumnPanels,
        Winograd
    };

    /// The weights as they were packed before in this way and in so many groups, or else as pack() gives them.
    Packed get(const graph::Tensor& weights, Packing packing, int groups, const std::function<AlignedFloats()>& pack);

    /// Drops the entries of weights that no plan uses any more.
    void prune();

private:
    using Key = std::tuple<uint64_t, graph::Shape, Packing, int>;

    std::mutex mutex_;
    std::map<Key, std::weak_ptr<const AlignedFloats>> entries_;
};

} // namespace cv::oclnet::cpu
