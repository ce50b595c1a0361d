#include "graph/fold.hpp"

#include <algorithm>

namespace cv::oclnet::graph::fold {

namespace {

template <class T>
const std::vector<T>& valuesOf(const Tensor& tensor)
{
    if constexpr (std::is_same_v<T, float>)
        return tensor.floats();
    else
        return tensor.ints();
}

/// The type in which values of type T are computed.
template <class T>
using Wide = std::conditional_t<std::is_same_v<T, float>, double, int64_t>;

/// A tensor whose values are set by `fill`, which gets a std::vector of float or of int64_t.
template <class Fill>
Tensor makeTensor(DataType type, const Shape& shape, Fill fill)
{
    if (type == DataType::Float)
    {
        std::vector<float> values(elementCount(shape));
        fill(values);
        return Tensor::ofFloats(shape, std::move(values));
    }
    std::vector<int64_t> values(elementCount(shape));
    fill(values);
    return Tensor::ofInts(shape, std::move(values));
}

double apply(const Unary& function, double x)
{
    return functionOf(function.kind).compute(x, function.alpha, function.beta);
}

int64_t apply(const Unary& function, int64_t x)
{
    return toInteger(apply(function, static_cast<double>(x)));
}

template <class T>
T apply(BinaryKind kind, T a, T b)
{
    if constexpr (std::is_integral_v<T>)
        return functionOf(kind).computeIntegers(a, b);
    else
        return functionOf(kind).compute(a, b);
}

Tensor broadcast(const Tensor& x, const Shape& shape)
{
    if (x.shape() == shape)
        return x;
    prim::Strided view{std::vector<int>(shape.size()), {}};
    for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis)
        view.axes.push_back({axis, x.shape()[axis] == 1 ? 0 : 1});
    return strided(view, x, shape);
}

/// Goes tile by tile, so that transposing a large matrix stays in the cache.
template <class T>
void copyPlane(const T* from, int64_t rowStep, int64_t columnStep, int64_t rows, int64_t columns, T* to)
{
    constexpr int64_t tile = 32;
    for (int64_t top = 0; top < rows; top += tile)
        for (int64_t left = 0; left < columns; left += tile)
            for (int64_t row = top; row < std::min(top + tile, rows); ++row)
                for (int64_t column = left; column < std::min(left + tile, columns); ++column)
                    to[row * columns + column] = from[row * rowStep + column * columnStep];
}

} // namespace

Tensor unary(const Unary& function, const Tensor& x)
{
    return makeTensor(x.type(), x.shape(), [&](auto& result) {
        using T = typename std::decay_t<decltype(result)>::value_type;
        const std::vector<T>& values = valuesOf<T>(x);
        for (size_t i = 0; i < result.size(); ++i)
            result[i] = static_cast<T>(apply(function, Wide<T>{values[i]}));
    });
}

Tensor binary(BinaryKind kind, const Tensor& a, const Tensor& b, const Shape& shape)
{
    const DataType type = a.type() == b.type() ? a.type() : DataType::Float;
    const Tensor left = broadcast(a.converted(type), shape), right = broadcast(b.converted(type), shape);
    return makeTensor(type, shape, [&](auto& result) {
        using T = typename std::decay_t<decltype(result)>::value_type;
        const std::vector<T>&lefts = valuesOf<T>(left), &rights = valuesOf<T>(right);
        for (size_t i = 0; i < result.size(); ++i)
            result[i] = static_cast<T>(apply<Wide<T>>(kind, lefts[i], rights[i]));
    });
}

Tensor reduce(BinaryKind kind, const Tensor& x, int first, int last)
{
    const size_t size = elementCount(x.shape(), first, last), inner = elementCount(x.shape(), last);
    Shape shape = x.shape();
    std::fill(shape.begin() + first, shape.begin() + last, 1);
    return makeTensor(x.type(), shape, [&](auto& result) {
        using T = typename std::decay_t<decltype(result)>::value_type;
        for (size_t i = 0; i < result.size(); ++i)
        {
            const T* values = &valuesOf<T>(x)[i / inner * size * inner + i % inner];
            Wide<T> total = values[0];
            for (size_t k = 1; k < size; ++k)
                total = apply<Wide<T>>(kind, total, values[k * inner]);
            result[i] = static_cast<T>(total);
        }
    });
}

Tensor matMul(const Tensor& a, const Tensor& b, const Shape& shape)
{
    const size_t rows = shape[shape.size() - 2], columns = shape.back(), depth = a.shape().back();
    const std::vector<float>&left = a.floats(), &right = b.floats();
    std::vector<float> result(elementCount(shape));
    for (size_t row = 0; row < result.size() / columns; ++row)
        for (size_t k = 0; k < depth; ++k)
        {
            const float* from = &right[(row / rows * depth + k) * columns];
            for (size_t column = 0; column < columns; ++column)
                result[row * columns + column] += left[row * depth + k] * from[column];
        }
    return Tensor::ofFloats(shape, std::move(result));
}

Tensor strided(const prim::Strided& view, const Tensor& x, const Shape& shape)
{
    const std::vector<int> strides = denseStrides(x.shape());
    int64_t start = 0;
    for (size_t axis = 0; axis < strides.size(); ++axis)
        start += int64_t{view.start[axis]} * strides[axis];

    // Two more axes in front, so that there is always a plane.
    std::vector<int64_t> sizes = {1, 1}, steps = {0, 0};
    for (size_t axis = 0; axis < shape.size(); ++axis)
    {
        sizes.push_back(shape[axis]);
        steps.push_back(int64_t{view.axes[axis].step} * strides[view.axes[axis].source]);
    }
    const size_t rowAxis = sizes.size() - 2;
    const int64_t rows = sizes[rowAxis], columns = sizes.back();

    return makeTensor(x.type(), shape, [&](auto& result) {
        using T = typename std::decay_t<decltype(result)>::value_type;
        for (int64_t plane = 0; plane * rows * columns < static_cast<int64_t>(result.size()); ++plane)
        {
            int64_t offset = start, rest = plane;
            for (size_t axis = rowAxis; axis-- > 0; rest /= sizes[axis])
                offset += rest % sizes[axis] * steps[axis];
            copyPlane(&valuesOf<T>(x)[offset], steps[rowAxis], steps.back(), rows, columns,
                      &result[plane * rows * columns]);
        }
    });
}

Tensor concat(const std::vector<Tensor>& parts, int axis, const Shape& shape)
{
    const size_t outer = elementCount(shape, 0, axis);
    return makeTensor(parts[0].type(), shape, [&](auto& result) {
        using T = typename std::decay_t<decltype(result)>::value_type;
        T* to = result.data();
        for (size_t i = 0; i < outer; ++i)
            for (const Tensor& part : parts)
            {
                const std::vector<T>& values = valuesOf<T>(part);
                const size_t length = values.size() / outer;
                to = std::copy_n(values.data() + i * length, length, to);
            }
    });
}

Tensor gather(const Tensor& x, const Tensor& indices, const Shape& shape)
{
    const int64_t size = x.shape()[1], inner = shape[2];
    return makeTensor(x.type(), shape, [&](auto& result) {
        using T = typename std::decay_t<decltype(result)>::value_type;
        T* to = result.data();
        for (int64_t outer = 0; outer < shape[0]; ++outer)
            for (const int64_t index : indices.ints())
                to = std::copy_n(&valuesOf<T>(x)[(outer * size + (index + size) % size) * inner], inner, to);
    });
}

Tensor gatherElements(const Tensor& x, const Tensor& indices, const Shape& shape)
{
    const int64_t size = x.shape()[1], count = shape[1], inner = shape[2];
    const Tensor everyIndex = broadcast(indices, shape);
    return makeTensor(x.type(), shape, [&](auto& result) {
        using T = typename std::decay_t<decltype(result)>::value_type;
        for (int64_t i = 0; i < static_cast<int64_t>(result.size()); ++i)
            result[i] =
                valuesOf<T>(x)[(i / inner / count * size + (everyIndex.ints()[i] + size) % size) * inner + i % inner];
    });
}

Tensor scatter(ScatterKind kind, const Tensor& x, const Tensor& indices, const Tensor& updates)
{
    const BinaryKind join = kind == ScatterKind::Add   ? BinaryKind::Add
                            : kind == ScatterKind::Mul ? BinaryKind::Mul
                            : kind == ScatterKind::Min ? BinaryKind::Min
                                                       : BinaryKind::Max;
    const int64_t size = x.shape()[1], count = updates.shape()[1], inner = x.shape()[2], total = updates.size();
    const Tensor everyIndex = broadcast(indices, updates.shape());
    return makeTensor(x.type(), x.shape(), [&](auto& result) {
        using T = typename std::decay_t<decltype(result)>::value_type;
        result = valuesOf<T>(x);
        for (int64_t i = 0; i < total; ++i)
        {
            const int64_t index = everyIndex.ints()[i];
            if (index < -size || index >= size)
                continue;
            T& target = result[(i / inner / count * size + (index + size) % size) * inner + i % inner];
            const Wide<T> update = valuesOf<T>(updates)[i];
            target = static_cast<T>(kind == ScatterKind::Replace ? update : apply(join, Wide<T>{target}, update));
        }
    });
}

Tensor cumSum(const CumSum& op, const Tensor& x)
{
    const int64_t size = x.shape()[1], inner = x.shape()[2];
    return makeTensor(x.type(), x.shape(), [&](auto& result) {
        using T = typename std::decay_t<decltype(result)>::value_type;
        for (int64_t line = 0; line < x.shape()[0] * inner; ++line)
        {
            Wide<T> sum = 0;
            for (int64_t k = 0; k < size; ++k)
            {
                const int64_t at = (line / inner * size + (op.reverse ? size - 1 - k : k)) * inner + line % inner;
                const Wide<T> next = apply(BinaryKind::Add, sum, Wide<T>{valuesOf<T>(x)[at]});
                result[at] = static_cast<T>(op.exclusive ? sum : next);
                sum = next;
            }
        }
    });
}

} // namespace cv::oclnet::graph::fold
