#include "cpu/host.hpp"

#include "base/arithmetic.hpp"
#include "cpu/simd.hpp"

#include <atomic>
#include <opencv2/core/utility.hpp>

namespace cv::oclnet::cpu {
namespace {

std::atomic<int> laneLimit{maxLanes};

} // namespace

int widestLanes()
{
    // Neither is there after cv::setUseOptimized(false).
    const int widest = checkHardwareSupport(CV_CPU_AVX512_SKX)                                  ? 16
                       : checkHardwareSupport(CV_CPU_AVX2) && checkHardwareSupport(CV_CPU_FMA3) ? 8
                                                                                                : lanes<BaselineVector>;
    return std::min(widest, laneLimit.load(std::memory_order_relaxed));
}

void limitLanes(int most)
{
    laneLimit = most;
}

float* AlignedFloats::reserve(size_t count)
{
    if (count > capacity_)
    {
        floats_.reset();
        capacity_ = 0;
        floats_.reset(static_cast<float*>(fastMalloc(count * sizeof(float))));
        capacity_ = count;
    }
    return data();
}

void AlignedFloats::Free::operator()(float* floats) const
{
    fastFree(floats);
}

float* threadScratch(size_t count)
{
    thread_local AlignedFloats scratch;
    return scratch.reserve(count);
}

int threadCount()
{
    return std::max(getNumThreads(), 1);
}

void parallelRanges(int tasks, double taskCost, const std::function<void(int, int)>& body)
{
    constexpr double leastRangeCost = 8192;
    constexpr int rangesPerThread = 4; // so that a core that is busy with something else holds up little
    const double ranges =
        std::min({double(tasks), tasks * taskCost / leastRangeCost, 1. * rangesPerThread * threadCount()});
    if (ranges < 2)
        return body(0, tasks);
    const auto onRange = [&](const Range& range) { body(range.start, range.end); };
    parallel_for_(Range(0, tasks), onRange, ranges);
}

Span partOf(int total, int parts, int index, int unit)
{
    const int64_t units = blocksOf(total, unit);
    const auto boundary = [&](int part) {
        return static_cast<int>(std::min<int64_t>(units * part / parts * unit, total));
    };
    return {boundary(index), boundary(index + 1) - boundary(index)};
}

void parallelChunks(int rows, int length, int chunk, double valueCost, const std::function<void(int, Span)>& body)
{
    const int chunks = blocksOf(length, chunk);
    parallelTasks(rows * chunks, valueCost * std::min(length, chunk), [&](int task) {
        const int first = task % chunks * chunk;
        body(task / chunks, {first, std::min(chunk, length - first)});
    });
}

} // namespace cv::oclnet::cpu
