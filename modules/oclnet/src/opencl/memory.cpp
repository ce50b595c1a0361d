#include "opencl/memory.hpp"

#include "base/arithmetic.hpp"
#include "opencl/target.hpp"

namespace cv::oclnet::opencl {

ConstantStore::Piece ConstantStore::find(const std::string& key) const
{
    const auto found = shared_.find(key);
    return found == shared_.end() ? Piece()
                                  : Piece{found->second.buffer.lock(), found->second.byteOffset, found->second.bytes};
}

void ConstantStore::remember(const std::string& key, const Piece& piece)
{
    if (key.empty())
        return;
    shared_[key] = {piece.buffer, piece.byteOffset, piece.bytes};
    // Constants that depend on the input's size come and go; their keys must not pile up.
    if (shared_.size() >= nextSweep_)
    {
        for (auto entry = shared_.begin(); entry != shared_.end();)
            entry = entry->second.buffer.expired() ? shared_.erase(entry) : std::next(entry);
        nextSweep_ = 2 * shared_.size();
    }
}

ConstantStore::Piece ConstantStore::get(const runtime::Device& device, const Storage& constant)
{
    const std::lock_guard lock(mutex_);
    Piece piece = find(constant.key);
    if (piece.buffer)
        return piece;
    const Mat content = constant.content();
    const size_t bytes = content.total() * content.elemSize();
    piece = {std::make_shared<const runtime::Buffer>(device, bytes, content.data), 0, bytes};
    remember(constant.key, piece);
    return piece;
}

std::vector<ConstantStore::Piece> ConstantStore::getTogether(const runtime::Device& device,
                                                             const std::vector<const Storage*>& constants)
{
    const size_t mostBytes = std::min<uint64_t>(device.facts().maxBufferBytes, 256 << 20);
    const auto keyOf = [&](size_t index) {
        return constants[index]->key.empty() ? "" : constants[index]->key + " among others";
    };
    const std::lock_guard lock(mutex_);
    std::vector<Piece> pieces(constants.size());
    std::vector<uchar> contents;
    std::vector<size_t> waiting;
    std::map<std::string, size_t> firstWithKey;
    const auto upload = [&] {
        const auto buffer = std::make_shared<const runtime::Buffer>(device, contents.size(), contents.data());
        for (const size_t index : std::exchange(waiting, {}))
        {
            pieces[index].buffer = buffer;
            remember(keyOf(index), pieces[index]);
        }
        contents.clear();
    };
    for (size_t index = 0; index < constants.size(); ++index)
    {
        const std::string key = keyOf(index);
        if (pieces[index] = find(key); pieces[index].buffer)
            continue;
        if (const size_t twin = key.empty() ? index : firstWithKey.emplace(key, index).first->second; twin != index)
            pieces[index] = pieces[twin];
        else
        {
            const Mat content = constants[index]->content();
            const size_t bytes = content.total() * content.elemSize();
            if (!waiting.empty() && contents.size() + bytes > mostBytes)
                upload();
            pieces[index] = {nullptr, contents.size(), bytes};
            contents.insert(contents.end(), content.data, content.data + bytes);
            contents.resize(padTo(contents.size(), arenaAlignment));
        }
        waiting.push_back(index);
    }
    if (!waiting.empty())
        upload();
    return pieces;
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
