#include "cpu/rows.hpp"

#include "cpu/row_loops.hpp"
#include "cpu/vector_math.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

using graph::BinaryKind;
using graph::UnaryKind;

struct MapRow
{
    template <class V>
    OCLNET_INLINE static void run(const graph::Unary& function, const float* source, float* destination, int count)
    {
        const auto vectors = [&](const auto& f) OCLNET_INLINE_LAMBDA { mapVectors<V>(f, destination, count, source); };
        const float alpha = function.alpha, beta = function.beta;
        switch (function.kind)
        {
        case UnaryKind::Identity: return vectors(OF_X(x));
        case UnaryKind::Relu: return vectors(OF_X(atLeast(x, 0)));
        case UnaryKind::LeakyRelu: return vectors(OF_X(ifNegative(x, alpha * x, x)));
        case UnaryKind::Ramp: return vectors(OF_X(atLeast(x, 0) + alpha * x));
        case UnaryKind::Clip: return vectors(OF_X(clip(x, alpha, beta)));
        case UnaryKind::Affine: return vectors(OF_X(alpha * x + beta));
        case UnaryKind::Elu: return vectors(OF_X(beta * ifNegative(x, alpha * exponentialMinusOne(atMost(x, 0)), x)));
        case UnaryKind::Sigmoid: return vectors(OF_X(sigmoid(x)));
        case UnaryKind::HardSigmoid: return vectors(OF_X(clip(alpha * x + beta, 0, 1)));
        case UnaryKind::HardSwish: return vectors(OF_X(x * clip(x / 6.f + 0.5f, 0, 1)));
        case UnaryKind::Swish: return vectors(OF_X(x * sigmoid(x)));
        case UnaryKind::Mish: return vectors(OF_X(mish(x)));
        case UnaryKind::Tanh: return vectors(OF_X(hyperbolicTangent(x)));
        case UnaryKind::GeluTanh: return vectors(OF_X(x * sigmoid(1.59576912f * (x + 0.044715f * x * x * x))));
        case UnaryKind::Abs: return vectors(OF_X(ifLess(V{}, x, x, 0.f - x)));
        case UnaryKind::Exp: return vectors(OF_X(exponential(x)));
        case UnaryKind::Log: return vectors(OF_X(logarithm(x)));
        case UnaryKind::Reciprocal: return vectors(OF_X(1.f / x));
        case UnaryKind::Gelu: return vectors(OF_X(gelu(x)));
        default: break; // only the functions that networks spend time in are vector code
        }
        const auto compute = graph::functionOf(function.kind).compute;
        for (int i = 0; i < count; ++i)
            destination[i] = static_cast<float>(compute(source[i], alpha, beta));
    }
};

struct CombineRows
{
    template <class V>
    OCLNET_INLINE static void run(BinaryKind kind, const float* left, const float* right, float* destination, int count)
    {
        const auto vectors = [&](const auto& f)
                                 OCLNET_INLINE_LAMBDA { mapVectors<V>(f, destination, count, left, right); };
        switch (kind)
        {
        case BinaryKind::Add: return vectors(OF_A_B(a + b));
        case BinaryKind::Sub: return vectors(OF_A_B(a - b));
        case BinaryKind::Mul: return vectors(OF_A_B(a * b));
        case BinaryKind::Div: return vectors(OF_A_B(a / b));
        case BinaryKind::Min: return vectors(OF_A_B(smaller(a, b)));
        case BinaryKind::Max: return vectors(OF_A_B(larger(a, b)));
        case BinaryKind::PRelu: return vectors(OF_A_B(ifNegative(a, a * b, a)));
        case BinaryKind::Equal: return vectors(OF_A_B(ifEqual(a, b, broadcast<V>(1), V{})));
        case BinaryKind::KeepIf: return vectors(OF_A_B(ifEqual(b, V{}, V{}, a)));
        case BinaryKind::KeepUnless: return vectors(OF_A_B(ifEqual(b, V{}, a, V{})));
        default: break;
        }
        const auto compute = graph::functionOf(kind).compute;
        for (int i = 0; i < count; ++i)
            destination[i] = static_cast<float>(compute(left[i], right[i]));
    }
};

struct AddScaledRow
{
    template <class V>
    OCLNET_INLINE static void run(const float* source, float weight, float* sums, int count)
    {
        const auto add = [=](const V& sum, const V& x) OCLNET_INLINE_LAMBDA -> V { return sum + weight * x; };
        mapVectors<V>(add, sums, count, sums, source);
    }
};

struct SumOfRow
{
    template <class V>
    OCLNET_INLINE static double run(const float* row, int count)
    {
        return sumOf<V>(row, count, OF_X(x));
    }
};

} // namespace

void mapRow(const graph::Unary& function, const float* source, float* destination, int count)
{
    if (function.kind != UnaryKind::Identity || source != destination)
        vectorized<MapRow>(function, source, destination, count);
}

void combineRows(BinaryKind kind, const float* a, const float* b, float* destination, int count)
{
    vectorized<CombineRows>(kind, a, b, destination, count);
}

void addScaledRow(const float* source, float weight, float* sums, int count)
{
    vectorized<AddScaledRow>(source, weight, sums, count);
}

double sumOfRow(const float* row, int count)
{
    return vectorized<SumOfRow>(row, count);
}

} // namespace cv::oclnet::cpu
