#include "base/arena.hpp"
#include "support/arrays.hpp"

#include <algorithm>
#include <map>

namespace cv::oclnet::test {
namespace {

using Blocks = std::vector<ArenaBlock>;

/// A block starts at each step, and lives for up to `longestLife` more.
Blocks randomBlocks(int count, int longestLife)
{
    Random random(9);
    Blocks blocks(count);
    for (int step = 0; step < count; ++step)
        blocks[step] = {16 * static_cast<size_t>(random.between(1, 60)), step, step + random.between(0, longestLife)};
    return blocks;
}

/// Places blocks that are in the order of their first use, and checks where they lie. Returns the arena's size as a
/// multiple of the most that is alive at once.
double checkedOverhead(const Blocks& blocks, size_t chunkBytes = 0)
{
    const std::vector<size_t> offsets = placeBlocks(blocks, 16, chunkBytes);
    std::map<size_t, size_t> taken;     // start and end
    std::multimap<int, size_t> endings; // last use and start
    size_t alive = 0, mostAlive = 0, top = 0;
    for (size_t index = 0; index < blocks.size() && !testing::Test::HasFailure(); ++index)
    {
        for (; !endings.empty() && endings.begin()->first < blocks[index].firstUse; endings.erase(endings.begin()))
            alive -= taken.extract(endings.begin()->second).mapped() - endings.begin()->second;

        const size_t start = offsets[index], end = start + blocks[index].bytes;
        const auto above = taken.lower_bound(end);
        EXPECT_TRUE(above == taken.begin() || std::prev(above)->second <= start) << "block " << index << " overlaps";
        EXPECT_EQ(start % 16, 0U);
        EXPECT_TRUE(chunkBytes == 0 || start / chunkBytes == (end - 1) / chunkBytes);
        taken.emplace(start, end);
        endings.emplace(blocks[index].lastUse, start);
        alive += end - start;
        mostAlive = std::max(mostAlive, alive);
        top = std::max(top, end);
    }
    return static_cast<double>(top) / static_cast<double>(mostAlive);
}

TEST(Arena, KeepsLiveBlocksApartAndInsideTheirChunks)
{
    for (const int longestLife : {8, 3000})
    {
        Blocks blocks = randomBlocks(5000, longestLife);
        for (size_t index = 0; index < blocks.size(); ++index)
            blocks[index].bytes -= index % 16;
        checkedOverhead(blocks, 2048);
    }
}

TEST(Arena, FillsWhatLargeBlocksLeave)
{
    // In the order of time, the last would not fit where the first was.
    EXPECT_EQ(checkedOverhead({{32, 0, 1}, {16, 1, 2}, {64, 2, 3}}), 1);
}

// Comparing each block with all others would take many minutes for the following.

TEST(Arena, PacksAMillionBlocksOfAChain)
{
    Blocks chain = randomBlocks(1000000, 0);
    for (ArenaBlock& block : chain)
        ++block.lastUse;
    EXPECT_LE(checkedOverhead(chain), 1.5); // a block has two neighbours, so three places are enough
}

TEST(Arena, PacksBlocksOfWhichVeryManyAreAliveTogether)
{
    EXPECT_LT(checkedOverhead(randomBlocks(200000, 100000)), 1.1);
}

} // namespace
} // namespace cv::oclnet::test
