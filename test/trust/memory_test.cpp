#include "runtime/buffer.hpp"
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

/// What stays on the heap of a thread that has run `body` and ended.
int64_t bytesKeptOfAThread(const std::function<void()>& body)
{
    constexpr int threads = 100;
    const auto runOne = [&] { std::async(std::launch::async, body).get(); };
    runOne();
    const int64_t before = heapBytes();
    for (int count = 0; count < threads; ++count)
        runOne();
    return std::max<int64_t>(heapBytes() - before, 0) / threads;
}

/// OpenCV's tracing keeps a record of each thread that has run a parallel loop.
int64_t bytesKeptOfALoop()
{
    return bytesKeptOfAThread([] { parallel_for_({0, 2}, [](const Range&) {}); });
}

/// Intel's CPU runtime keeps a kernel for each thread that has copied a buffer, as three of a pipeline's do.
int64_t bytesKeptOfACall(const Workload& workload)
{
    if (workload.name != "Pipeline")
        return 0;
    const std::vector<uchar> bytes(4096);
    const auto device = runtime::Device::current();
    const runtime::Buffer buffer(*device, bytes.size());
    cl_command_queue queue = device->queue();
    return 3 * bytesKeptOfAThread([&] {
               clEnqueueWriteBuffer(queue, buffer.handle(), CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr,
                                    nullptr);
           });
}

/// In the long form, this is 3 bytes a frame.
constexpr int64_t heapNoise = 256 << 10;

/// Runs `step(index)` for `warmUp` steps, and expects `count` more to leave memory as it was then, but for
/// `keptByOthers` bytes a step, which OpenCV and the driver keep without oclnet too.
void expectFlat(int warmUp, int count, const std::function<void(int)>& step, int64_t keptByOthers = 0)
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
    EXPECT_LT(heap - heapBefore - count * keptByOthers, heapNoise);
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
    expectFlat(100, count, run, bytesKeptOfACall(GetParam()));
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
    expectFlat(1, 1, runRound, (sides * sides + sameSizes) * bytesKeptOfACall(GetParam()));
}

TEST_P(MemoryIsFlat, OverManyWorkersMadeAndDestroyed)
{
    const auto makeAndUse = [&](int) {
        UMat result;
        GetParam().start()(frames[0], result);
    };
    // In a pipeline, a new net packs its weights on a new thread.
    const int64_t keptOfPacking = GetParam().name == "Pipeline" ? bytesKeptOfALoop() : 0;
    expectFlat(4, amount(30, 1000), makeAndUse, keptOfPacking + bytesKeptOfACall(GetParam()));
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
