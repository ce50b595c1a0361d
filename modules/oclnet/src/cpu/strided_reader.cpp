#include "cpu/strided_reader.hpp"

#include "cpu/simd.hpp"
#include "cpu/transpose.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

/// Each axis that is kept has two elements or more, and a tensor has fewer than 2^31.
constexpr int maxAxes = 31;

struct ReadRun
{
    template <class V>
    OCLNET_INLINE static void run(const float* source, int stride, float* destination, int count)
    {
        if (stride != 0 || count < lanes<V>)
            return copyRow<V>(source, stride, destination, count);
        const V values = broadcast<V>(*source);
        for (int i = 0; i < count; i += lanes<V>)
            store(destination + std::min(i, count - lanes<V>), values);
    }
};

void readRun(const float* source, int stride, float* destination, int count)
{
    if (count < 2 * maxLanes)
        return ReadRun::run<BaselineVector>(source, stride, destination, count);
    vectorized<ReadRun>(source, stride, destination, count);
}

} // namespace

StridedReader::StridedReader(const graph::Shape& shape, const std::vector<int>& strides)
{
    for (size_t axis = shape.size(); axis-- > 0;)
    {
        if (shape[axis] == 1)
            continue;
        if (!axes_.empty() && strides[axis] == int64_t(axes_.back().size) * axes_.back().stride)
            axes_.back().size *= shape[axis];
        else
            axes_.push_back({shape[axis], strides[axis]});
    }
    if (axes_.empty())
        axes_.push_back({1, 1});
}

const float* StridedReader::read(const float* source, Span span, float* buffer) const
{
    const Axis& inner = axes_.front();
    if (axes_.size() == 1 && inner.stride == 1)
        return source + span.first;
    size_t axis = 0;
    int64_t offset = 0;
    int indices[maxAxes];
    for (int rest = span.first; axis < axes_.size(); rest /= axes_[axis++].size)
    {
        indices[axis] = rest % axes_[axis].size;
        offset += indices[axis] * axes_[axis].stride;
    }
    if (inner.stride == 1 && span.count <= inner.size - indices[0])
        return source + offset;

    for (int done = 0; done < span.count;)
    {
        const int left = span.count - done;
        // Whole runs that start at neighbouring places are the columns of a matrix.
        const bool transposes = indices[0] == 0 && axes_.size() > 1 && axes_[1].stride == 1 && inner.stride > 1;
        const int runs = transposes && left >= inner.size ? std::min(left / inner.size, axes_[1].size - indices[1]) : 1;
        const int count = std::min(inner.size - indices[0], left);
        if (runs > 1)
        {
            transpose(source + offset, inner.stride, inner.size, runs, buffer + done, inner.size);
            indices[1] += runs - 1;
            offset += runs - 1;
        }
        else
            readRun(source + offset, inner.stride, buffer + done, count);
        done += runs * count;
        offset -= indices[0] * inner.stride;
        indices[0] = 0;
        for (axis = 1; axis < axes_.size(); ++axis)
        {
            offset += axes_[axis].stride;
            if (++indices[axis] < axes_[axis].size)
                break;
            offset -= int64_t(axes_[axis].size) * axes_[axis].stride;
            indices[axis] = 0;
        }
    }
    return buffer;
}

} // namespace cv::oclnet::cpu
