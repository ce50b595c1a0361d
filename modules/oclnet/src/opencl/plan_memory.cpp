#include "opencl/plan_memory.hpp"

#include "base/arena.hpp"
#include "base/error.hpp"
#include "opencl/poison.hpp"
#include "opencl/target.hpp"

#include <algorithm>
#include <numeric>

namespace cv::oclnet::opencl {
namespace {

constexpr size_t guardZoneBytes = 16 * arenaAlignment;

} // namespace

PlanMemory::PlanMemory(const Blueprint& blueprint, runtime::Device& device, std::shared_ptr<Arena> arena,
                       size_t maxBufferBytes)
    : blueprint_(blueprint), device_(device), arena_(std::move(arena)), maxBufferBytes_(maxBufferBytes),
      places_(blueprint.storages.size()), inputs_(blueprint.inputs.size()), outputs_(blueprint.outputs.size())
{
}

void PlanMemory::uploadConstants(ConstantStore& store)
{
    const auto keep = [&](StorageId id, const ConstantStore::Piece& piece) {
        places_[id] = {piece.buffer->handle(), 0, piece.byteOffset, piece.bytes};
        constants_.insert(piece.buffer);
    };
    const auto isNew = [&](StorageId id) {
        return blueprint_.storages[id].kind == Storage::Kind::Constant && !places_[id].buffer;
    };
    for (const Launch& launch : blueprint_.launches)
        for (const StorageId id : storagesOf(launch))
            if (!launch.chained && isNew(id))
                keep(id, withPlace(text("layer \"", launch.profile.layer, '"'),
                                   [&] { return store.get(device_, blueprint_.storages[id]); }));

    // A chain takes few buffers, so the rest lie together.
    std::vector<StorageId> ids;
    std::vector<const Storage*> rest;
    for (StorageId id = 0; id < static_cast<StorageId>(places_.size()); ++id)
        if (isNew(id) && blueprint_.storages[id].firstUse >= 0)
            rest.push_back(&blueprint_.storages[ids.emplace_back(id)]);
    const std::vector<ConstantStore::Piece> pieces = store.getTogether(device_, rest);
    for (size_t index = 0; index < ids.size(); ++index)
        keep(ids[index], pieces[index]);
}

void PlanMemory::layOutArena(bool guarded)
{
    std::vector<ArenaBlock> blocks;
    std::vector<Place*> owners;
    for (size_t id = 0; id < places_.size(); ++id)
    {
        const Storage& storage = blueprint_.storages[id];
        if (storage.kind == Storage::Kind::Arena && storage.firstUse >= 0)
        {
            Place& place = places_[id];
            place.bytes = storage.bytes;
            place.guardBytes = guarded && storage.bytes + 2 * guardZoneBytes <= maxBufferBytes_ ? guardZoneBytes : 0;
            blocks.push_back({storage.bytes + 2 * place.guardBytes, storage.firstUse, storage.lastUse});
            owners.push_back(&place);
        }
    }
    const std::vector<size_t> offsets = placeBlocks(blocks, arenaAlignment, maxBufferBytes_);
    arenaBytes_.clear();
    for (size_t block = 0; block < blocks.size(); ++block)
    {
        Place& place = *owners[block];
        const size_t start = offsets[block] % maxBufferBytes_;
        place.arenaIndex = offsets[block] / maxBufferBytes_;
        place.byteOffset = start + place.guardBytes;
        arenaBytes_.resize(std::max(arenaBytes_.size(), place.arenaIndex + 1));
        arenaBytes_[place.arenaIndex] = std::max(arenaBytes_[place.arenaIndex], start + blocks[block].bytes);
    }
    boundGeneration_ = -1;
}

bool PlanMemory::bind(const std::vector<UMat>& inputs, const std::vector<UMat>& outputs)
{
    // An array that shares memory with an output is staged, since launches write outputs before all inputs are read.
    outputMemories_.resize(outputs.size());
    std::transform(outputs.begin(), outputs.end(), outputMemories_.begin(), [](const UMat& array) { return array.u; });
    std::sort(outputMemories_.begin(), outputMemories_.end(), std::less<>());
    const auto sharers = [&](const UMat& array) {
        const auto [first, end] =
            std::equal_range(outputMemories_.begin(), outputMemories_.end(), array.u, std::less<>());
        return end - first;
    };
    for (size_t i = 0; i < inputs.size(); ++i)
        places_[blueprint_.inputs[i].storage].buffer = inputs_[i].read(device_, inputs[i], sharers(inputs[i]) > 0);
    for (size_t i = 0; i < outputs.size(); ++i)
        places_[blueprint_.outputs[i].storage].buffer = outputs_[i].write(device_, outputs[i], sharers(outputs[i]) > 1);

    arena_->reserve(device_, arenaBytes_);
    if (boundGeneration_ == arena_->generation())
        return false;
    for (size_t id = 0; id < places_.size(); ++id)
        if (blueprint_.storages[id].kind == Storage::Kind::Arena && blueprint_.storages[id].firstUse >= 0)
            places_[id].buffer = arena_->buffer(places_[id].arenaIndex);
    boundGeneration_ = arena_->generation();
    return true;
}

void PlanMemory::written(const std::vector<UMat>& outputs)
{
    for (size_t i = 0; i < outputs.size(); ++i)
        outputs_[i].written(device_, outputs[i]);
}

void PlanMemory::poison()
{
    arena_->moveTo(device_.queue());
    arena_->reserve(device_, arenaBytes_);
    for (size_t index = 0; index < arenaBytes_.size(); ++index)
        fillWithPoison(device_.queue(), arena_->buffer(index), 0, arenaBytes_[index]);
}

size_t PlanMemory::constantBytes() const
{
    return std::accumulate(constants_.begin(), constants_.end(), size_t{0},
                           [](size_t sum, const auto& buffer) { return sum + buffer->bytes(); });
}

size_t PlanMemory::arenaBytes() const
{
    return std::accumulate(arenaBytes_.begin(), arenaBytes_.end(), size_t{0});
}

} // namespace cv::oclnet::opencl
