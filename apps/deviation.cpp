#include "deviation.hpp"

#include "base/arithmetic.hpp"

#include <cmath>

namespace cv::oclnet::app {
namespace {

template <class Value>
Deviation deviationOf(const Value* results, const Value* references, size_t count)
{
    Deviation found;
    for (size_t index = 0; index < count; ++index)
    {
        const double result = results[index], reference = references[index];
        const double difference = std::abs(result - reference);
        if (std::isfinite(difference))
            found.difference = std::max(found.difference, difference);
        else if (result != reference && !(std::isnan(result) && std::isnan(reference)))
            found.difference = INFINITY;
        if (std::isfinite(reference))
            found.range = std::max(found.range, std::abs(reference));
    }
    return found;
}

} // namespace

Deviation deviation(const Mat& result, const Mat& reference)
{
    constexpr size_t partSize = 1 << 16;
    std::vector<Deviation> parts(blocksOf(reference.total(), partSize));
    parallel_for_(Range(0, static_cast<int>(parts.size())), [&](const Range& range) {
        for (int part = range.start; part < range.end; ++part)
        {
            const size_t first = part * partSize, count = std::min(partSize, reference.total() - first);
            parts[part] = reference.depth() == CV_32S
                              ? deviationOf(result.ptr<int>() + first, reference.ptr<int>() + first, count)
                              : deviationOf(result.ptr<float>() + first, reference.ptr<float>() + first, count);
        }
    });
    Deviation whole;
    for (const Deviation& part : parts)
        whole = {std::max(whole.difference, part.difference), std::max(whole.range, part.range)};
    return whole;
}

} // namespace cv::oclnet::app
