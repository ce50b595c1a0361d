#include "cpu/host.hpp"

#include "base/arithmetic.hpp"
#include "cpu/simd.hpp"

#include <atomic>
#include <opencv2/core/utility.hpp>

namespace cv::oclnet::cpu {
namespace {

std::atomic<int> laneLimit{maxLanes};

} // namespace

constexpr LaneMasks laneMasks;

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

void parallelRanges(int tasks, double taskCost, const std::function<void(int, int)>& body)
{
    constexpr double leastRangeCost = 4096;
    constexpr int rangesPerThread = 4; // so that a core that is busy with something else holds up little
    const double most = std::min(double(tasks), tasks * taskCost / leastRangeCost);
    const int threads = most < 2 ? 1 : static_cast<int>(std::min<double>(threadCount(), most));
    if (threads == 1)
        return body(0, tasks);

    const int rangesPerShare = static_cast<int>(std::min<double>(rangesPerThread, std::ceil(most / threads)));
    shareOut(threads, rangesPerShare, [&](int share, int index) {
        const Span whole = partOf(tasks, threads, share), range = partOf(whole.count, rangesPerShare, index);
        if (range.count > 0)
            body(whole.first + range.first, whole.first + range.end());
    });
}

Span partOf(int total, int parts, int index, int unit)
{
    const int64_t units = blocksOf(total, unit);
    const auto boundary = [&](int part) {
        return static_cast<int>(std::min<int64_t>(units * part / parts * unit, total));
    };
    return {boundary(index), boundary(index + 1) - boundary(index)};
}

void parallelBands(int planes, int height, int width, double valueCost, const std::function<void(Span, Span)>& body)
{
    constexpr int leastBand = 8 * cacheLineFloats; // neighbouring bands share a cache line
    const int64_t size = int64_t{height} * width;
    const int bands =
        planes > size ? 1 : static_cast<int>(std::min<int64_t>({threadCount(), height, blocksOf(size, leastBand)}));
    parallelRanges(bands * planes, valueCost * size / bands, [&](int first, int last) {
        for (int count = 0; first < last; first += count)
        {
            count = std::min(last - first, planes - first % planes);
            body({first % planes, count}, partOf(height, bands, first / planes));
        }
    });
}

void parallelElements(const graph::Shape& shape, const std::function<void(Span)>& body)
{
    // With fewer axes than a map has, the last is as a rule its pixels.
    const int size = graph::elementCount(shape, shape.size() - (shape.size() < 4 ? 1 : 2));
    const int planes = graph::elementCount(shape) / size, unit = std::min(cacheLineFloats, size),
              units = blocksOf(size, unit);
    parallelBands(planes, units, unit, 1, [&](Span some, Span band) {
        if (band.count == units)
            return body({some.first * size, some.count * size});
        const int first = band.first * unit, end = band.end() == units ? size : band.end() * unit;
        for (int plane = some.first; plane < some.end(); ++plane)
            body({plane * size + first, end - first});
    });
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
