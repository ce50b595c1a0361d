#pragma once

#include "opencl/external_array.hpp"
#include "opencl/memory.hpp"

namespace cv::oclnet::opencl {

/// Where the storages of one plan are on the device: among the constants, in the arena, or in the caller's arrays.
class PlanMemory
{
public:
    struct Place
    {
        cl_mem buffer = nullptr;
        size_t arenaIndex = 0, byteOffset = 0;
        size_t bytes = 0;
        size_t guardBytes = 0; ///< on either side of it
    };

    /// The blueprint must outlive it.
    PlanMemory(const Blueprint& blueprint, runtime::Device& device, std::shared_ptr<Arena> arena,
               size_t maxBufferBytes);

    void uploadConstants(ConstantStore& store);
    /// Gives each intermediate tensor its place, with or without guard zones. The buffers are known after bind().
    void layOutArena(bool guarded);

    /// Before a run. Returns whether more has moved than the caller's arrays.
    bool bind(const std::vector<UMat>& inputs, const std::vector<UMat>& outputs);
    /// After its last launch.
    void written(const std::vector<UMat>& outputs);
    /// Fills the arena with NaN.
    void poison();

    const Place& operator[](StorageId storage) const { return places_[storage]; }
    Arena& arena() const { return *arena_; }
    size_t constantBytes() const;
    size_t arenaBytes() const;

private:
    const Blueprint& blueprint_;
    runtime::Device& device_;
    std::shared_ptr<Arena> arena_;
    size_t maxBufferBytes_;
    std::vector<Place> places_;
    std::set<std::shared_ptr<const runtime::Buffer>> constants_;
    std::vector<size_t> arenaBytes_;
    std::vector<ExternalArray> inputs_, outputs_;
    std::vector<UMatData*> outputMemories_; ///< kept so that a run allocates nothing
    int boundGeneration_ = -1;
};

} // namespace cv::oclnet::opencl
