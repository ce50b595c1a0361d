#include "opencl/memory.hpp"

namespace cv::oclnet::opencl {

std::shared_ptr<const runtime::Buffer> ConstantStore::get(const runtime::Device& device, const Storage& constant)
{
    const auto upload = [&] {
        const Mat content = constant.content();
        return std::make_shared<const runtime::Buffer>(device, content.total() * content.elemSize(), content.data);
    };
    if (constant.key.empty())
        return upload();

    const std::lock_guard lock(mutex_);
    std::shared_ptr<const runtime::Buffer> buffer = shared_[constant.key].lock();
    if (buffer)
        return buffer;
    shared_[constant.key] = buffer = upload();

    // Constants that depend on the input's size come and go; their keys must not pile up.
    if (shared_.size() >= nextSweep_)
    {
        for (auto entry = shared_.begin(); entry != shared_.end();)
            entry = entry->second.expired() ? shared_.erase(entry) : std::next(entry);
        nextSweep_ = 2 * shared_.size();
    }
    return buffer;
}

void Arena::reserve(const runtime::Device& device, const std::vector<size_t>& bytes)
{
    buffers_.resize(std::max(buffers_.size(), bytes.size()));
    for (size_t index = 0; index < bytes.size(); ++index)
    {
        if (buffers_[index].bytes() >= bytes[index])
            continue;
        ++generation_;
        buffers_[index] = {}; // first, so that the device need not hold both
        buffers_[index] = runtime::Buffer(device, bytes[index]);
    }
}

cl_command_queue Arena::profilingQueue(const runtime::Device& device)
{
    if (!profilingQueue_)
        profilingQueue_ = runtime::makeQueue(device, CL_QUEUE_PROFILING_ENABLE);
    return profilingQueue_.get();
}

} // namespace cv::oclnet::opencl
