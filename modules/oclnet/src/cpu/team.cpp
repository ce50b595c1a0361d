#include "cpu/team.hpp"

#include "cpu/host.hpp"
#include "cpu/simd.hpp"

#include <atomic>
#include <chrono>
#include <opencv2/core/utility.hpp>
#include <thread>
#include <utility>

namespace cv::oclnet::cpu {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

/// Processors fetch cache lines in pairs.
constexpr size_t apart = 2 * cacheLineBytes;

/// The longer it takes, the more of the core is left to other threads.
template <class Condition>
void waitUntil(const Condition& holds)
{
    constexpr microseconds spinning(20), yielding(2000), nap(100);
    constexpr int triesAClockReading = 16;
    for (const Clock::time_point start = Clock::now();;)
    {
        for (int tries = 0; tries < triesAClockReading; ++tries)
        {
            if (holds())
                return;
#if OCLNET_HAS_AVX
            _mm_pause(); // for the other thread of the core
#endif
        }
        const Clock::duration waited = Clock::now() - start;
        if (waited > yielding)
            std::this_thread::sleep_for(nap);
        else if (waited > spinning)
            std::this_thread::yield();
    }
}

/// The leader never waits for a helper that has not joined a job, so a job ends even if none of them runs.
class Team
{
public:
    explicit Team(int size) : size_(size), shares_(size) {}

    /// Calls lead() on the first thread to arrive, and makes the others help until that returns.
    void form(const std::function<void()>& lead)
    {
        const auto arrive = [&](const Range&) {
            if (const int member = members_++; member > 0)
                return help(member);
            Team* const outer = std::exchange(led, this);
            try
            {
                lead();
            }
            catch (...)
            {
                fail();
            }
            led = outer;
            notice_ = dismissed;
        };
        parallel_for_(Range(0, size_), arrive);
        if (error_)
            std::rethrow_exception(error_);
    }

    int size() const { return size_; }

    /// OpenCV lends its threads to one caller at a time, so another team may get those that this one lacks.
    bool isWorthKeeping() const { return members_ == size_ || Clock::now() - formed_ < microseconds(1000); }

    void run(int shares, int pieces, const std::function<void(int, int)>& piece)
    {
        for (int share = 0; share < shares; ++share)
            shares_[share].taken.store(0, std::memory_order_relaxed);
        job_ = {shares, pieces, &piece};
        isOpen_ = true;
        notice_ = ++jobs_ * (size_ + 1) + shares;
        led = nullptr; // a piece may share out work of its own
        work(0);
        led = this;
        isOpen_ = false;
        waitUntil([&] { return working_ == 0; });
        if (hasFailed_)
            std::rethrow_exception(error_);
    }

    /// The team that the calling thread leads, if any.
    static inline thread_local Team* led = nullptr;

private:
    static constexpr int64_t dismissed = -1;

    void help(int member)
    {
        for (int64_t seen = 0;;)
        {
            waitUntil([&] { return notice_ != seen; });
            seen = notice_;
            if (seen == dismissed)
                return;
            if (member >= seen % (size_ + 1))
                continue;
            ++working_;
            if (isOpen_)
                work(member);
            --working_;
        }
    }

    void work(int member)
    {
        try
        {
            for (int i = 0; i < job_.shares; ++i)
            {
                const int share = (member + i) % job_.shares;
                std::atomic<int>& taken = shares_[share].taken;
                for (int index = 0; taken < job_.pieces && (index = taken++) < job_.pieces;)
                    (*job_.piece)(share, index);
            }
        }
        catch (...)
        {
            fail();
        }
    }

    /// Keeps the first exception.
    void fail()
    {
        if (!hasFailed_.exchange(true))
            error_ = std::current_exception();
    }

    struct alignas(apart) Share
    {
        std::atomic<int> taken{0}; ///< pieces
    };

    struct Job
    {
        int shares, pieces;
        const std::function<void(int, int)>* piece;
    };

    const int size_;
    const Clock::time_point formed_ = Clock::now();
    std::vector<Share> shares_;
    std::atomic<int> members_{0};
    std::atomic<bool> hasFailed_{false};
    std::exception_ptr error_;

    /// The number of the latest job and of its shares, so that a helper without a share need not look further.
    alignas(apart) std::atomic<int64_t> notice_{0};
    int64_t jobs_ = 0;
    Job job_{}; ///< changes only while it is not open and no helper is working
    std::atomic<bool> isOpen_{false};
    alignas(apart) std::atomic<int> working_{0}; ///< helpers
};

} // namespace

int threadCount()
{
    return Team::led ? Team::led->size() : std::max(getNumThreads(), 1);
}

void runWithTeam(int steps, const std::function<void(int)>& step)
{
    for (int next = 0; next < steps;)
    {
        Team team(threadCount());
        team.form([&] {
            do
                step(next++);
            while (next < steps && team.isWorthKeeping());
        });
    }
}

void shareOut(int shares, int pieces, const std::function<void(int, int)>& piece)
{
    if (Team::led && shares <= Team::led->size())
        return Team::led->run(shares, pieces, piece);
    Team team(shares);
    team.form([&] { team.run(shares, pieces, piece); });
}

} // namespace cv::oclnet::cpu
