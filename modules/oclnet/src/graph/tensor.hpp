#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace cv::oclnet::graph {

/// Sizes from the outermost axis in; NCHW when there are four, and empty for a scalar.
using Shape = std::vector<int>;

constexpr int maxRank = 8;
constexpr int64_t maxElements = INT32_MAX;

/// The product of the sizes on axes [first, last). Fails beyond maxElements and on a negative size.
int elementCount(const Shape& shape, size_t first = 0, size_t last = SIZE_MAX);

/// For each axis, the distance in elements between neighbours in row-major order.
std::vector<int> denseStrides(const Shape& shape);

/// The order of axes that undoes a transposition.
std::vector<int> inverseOrder(const std::vector<int>& order);

/// "1x3x224x224". A size that is not known (negative) reads "?".
std::string toString(const Shape& shape);

/// Int stands for every integer type and for booleans (0 and 1).
enum class DataType
{
    Float,
    Int,
    WideInt ///< only in a schedule: see SizedValue
};

/// A constant: immutable row-major values on the host, cheap to copy.
class Tensor
{
public:
    /// No tensor at all, as for an optional one that was left out.
    Tensor() = default;
    static Tensor ofFloats(Shape shape, std::vector<float> values);
    static Tensor ofInts(Shape shape, std::vector<int64_t> values);
    /// A list: rank 1.
    static Tensor ofInts(std::vector<int64_t> values);

    explicit operator bool() const { return storage_ != nullptr; }
    const Shape& shape() const { return shape_; }
    DataType type() const;
    int size() const { return elementCount(shape_); }

    /// The values; each fails on a tensor of the other type.
    const std::vector<float>& floats() const;
    const std::vector<int64_t>& ints() const;

    /// The same values, shared, under another shape.
    Tensor reshaped(Shape shape) const;
    /// This tensor if it has the type already. Floats are cut toward zero.
    Tensor converted(DataType type) const;

    /// Equal for tensors that share their values, and never used twice. Back ends key packed weights by it.
    uint64_t id() const;

private:
    struct Storage;
    Tensor(Shape shape, Storage storage);

    Shape shape_;
    std::shared_ptr<const Storage> storage_;
};

} // namespace cv::oclnet::graph
