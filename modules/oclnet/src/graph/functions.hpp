// The functions of each element, as the rest of the library sees the rows of function_table.inc.
#pragma once

#include <cstdint>
#include <vector>

namespace cv::oclnet::graph {

enum class UnaryKind
{
#define UNARY(kind, ...) kind,
#define BINARY(...)
#include "graph/function_table.inc"
#undef UNARY
#undef BINARY
};

enum class BinaryKind
{
#define UNARY(...)
#define BINARY(kind, ...) kind,
#include "graph/function_table.inc"
#undef UNARY
#undef BINARY
};

namespace trait {

enum : unsigned
{
    None = 0,
    Whole = 1,     ///< a unary function that takes integers to integers, if its alpha and beta are whole
    Large = 2,     ///< the result can outgrow half: it may be very large, or a whole number that has to stay exact
    Truth = 4,     ///< the result is 1 or 0, and counts as an integer
    LikeFirst = 8, ///< the result has the type of `a`, whatever that of `b`
    LosesNaN = 16  ///< an argument that is NaN may give a result that is not
};

} // namespace trait

struct Function
{
    const char* title; ///< for people
    const char* name;  ///< in saved nets
    int cost;
    unsigned traits;
    const char* opencl;

    bool has(unsigned wanted) const { return (traits & wanted) != 0; }
};

struct UnaryFunction : Function
{
    double (*compute)(double x, double alpha, double beta);
};

struct BinaryFunction : Function
{
    double (*compute)(double a, double b);
    int64_t (*computeIntegers)(int64_t a, int64_t b);
};

/// In the order of the kinds.
const std::vector<UnaryFunction>& unaryFunctions();
const std::vector<BinaryFunction>& binaryFunctions();

const UnaryFunction& functionOf(UnaryKind kind);
const BinaryFunction& functionOf(BinaryKind kind);

/// Cuts toward zero, and saturates, as exporters write the largest integer for "to the end". NaN gives 0.
int64_t toInteger(double value);

} // namespace cv::oclnet::graph
