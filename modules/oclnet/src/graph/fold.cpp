#include "graph/fold.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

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

/// Unlike std::clamp, this is defined for low > high.
double clip(double x, double low, double high)
{
    return std::min(std::max(x, low), high);
}

double apply(const Unary& function, double x)
{
    const double alpha = function.alpha, beta = function.beta;
    const auto softplus = [&] { return std::max(x, 0.) + std::log1p(std::exp(-std::abs(x))); };
    switch (function.kind)
    {
    case UnaryKind::Identity: return x;
    case UnaryKind::Relu: return std::max(x, 0.);
    case UnaryKind::LeakyRelu: return x < 0 ? alpha * x : x;
    case UnaryKind::Ramp: return std::max(x, 0.) + alpha * x;
    case UnaryKind::Clip: return clip(x, alpha, beta);
    case UnaryKind::Affine: return alpha * x + beta;
    case UnaryKind::Elu: return beta * (x < 0 ? alpha * std::expm1(x) : x);
    case UnaryKind::Sigmoid: return 1 / (1 + std::exp(-x));
    case UnaryKind::HardSigmoid: return clip(alpha * x + beta, 0, 1);
    case UnaryKind::HardSwish: return x * clip(x / 6 + 0.5, 0, 1);
    case UnaryKind::Swish: return x / (1 + std::exp(-x));
    case UnaryKind::Mish: return x * std::tanh(softplus());
    case UnaryKind::Tanh: return std::tanh(x);
    case UnaryKind::Softplus: return softplus();
    case UnaryKind::Gelu: return x / 2 * (1 + std::erf(x / std::sqrt(2.)));
    case UnaryKind::GeluTanh: return x / 2 * (1 + std::tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
    case UnaryKind::Erf: return std::erf(x);
    case UnaryKind::Abs: return std::abs(x);
    case UnaryKind::Exp: return std::exp(x);
    case UnaryKind::Log: return std::log(x);
    case UnaryKind::Sqrt: return std::sqrt(x);
    case UnaryKind::Reciprocal: return 1 / x;
    case UnaryKind::Floor: return std::floor(x);
    case UnaryKind::Ceil: return std::ceil(x);
    case UnaryKind::Truncate: return std::trunc(x);
    }
    fail("unknown function");
}

/// Saturates, as exporters write the largest integer for "to the end".
int64_t toInteger(double value)
{
    constexpr double limit = 0x1p63;
    if (std::isnan(value))
        return 0;
    return value >= limit ? INT64_MAX : static_cast<int64_t>(std::max(value, -limit));
}

int64_t apply(const Unary& function, int64_t x)
{
    return toInteger(apply(function, static_cast<double>(x)));
}

double divide(double a, double b)
{
    return a / b;
}

int64_t divide(int64_t a, int64_t b)
{
    if (b == 0)
        fail("divides an integer by zero");
    return b == -1 ? static_cast<int64_t>(0 - static_cast<uint64_t>(a)) : a / b;
}

double power(double a, double b)
{
    return std::pow(a, b);
}

int64_t power(int64_t a, int64_t b)
{
    return toInteger(std::pow(static_cast<double>(a), static_cast<double>(b)));
}

template <class T>
T apply(BinaryKind kind, T a, T b)
{
    // Unsigned integers wrap where signed ones would be undefined.
    using Ring = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
    const auto ringA = static_cast<Ring>(a), ringB = static_cast<Ring>(b);
    switch (kind)
    {
    case BinaryKind::Add: return static_cast<T>(ringA + ringB);
    case BinaryKind::Sub: return static_cast<T>(ringA - ringB);
    case BinaryKind::Mul: return static_cast<T>(ringA * ringB);
    case BinaryKind::Div: return divide(a, b);
    case BinaryKind::Pow: return power(a, b);
    case BinaryKind::Min: return std::isnan(b) ? b : std::min(a, b);
    case BinaryKind::Max: return std::isnan(b) ? b : std::max(a, b);
    case BinaryKind::PRelu: return a < 0 ? static_cast<T>(ringA * ringB) : a;
    case BinaryKind::Equal: return a == b;
    case BinaryKind::KeepIf: return b != 0 ? a : 0;
    case BinaryKind::KeepUnless: return b == 0 ? a : 0;
    }
    fail("unknown function");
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

} // namespace cv::oclnet::graph::fold
