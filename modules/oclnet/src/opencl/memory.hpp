// The device memory that plans share.
#pragma once

#include "opencl/blueprint.hpp"
#include "runtime/buffer.hpp"
#include "runtime/queue.hpp"

namespace cv::oclnet::opencl {

/// Packed weights and other constants. Each lives as long as a plan uses it. Any thread may ask.
class ConstantStore
{
public:
    struct Piece
    {
        std::shared_ptr<const runtime::Buffer> buffer;
        size_t byteOffset = 0, bytes = 0;
    };

    /// In a buffer of its own.
    Piece get(const runtime::Device& device, const Storage& constant);
    /// Those that no plan has yet share as few buffers as can hold them.
    std::vector<Piece> getTogether(const runtime::Device& device, const std::vector<const Storage*>& constants);

private:
    struct Entry
    {
        std::weak_ptr<const runtime::Buffer> buffer;
        size_t byteOffset = 0, bytes = 0;
    };

    /// Without a buffer if it is not there.
    Piece find(const std::string& key) const;
    void remember(const std::string& key, const Piece& piece);

    std::mutex mutex_;
    std::map<std::string, Entry> shared_;
    size_t nextSweep_ = 0;
};

/// The memory for intermediate tensors, which all the plans of an engine use in turn: a few buffers, each under the
/// device's limit, that only grow.
class Arena
{
public:
    /// Makes each buffer at least as large as `bytes` says.
    void reserve(const runtime::Device& device, const std::vector<size_t>& bytes);
    cl_mem buffer(size_t index) const { return buffers_[index].handle(); }
    /// Changes whenever a buffer is replaced, after which a plan must set its arguments again.
    int generation() const { return generation_; }

    /// To be called before enqueuing on the arena.
    void moveTo(cl_command_queue queue) { order_.moveTo(queue); }
    cl_command_queue profilingQueue(const runtime::Device& device);

private:
    std::vector<runtime::Buffer> buffers_;
    int generation_ = 0;
    runtime::QueueOrder order_;
    runtime::Owned<cl_command_queue> profilingQueue_;
};

} // namespace cv::oclnet::opencl
