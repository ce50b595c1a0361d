#include "graph/tensor.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

namespace cv::oclnet::graph {

int elementCount(const Shape& shape, size_t first, size_t last)
{
    // Sizes of 0 are left out of the limit, so that every part of a shape that passes passes too.
    int64_t count = 1;
    bool empty = false;
    for (size_t axis = first; axis < std::min(last, shape.size()); ++axis)
    {
        if (shape[axis] < 0)
            fail("the shape ", toString(shape), " has a negative size");
        empty = empty || shape[axis] == 0;
        count *= std::max(shape[axis], 1);
        if (count > maxElements)
            fail("a tensor of ", toString(shape), " is over the limit of ", maxElements, " elements");
    }
    return empty ? 0 : static_cast<int>(count);
}

std::vector<int> denseStrides(const Shape& shape)
{
    std::vector<int> strides(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis)
        strides[axis] = elementCount(shape, axis + 1);
    return strides;
}

std::vector<int> inverseOrder(const std::vector<int>& order)
{
    std::vector<int> inverse(order.size());
    for (size_t axis = 0; axis < order.size(); ++axis)
        inverse[order[axis]] = static_cast<int>(axis);
    return inverse;
}

std::string toString(const Shape& shape)
{
    std::string result;
    for (const int size : shape)
        result += (result.empty() ? "" : "x") + (size < 0 ? "?" : std::to_string(size));
    return shape.empty() ? "scalar" : result;
}

struct Tensor::Storage
{
    DataType type;
    std::vector<float> floats;
    std::vector<int64_t> ints;
    uint64_t id = 0;
};

Tensor::Tensor(Shape shape, Storage storage) : shape_(std::move(shape))
{
    static std::atomic<uint64_t> lastId{0};
    const size_t count = storage.floats.size() + storage.ints.size();
    if (count != static_cast<size_t>(size()))
        fail("a tensor of ", toString(shape_), " needs ", size(), " values, not ", count);
    storage.id = ++lastId;
    storage_ = std::make_shared<const Storage>(std::move(storage));
}

Tensor Tensor::ofFloats(Shape shape, std::vector<float> values)
{
    return {std::move(shape), Storage{DataType::Float, std::move(values), {}}};
}

Tensor Tensor::ofInts(Shape shape, std::vector<int64_t> values)
{
    return {std::move(shape), Storage{DataType::Int, {}, std::move(values)}};
}

Tensor Tensor::ofInts(std::vector<int64_t> values)
{
    const int count = static_cast<int>(values.size());
    return ofInts({count}, std::move(values));
}

DataType Tensor::type() const
{
    return storage_ ? storage_->type : DataType::Float;
}

const std::vector<float>& Tensor::floats() const
{
    if (!storage_ || type() != DataType::Float)
        fail("expected a constant tensor of floats");
    return storage_->floats;
}

const std::vector<int64_t>& Tensor::ints() const
{
    if (type() != DataType::Int)
        fail("expected a constant tensor of integers");
    return storage_->ints;
}

Tensor Tensor::reshaped(Shape shape) const
{
    if (elementCount(shape) != size())
        fail("cannot reshape ", toString(shape_), " to ", toString(shape));
    Tensor result = *this;
    result.shape_ = std::move(shape);
    return result;
}

Tensor Tensor::converted(DataType type) const
{
    if (type == this->type())
        return *this;
    if (type == DataType::Float)
        return ofFloats(shape_, std::vector<float>(ints().begin(), ints().end()));
    std::vector<int64_t> values(floats().size());
    std::transform(floats().begin(), floats().end(), values.begin(), [](float value) {
        constexpr float largest = 9e18f; // just inside int64_t
        return std::isnan(value) ? 0 : static_cast<int64_t>(std::clamp(value, -largest, largest));
    });
    return ofInts(shape_, std::move(values));
}

uint64_t Tensor::id() const
{
    return storage_ ? storage_->id : 0;
}

} // namespace cv::oclnet::graph
