#include "graph/functions.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace cv::oclnet::graph {
namespace {

using namespace trait;

/// Unlike std::clamp, this is defined for low > high.
double clip(double x, double low, double high)
{
    return std::min(std::max(x, low), high);
}

double softplus(double x)
{
    return std::max(x, 0.) + std::log1p(std::exp(-std::abs(x)));
}

/// Integers wrap where signed arithmetic would be undefined.
template <class T, class Operation>
T wrapping(T a, T b, Operation operation)
{
    using Ring = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
    return static_cast<T>(operation(static_cast<Ring>(a), static_cast<Ring>(b)));
}

double divide(double a, double b)
{
    return a / b;
}

int64_t divide(int64_t a, int64_t b)
{
    if (b == 0)
        fail("divides an integer by zero");
    return b == -1 ? wrapping(int64_t{0}, a, std::minus<>()) : a / b;
}

/// With the sign of a.
double rest(double a, double b)
{
    return std::fmod(a, b);
}

int64_t rest(int64_t a, int64_t b)
{
    return wrapping(a, wrapping(divide(a, b), b, std::multiplies<>()), std::minus<>());
}

/// With the sign of b.
template <class T>
T modulo(T a, T b)
{
    const T left = rest(a, b);
    if (left == 0)
        return b < 0 ? -T{0} : T{0};
    return (left < 0) != (b < 0) ? left + b : left;
}

double power(double a, double b)
{
    return std::pow(a, b);
}

int64_t power(int64_t a, int64_t b)
{
    return toInteger(std::pow(static_cast<double>(a), static_cast<double>(b)));
}

} // namespace

const std::vector<UnaryFunction>& unaryFunctions()
{
#define UNARY(kind, name, cost, traits, cpp, opencl)                                                                   \
    {{#kind, name, cost, traits, opencl},                                                                              \
     [](double x, [[maybe_unused]] double alpha, [[maybe_unused]] double beta) -> double { return cpp; }},
#define BINARY(...)
    static const std::vector<UnaryFunction> functions = {
#include "graph/function_table.inc"
    };
#undef UNARY
#undef BINARY
    return functions;
}

const std::vector<BinaryFunction>& binaryFunctions()
{
#define UNARY(...)
#define BINARY(kind, name, cost, traits, cpp, opencl)                                                                  \
    {{#kind, name, cost, traits, opencl},                                                                              \
     [](double a, double b) -> double { return cpp; },                                                                 \
     [](int64_t a, int64_t b) -> int64_t { return cpp; }},
    static const std::vector<BinaryFunction> functions = {
#include "graph/function_table.inc"
    };
#undef UNARY
#undef BINARY
    return functions;
}

const UnaryFunction& functionOf(UnaryKind kind)
{
    return unaryFunctions()[static_cast<size_t>(kind)];
}

const BinaryFunction& functionOf(BinaryKind kind)
{
    return binaryFunctions()[static_cast<size_t>(kind)];
}

int64_t toInteger(double value)
{
    constexpr double limit = 0x1p63;
    if (std::isnan(value))
        return 0;
    return value >= limit ? INT64_MAX : static_cast<int64_t>(std::max(value, -limit));
}

} // namespace cv::oclnet::graph
