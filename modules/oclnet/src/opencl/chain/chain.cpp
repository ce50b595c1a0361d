#include "opencl/chain/chain.hpp"

#include "base/arithmetic.hpp"
#include "opencl/chain/phases.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

static_assert(int{kernel::ADDRESS_COUNT} <= kernel::MAX_CHAIN_BUFFERS, "a chain must hold at least one layer");

template <class T>
void appendBytes(std::string& bytes, const T& value)
{
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

/// Numbers the buffers in the order in which they are met.
kernel::Address addressOf(const MemoryArgument& argument, const Blueprint& blueprint, const PlanMemory& memory,
                          std::vector<StorageId>& buffers)
{
    const StorageId id = argument.storage;
    if (id < 0)
        return {-1, 0};
    const Storage& storage = blueprint.storages[id];
    const auto sharesBuffer = [&](StorageId other) {
        return blueprint.storages[other].kind == storage.kind &&
               (storage.kind == Storage::Kind::Arena      ? memory[other].arenaIndex == memory[id].arenaIndex
                : storage.kind == Storage::Kind::Constant ? memory[other].buffer == memory[id].buffer
                                                          : other == id);
    };
    const auto index = std::find_if(buffers.begin(), buffers.end(), sharesBuffer) - buffers.begin();
    if (index == static_cast<ptrdiff_t>(buffers.size()))
        buffers.push_back(id);
    return {static_cast<int>(index),
            static_cast<unsigned>(memory[id].byteOffset + argument.offset.value_or(0) * bytesOf(argument.type))};
}

} // namespace

Chain::Chain(const Blueprint& blueprint, const PlanMemory& memory, const runtime::Device& device, size_t first,
             int groups)
    : first_(first), groups_(groups)
{
    std::string table(sizeof(kernel::ChainCounts), '\0');
    const std::string program = blueprint.launches[first].program.key();
    const size_t limit = std::min(blueprint.launches.size(), first + kernel::MAX_CHAINED_LAYERS);
    int phase = -1, phaseTicket = 0;
    for (size_t index = first; index < limit && blueprint.launches[index].program.key() == program; ++index)
    {
        const Launch& launch = blueprint.launches[index];
        const ChainedWork& work = *launch.chained;
        if (std::exchange(phase, work.phase) != work.phase)
            phaseTicket = tickets_.back();
        const int endTicket = tickets_.back() + blocksOf(work.parts, work.partsATile);

        std::string layer;
        for (const int field : {tickets_.back(), endTicket, phaseTicket, work.parts, work.partsATile, work.sliceShift})
            appendBytes(layer, field);
        std::vector<StorageId> buffers = buffers_;
        for (const Argument& argument : launch.arguments)
            if (const auto* bytes = std::get_if<std::string>(&argument))
                layer += *bytes;
            else
                appendBytes(layer, addressOf(std::get<MemoryArgument>(argument), blueprint, memory, buffers));
        CV_Assert(layer.size() == sizeof(kernel::ChainedLayer));
        if (buffers.size() > kernel::MAX_CHAIN_BUFFERS)
            break;
        table += layer;
        buffers_ = std::move(buffers);
        tickets_.push_back(endTicket);
    }
    table_ = runtime::Buffer(device, table.size(), table.data());
}

void Chain::enqueue(runtime::Kernel& kernel, const PlanMemory& memory, size_t first, size_t end, cl_command_queue queue,
                    runtime::Owned<cl_event>* event)
{
    constexpr int firstBuffer = 5;
    // After a failure it is not known whether the launch ran.
    if (std::exchange(countsUnknown_, true))
    {
        const kernel::ChainCounts zeros{};
        runtime::writeBuffer(queue, table_.handle(), 0, sizeof(zeros), &zeros);
        taken_ = done_ = 0;
    }
    kernel.set(table_.handle(), static_cast<int>(first - first_), static_cast<int>(end - first), taken_, done_);
    for (size_t index = 0; index < kernel::MAX_CHAIN_BUFFERS; ++index)
    {
        cl_mem buffer = index < buffers_.size() ? memory[buffers_[index]].buffer : nullptr;
        kernel.setArgument(firstBuffer + static_cast<int>(index), &buffer, sizeof(void*));
    }
    const int tiles = tickets_[end - first_] - tickets_[first - first_], groups = std::min(groups_, tiles);
    kernel.enqueue(queue, {{int64_t{groups} * chainItems}, {chainItems}}, event);
    taken_ += tiles + groups; // each work-group ends on a ticket too many
    done_ += tiles;
    countsUnknown_ = false;
}

} // namespace cv::oclnet::opencl
