// What the routines use of the host: its cores and its memory.
#pragma once

#include "cpu/team.hpp"
#include "graph/tensor.hpp"

#include <cstddef>
#include <functional>
#include <memory>

namespace cv::oclnet::cpu {

/// Floats that start on a cache line.
class AlignedFloats
{
public:
    /// Makes room for `count` floats. If it has to grow, what it held is lost.
    float* reserve(size_t count);
    float* data() const { return floats_.get(); }

private:
    struct Free
    {
        void operator()(float* floats) const;
    };
    std::unique_ptr<float, Free> floats_;
    size_t capacity_ = 0;
};

constexpr size_t cacheLineBytes = 64;
constexpr int cacheLineFloats = cacheLineBytes / sizeof(float);

/// Working memory of the calling thread, which its next call takes back. For use inside a parallel body.
float* threadScratch(size_t count);

/// Calls body(first, last) on ranges that cover [0, tasks), side by side if the work is worth waking threads for.
/// `taskCost` is roughly the number of values that a task touches.
///
/// A thread starts on the same part of the tasks in each call, and then helps the others. So if two steps number their
/// tasks in the same order, a thread finds what it reads in its own cache.
void parallelRanges(int tasks, double taskCost, const std::function<void(int, int)>& body);

/// As parallelRanges(), with a call of body(task) for each.
template <class Body>
void parallelTasks(int tasks, double taskCost, const Body& body)
{
    parallelRanges(tasks, taskCost, [&](int first, int last) {
        for (int task = first; task < last; ++task)
            body(task);
    });
}

/// The positions [first, first + count).
struct Span
{
    int first = 0, count = 0;

    int end() const { return first + count; }
};

/// Part `index` of [0, total) cut into `parts` nearly equal ones, at multiples of `unit`.
Span partOf(int total, int parts, int index, int unit = 1);

/// Calls body(planes, rows) on pieces that cover a map, side by side. The threads divide it as they do the result of a
/// convolution: by rows, or by planes if those are many and small.
void parallelBands(int planes, int height, int width, double valueCost, const std::function<void(Span, Span)>& body);

/// Calls body(span) on runs of elements that cover a tensor, divided as parallelBands() divides a map.
void parallelElements(const graph::Shape& shape, const std::function<void(Span)>& body);

/// Calls body(row, span) on pieces of at most `chunk` values that cover `rows` rows of `length`, side by side.
void parallelChunks(int rows, int length, int chunk, double valueCost, const std::function<void(int, Span)>& body);

} // namespace cv::oclnet::cpu
