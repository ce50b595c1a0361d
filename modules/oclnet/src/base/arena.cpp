#include "base/arena.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>
#include <numeric>

namespace cv::oclnet {

std::vector<size_t> placeBlocks(const std::vector<ArenaBlock>& blocks, size_t alignment, size_t chunkBytes)
{
    // The largest go first, each into the lowest gap that it fits: small blocks fill what the large ones leave.
    std::vector<size_t> order(blocks.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return blocks[a].bytes > blocks[b].bytes; });

    std::vector<size_t> offsets(blocks.size());
    std::vector<size_t> placed; // by offset
    for (const size_t index : order)
    {
        const ArenaBlock& block = blocks[index];
        size_t offset = 0;
        for (const size_t other : placed)
        {
            if (blocks[other].lastUse < block.firstUse || blocks[other].firstUse > block.lastUse)
                continue;
            if (offset + block.bytes <= offsets[other])
                break;
            offset = std::max(offset, padTo(offsets[other] + blocks[other].bytes, alignment));
            if (chunkBytes && offset % chunkBytes + block.bytes > chunkBytes)
                offset = padTo(offset, chunkBytes);
        }
        offsets[index] = offset;
        const auto isAbove = [&](size_t at, size_t other) { return at < offsets[other]; };
        placed.insert(std::upper_bound(placed.begin(), placed.end(), offset, isAbove), index);
    }
    return offsets;
}

} // namespace cv::oclnet
