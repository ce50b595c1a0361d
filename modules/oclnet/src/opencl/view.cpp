#include "opencl/view.hpp"

#include "base/arithmetic.hpp"

namespace cv::oclnet::opencl {

std::optional<View> View::reshaped(const Shape& to) const
{
    // From the innermost axis out, each new axis is cut from a run of old axes that follow each other in memory.
    View result{storage, type, offset, to, std::vector<int>(to.size(), 0)};
    size_t old = shape.size();
    int64_t left = 1, stride = 0;
    for (size_t axis = to.size(); axis-- > 0;)
    {
        while (left % to[axis] != 0)
        {
            if (shape[--old] == 1)
                continue;
            if (left == 1)
                stride = strides[old];
            else if (strides[old] != stride * left)
                return std::nullopt;
            left *= shape[old];
        }
        result.strides[axis] = to[axis] == 1 ? 0 : static_cast<int>(stride);
        stride *= to[axis];
        left /= to[axis];
    }
    return result;
}

View View::broadcast(const Shape& to) const
{
    View result{storage, type, offset, to, strides};
    for (size_t axis = 0; axis < to.size(); ++axis)
        if (shape[axis] == 1)
            result.strides[axis] = 0;
    return result;
}

View View::sliced(int axis, int first, int count) const
{
    View result = *this;
    result.offset += first * strides[axis];
    result.shape[axis] = count;
    return result;
}

View View::transposed(const std::vector<int>& order) const
{
    View result = *this;
    for (size_t axis = 0; axis < order.size(); ++axis)
    {
        result.shape[axis] = shape[order[axis]];
        result.strides[axis] = strides[order[axis]];
    }
    return result;
}

View View::withoutRepeats() const
{
    View result = *this;
    for (size_t axis = 0; axis < shape.size(); ++axis)
        if (strides[axis] == 0)
            result.shape[axis] = 1;
    return result;
}

bool View::hasVectorsAlong(int axis) const
{
    for (int other = 0; other < static_cast<int>(shape.size()); ++other)
        if (shape[other] > 1 && (other == axis ? strides[other] != 1 : strides[other] % channelAlignment != 0))
            return false;
    return offset % channelAlignment == 0;
}

std::optional<int> View::pixelPitch() const
{
    if (shape.size() != 4 || !hasVectorsAlong(1))
        return std::nullopt;
    const View pixels{storage, type, offset, {shape[0], shape[2], shape[3]}, {strides[0], strides[2], strides[3]}};
    const auto line = pixels.reshaped({shape[0] * shape[2] * shape[3]});
    if (!line)
        return std::nullopt;
    const int pitch = line->shape[0] == 1 ? padTo(shape[1], channelAlignment) : line->strides[0];
    if (pitch < shape[1])
        return std::nullopt;
    return pitch;
}

bool View::operator==(const View& other) const
{
    return storage == other.storage && offset == other.offset && shape == other.shape &&
           broadcast(shape).strides == other.broadcast(shape).strides;
}

} // namespace cv::oclnet::opencl
