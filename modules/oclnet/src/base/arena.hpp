#pragma once

#include <cstddef>
#include <vector>

namespace cv::oclnet {

/// Memory that is needed from one step to another, both included.
struct ArenaBlock
{
    size_t bytes = 0;
    int firstUse = 0, lastUse = 0;
};

/// An offset for each block, a multiple of `alignment`, so that blocks that are alive together do not overlap.
/// With `chunkBytes`, a multiple of `alignment` that no block may exceed, none reaches across a multiple of it.
/// The time is that of sorting the blocks, however many are alive together.
std::vector<size_t> placeBlocks(const std::vector<ArenaBlock>& blocks, size_t alignment, size_t chunkBytes = 0);

} // namespace cv::oclnet
