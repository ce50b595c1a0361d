#include "spy/spy.hpp"
#include "trust/workloads.hpp"

#include <malloc.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): null unless a sanitizer runs the heap
extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

namespace cv::oclnet::test {
namespace {

/// All that the process has on its heap: the library's, OpenCV's and the driver's.
int64_t heapBytes()
{
    if (__sanitizer_get_current_allocated_bytes)
        return static_cast<int64_t>(__sanitizer_get_current_allocated_bytes());
    const auto heap = mallinfo2();
    return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

/// In the long form, this is 3 bytes a frame.
constexpr int64_t heapNoise = 256 << 10;

/// Runs `step(index)` for `warmUp` steps, and expects `count` more to leave memory as it was then.
void expectFlat(int warmUp, int count, const std::function<void(int)>& step)
{
    int next = 0;
    const auto readingAfter = [&](int steps) {
        for (const int end = next + steps; next < end; ++next)
            step(next);
        ocl::finish();
        return std::pair(spy::census(), heapBytes());
    };
    auto [objectsBefore, heapBefore] = readingAfter(warmUp);
    auto [objects, heap] = readingAfter(count);
    testing::Test::RecordProperty("heapGrowth", std::to_string(heap - heapBefore));

    // A thread that has launched some thousand kernels keeps one event.
    EXPECT_LE(objects["events"], objectsBefore["events"] + 1);
    objects["events"] = objectsBefore["events"];
    EXPECT_EQ(objects, objectsBefore);
    EXPECT_LT(heap - heapBefore, heapNoise);
}

class MemoryIsFlat : public testing::TestWithParam<Workload>
{
protected:
    void SetUp() override { SKIP_WITHOUT_SPY(); }

    const Pooling pooling{false};
    const std::array<UMat, 2> frames = {onDevice(randomFrame(1)), onDevice(randomFrame(2))};
};
INSTANTIATE_TEST_SUITE_P(For, MemoryIsFlat, testing::ValuesIn(workloads()), testing::PrintToStringParamName());

TEST_P(MemoryIsFlat, OverManyFrames)
{
    const Worker worker = GetParam().start();
    UMat result;
    // The pipeline's worker makes a whole run of each call; OneRunOfAPipeline has the many frames.
    const int count = GetParam().name == "Pipeline" ? amount(100, 5000) : amount(500, 100000);
    const auto run = [&](int index) { worker(frames[index % 2], result); };
    expectFlat(100, count, run);
    EXPECT_TRUE(identical(result, expectedOf(GetParam(), valuesOf(frames[1]))));
}

TEST_P(MemoryIsFlat, OverManyChangesOfSize)
{
    const Worker worker = GetParam().start();
    const auto run = [&](Size size) {
        UMat result;
        worker(onDevice(randomFrame(1, size)), result);
    };
    // Each round has sizes that are new, and ends with the same ones, which fill the cache of plans. The first takes
    // in every kind of size, since another size may need another program, and the largest.
    const int sides = amount(8, 32), sameSizes = 32;
    const auto runRound = [&](int round) {
        for (int index = 0; index < sides * sides; ++index)
            run(Size(9 + index % sides * 2 - round, 9 + index / sides * 2 - round));
        for (int index = 0; index < sameSizes; ++index)
            run(Size(8 + index, 8));
    };
    expectFlat(1, 1, runRound);
}

TEST_P(MemoryIsFlat, OverManyWorkersMadeAndDestroyed)
{
    const auto makeAndUse = [&](int) {
        UMat result;
        GetParam().start()(frames[0], result);
    };
    expectFlat(4, amount(30, 1000), makeAndUse);
}

TEST(OneRunOfAPipeline, KeepsMemoryFlatOverManyFrames)
{
    SKIP_WITHOUT_SPY();
    const Mat frame = randomFrame(1);
    const Ptr<Net> net = smallNet();
    const int64 first = 200, last = first + amount(2000, 100000);
    std::vector<std::pair<int64_t, int64_t>> readings;
    runPipeline(
        [&](Mat& next) {
            frame.copyTo(next);
            return true;
        },
        [&](const UMat& input, UMat& result) { net->apply(input, result); },
        [&](int64 index, Mat&, Mat&) {
            if (index == first || index == last)
                readings.emplace_back(spy::census()["buffer bytes"], heapBytes());
            return index < last;
        });
    EXPECT_EQ(readings.at(1).first, readings[0].first);
    EXPECT_LT(readings[1].second - readings[0].second, heapNoise);
}

TEST(ThePipelinesThreads, AreKeptFromRunToRun)
{
    static thread_local int runsSeen = 0;
    int seenByTheWork = 0;
    const auto run = [&] {
        runPipeline([](Mat& frame) { return !(frame = Mat(1, 1, CV_8U, Scalar(0))).empty(); },
                    [&](const UMat&, UMat&) { seenByTheWork = ++runsSeen; }, [](int64, Mat&, Mat&) { return false; });
        return seenByTheWork;
    };
    int last = run();
    for (int count = 0; count < 20; ++count)
    {
        const int now = run();
        EXPECT_GT(now, std::exchange(last, now));
    }
}

TEST(ALoopThatNeverReadsItsResults, IsHeldBackBeforeItFillsTheQueue)
{
    const UMat array(1, 1, CV_8U);
    setTo(array, 0);
    const Gate gate;
    for (int count = 0; count < 5000; ++count)
        setTo(array, 0);
    EXPECT_TRUE(gate.isOpen());
}

} // namespace
} // namespace cv::oclnet::test
