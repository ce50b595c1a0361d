#pragma once

#include "opencl/plan_memory.hpp"

namespace cv::oclnet::opencl {

/// Neighbouring launches of a plan that run as one, with their arguments in a table on the device.
class Chain
{
public:
    /// Takes as many launches from `first` on as it can. The arena must be laid out.
    Chain(const Blueprint& blueprint, const PlanMemory& memory, const runtime::Device& device, size_t first,
          int groups);

    size_t end() const { return first_ + tickets_.size() - 1; }

    /// Runs the plan's launches from `first` up to `end`, which may be any part of the chain.
    void enqueue(runtime::Kernel& kernel, const PlanMemory& memory, size_t first, size_t end, cl_command_queue queue,
                 runtime::Owned<cl_event>* event);

private:
    size_t first_;
    int groups_;
    std::vector<int> tickets_ = {0}; ///< the first of each layer, and the end of the last
    std::vector<StorageId> buffers_; ///< a storage in each
    runtime::Buffer table_;          ///< the counts, and the layers
    uint32_t taken_ = 0, done_ = 0;  ///< the counts once all that is enqueued has run
    bool countsUnknown_ = false;
};

} // namespace cv::oclnet::opencl
