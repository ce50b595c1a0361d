#include "base/arena.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>

namespace cv::oclnet {
namespace {

using Blocks = std::vector<ArenaBlock>;
/// Indices into Blocks.
using BlockList = std::vector<size_t>;

template <class Before>
BlockList sortedBy(const Blocks& blocks, const Before& before)
{
    BlockList order(blocks.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return before(blocks[a], blocks[b]); });
    return order;
}

BlockList byFirstUse(const Blocks& blocks)
{
    return sortedBy(blocks, [](const ArenaBlock& a, const ArenaBlock& b) { return a.firstUse < b.firstUse; });
}

/// The first offset from `offset` on at which that many bytes lie inside one chunk.
size_t insideChunk(size_t offset, size_t bytes, size_t chunkBytes)
{
    return chunkBytes && offset % chunkBytes + bytes > chunkBytes ? padTo(offset, chunkBytes) : offset;
}

/// For each block, those that are alive with it and are placed before it: the larger ones, and the earlier of equal
/// ones. None if there are so many such pairs that their number is not in proportion to that of the blocks.
std::optional<std::vector<BlockList>> findRivals(const Blocks& blocks)
{
    const size_t mostPairs = (1 << 20) + 16 * blocks.size();
    size_t pairs = 0;
    std::vector<BlockList> rivals(blocks.size());
    BlockList alive;
    for (const size_t index : byFirstUse(blocks))
    {
        const auto hasEnded = [&](size_t other) { return blocks[other].lastUse < blocks[index].firstUse; };
        alive.erase(std::remove_if(alive.begin(), alive.end(), hasEnded), alive.end());
        pairs += alive.size();
        if (pairs > mostPairs)
            return std::nullopt;
        for (const size_t other : alive)
        {
            if (std::pair(blocks[other].bytes, index) > std::pair(blocks[index].bytes, other))
                rivals[index].push_back(other);
            else
                rivals[other].push_back(index);
        }
        alive.push_back(index);
    }
    return rivals;
}

/// The largest go first, each into the lowest gap that it fits: small blocks fill what the large ones leave.
std::vector<size_t> placeBySize(const Blocks& blocks, std::vector<BlockList> rivals, size_t alignment,
                                size_t chunkBytes)
{
    std::vector<size_t> offsets(blocks.size());
    for (const size_t index :
         sortedBy(blocks, [](const ArenaBlock&a, const ArenaBlock&b) { return a.bytes > b.bytes; }))
    {
        std::sort(rivals[index].begin(), rivals[index].end(),
                  [&](size_t a, size_t b) { return offsets[a] < offsets[b]; });
        size_t& offset = offsets[index];
        for (const size_t rival : rivals[index])
        {
            if (offset + blocks[index].bytes <= offsets[rival])
                break;
            offset = std::max(offset, padTo(offsets[rival] + blocks[rival].bytes, alignment));
            offset = insideChunk(offset, blocks[index].bytes, chunkBytes);
        }
    }
    return offsets;
}

/// Hands out the smallest gap that fits, or else memory from the top. No gap reaches across chunks.
class Heap
{
public:
    explicit Heap(size_t chunkBytes) : chunkBytes_(chunkBytes) {}

    size_t take(size_t bytes)
    {
        const auto fitting = bySize_.lower_bound({bytes, 0});
        if (fitting == bySize_.end())
        {
            const size_t oldTop = top_, offset = insideChunk(top_, bytes, chunkBytes_);
            top_ = offset + bytes;
            giveBack(oldTop, offset);
            return offset;
        }
        const size_t offset = fitting->second, end = closeGap(offset);
        giveBack(offset + bytes, end);
        return offset;
    }

    void giveBack(size_t start, size_t end)
    {
        if (start == end)
            return;
        if (gaps_.count(end) && !startsChunk(end))
            end = closeGap(end);
        const auto above = gaps_.lower_bound(start);
        if (above != gaps_.begin() && std::prev(above)->second == start && !startsChunk(start))
        {
            start = std::prev(above)->first;
            closeGap(start);
        }
        if (end == top_)
        {
            top_ = start;
            return;
        }
        gaps_.emplace(start, end);
        bySize_.emplace(end - start, start);
    }

private:
    bool startsChunk(size_t offset) const { return chunkBytes_ && offset % chunkBytes_ == 0; }

    /// Returns where the gap ended.
    size_t closeGap(size_t start)
    {
        const size_t end = gaps_.extract(start).mapped();
        bySize_.erase({end - start, start});
        return end;
    }

    size_t chunkBytes_, top_ = 0;
    std::map<size_t, size_t> gaps_;              ///< start and end
    std::set<std::pair<size_t, size_t>> bySize_; ///< size and start
};

/// In the order of time, as malloc would: not as tight, but quick however many blocks are alive together.
std::vector<size_t> placeByTime(const Blocks& blocks, size_t alignment, size_t chunkBytes)
{
    const BlockList endings =
        sortedBy(blocks, [](const ArenaBlock& a, const ArenaBlock& b) { return a.lastUse < b.lastUse; });
    auto ending = endings.begin();
    std::vector<size_t> offsets(blocks.size());
    Heap heap(chunkBytes);
    for (const size_t index : byFirstUse(blocks))
    {
        for (; blocks[*ending].lastUse < blocks[index].firstUse; ++ending)
            heap.giveBack(offsets[*ending], offsets[*ending] + padTo(blocks[*ending].bytes, alignment));
        offsets[index] = heap.take(padTo(blocks[index].bytes, alignment));
    }
    return offsets;
}

} // namespace

std::vector<size_t> placeBlocks(const std::vector<ArenaBlock>& blocks, size_t alignment, size_t chunkBytes)
{
    std::optional<std::vector<BlockList>> rivals = findRivals(blocks);
    return rivals ? placeBySize(blocks, std::move(*rivals), alignment, chunkBytes)
                  : placeByTime(blocks, alignment, chunkBytes);
}

} // namespace cv::oclnet
