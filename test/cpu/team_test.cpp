#include "cpu/team.hpp"

#include <atomic>
#include <gtest/gtest.h>
#include <stdexcept>
#include <vector>

namespace cv::oclnet::test {
namespace {

TEST(CpuTeam, EndsEachJobBeforeTheNextBegins)
{
    constexpr int jobs = 2000, mostShares = 3, pieces = 4;
    std::vector<int> counts(mostShares * pieces), expected = counts;
    cpu::runWithTeam(jobs, [&](int job) {
        const int shares = 1 + job % mostShares;
        cpu::shareOut(shares, pieces, [&](int share, int index) { ++counts[share * pieces + index]; });
        for (int piece = 0; piece < shares * pieces; ++piece)
            ++expected[piece];
        ASSERT_EQ(counts, expected);
    });
    EXPECT_EQ(counts[0], jobs);
}

TEST(CpuTeam, LetsAPieceShareOutWorkOfItsOwn)
{
    std::atomic<int> count{0};
    cpu::runWithTeam(
        3, [&](int) { cpu::shareOut(2, 2, [&](int, int) { cpu::shareOut(2, 5, [&](int, int) { ++count; }); }); });
    EXPECT_EQ(count, 3 * 4 * 10);
}

TEST(CpuTeam, StopsAtAnExceptionOfAnyThread)
{
    for (const int failing : {0, 1})
    {
        int steps = 0;
        const auto step = [&](int) {
            ++steps;
            cpu::shareOut(2, 4, [&](int share, int) {
                if (share == failing)
                    throw std::length_error("a piece fails");
            });
        };
        EXPECT_THROW(cpu::runWithTeam(3, step), std::length_error);
        EXPECT_EQ(steps, 1);
    }
}

} // namespace
} // namespace cv::oclnet::test
