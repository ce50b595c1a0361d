#include "support/arrays.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::test {
namespace {

using graph::Shape;
using graph::Tensor;

template <class T, class Make>
std::vector<T> generated(const Shape& shape, const Make& make)
{
    std::vector<T> values(graph::elementCount(shape));
    std::generate(values.begin(), values.end(), make);
    return values;
}

bool isClose(double actual, double expected, const Bound& bound)
{
    if (!std::isfinite(expected))
        return std::isnan(expected) ? std::isnan(actual) : actual == expected;
    return std::abs(actual - expected) <= bound.tolerance * (std::abs(expected) + bound.scale);
}

std::string positionOf(size_t element, const Shape& shape)
{
    std::string position;
    for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis])
        position.insert(0, (axis > 0 ? ", " : "") + std::to_string(element % shape[axis]));
    return "(" + position + ")";
}

} // namespace

uint64_t Random::next()
{
    // SplitMix64, whose streams are unrelated even for neighbouring seeds.
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

int Random::between(int low, int high)
{
    return low + static_cast<int>(next() % static_cast<uint64_t>(high - low + 1));
}

float Random::uniform(float low, float high)
{
    return low + (high - low) * (static_cast<float>(next() >> 40) / (1 << 24));
}

Tensor Random::floats(const Shape& shape, float low, float high)
{
    return Tensor::ofFloats(shape, generated<float>(shape, [&] { return uniform(low, high); }));
}

Tensor Random::quarters(const Shape& shape, int limit)
{
    return Tensor::ofFloats(shape, generated<float>(shape, [&] { return between(-4 * limit, 4 * limit) / 4.f; }));
}

Tensor Random::ints(const Shape& shape, int low, int high)
{
    return Tensor::ofInts(shape, generated<int64_t>(shape, [&] { return between(low, high); }));
}

Tensor Random::weights(const Shape& shape)
{
    const float limit = std::sqrt(3.f / graph::elementCount(shape, 1));
    return floats(shape, -limit, limit);
}

Tensor Random::sprinkled(const Tensor& tensor, const std::vector<float>& values)
{
    std::vector<float> elements = tensor.floats();
    for (const float value : values)
        elements[between(0, tensor.size() - 1)] = value;
    return Tensor::ofFloats(tensor.shape(), elements);
}

void forEachIndex(const Shape& shape, const std::function<void(const Index&)>& visit)
{
    Index index(shape.size());
    for (int left = graph::elementCount(shape); left > 0; --left)
    {
        visit(index);
        for (size_t axis = shape.size(); axis-- > 0 && ++index[axis] == shape[axis];)
            index[axis] = 0;
    }
}

Array::Array(const Tensor& tensor) : shape(tensor.shape())
{
    if (tensor.type() == graph::DataType::Int)
        values.assign(tensor.ints().begin(), tensor.ints().end());
    else
        values.assign(tensor.floats().begin(), tensor.floats().end());
}

Array::Array(Shape sizes, const std::function<double(const Index&)>& valueAt) : shape(std::move(sizes))
{
    forEachIndex(shape, [&](const Index& index) { values.push_back(valueAt(index)); });
}

double Array::operator[](const Index& index) const
{
    size_t offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis)
        offset = offset * shape[axis] + (shape[axis] == 1 ? 0 : index[index.size() - shape.size() + axis]);
    return values.at(offset);
}

testing::AssertionResult matches(const Tensor& actual, const Array& expected, const Bound& bound)
{
    if (actual.shape() != expected.shape && !(expected.shape.empty() && actual.shape() == Shape{1}))
        return testing::AssertionFailure()
               << "the shape is " << graph::toString(actual.shape()) << ", not " << graph::toString(expected.shape);

    const std::vector<double> values = Array(actual).values;
    size_t wrong = 0, first = 0;
    for (size_t i = 0; i < values.size(); ++i)
        if (!isClose(values[i], expected.values[i], bound) && wrong++ == 0)
            first = i;
    if (wrong == 0)
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << wrong << " of " << graph::toString(expected.shape)
                                       << " values are off by more than " << bound.tolerance << " * (|expected| + "
                                       << bound.scale << "); the first, at " << positionOf(first, expected.shape)
                                       << ", is " << values[first] << ", not " << expected.values[first];
}

} // namespace cv::oclnet::test
