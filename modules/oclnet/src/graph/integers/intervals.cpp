#include "graph/integers/intervals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cv::oclnet::graph {

namespace {

/// Any NaN, as from infinity times zero, leaves it open.
Interval spanning(std::initializer_list<double> values)
{
    const bool open = std::any_of(values.begin(), values.end(), [](double value) { return std::isnan(value); });
    return open ? Interval() : Interval{std::min(values), std::max(values)};
}

Interval joined(Interval a, Interval b)
{
    return spanning({a.low, a.high, b.low, b.high});
}

Interval product(Interval a, Interval b)
{
    return spanning({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
}

Interval after(const Unary& function, Interval x)
{
    const auto at = [&](double value) {
        return functionOf(function.kind).compute(value, function.alpha, function.beta);
    };
    switch (function.kind)
    {
    case UnaryKind::Abs: return {0, x.magnitude()};
    case UnaryKind::Floor:
    case UnaryKind::Ceil:
    case UnaryKind::Round:
    case UnaryKind::Truncate: return {std::floor(x.low), std::ceil(x.high)};
    case UnaryKind::Identity:
    case UnaryKind::Relu:
    case UnaryKind::Clip:
    case UnaryKind::Affine:
    case UnaryKind::Sign:
    case UnaryKind::Sigmoid:
    case UnaryKind::HardSigmoid:
    case UnaryKind::Tanh: return spanning({at(x.low), at(x.high)});
    default: return {};
    }
}

Interval after(BinaryKind kind, Interval a, Interval b)
{
    const double rest = b.magnitude();
    switch (kind)
    {
    case BinaryKind::Add: return spanning({a.low + b.low, a.high + b.high});
    case BinaryKind::Sub: return spanning({a.low - b.high, a.high - b.low});
    case BinaryKind::Mul: return product(a, b);
    case BinaryKind::PRelu: return joined(a, product(a, b));
    case BinaryKind::Min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case BinaryKind::Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case BinaryKind::KeepIf:
    case BinaryKind::KeepUnless: return joined(a, {0, 0});
    case BinaryKind::Remainder: return Interval::around(rest);
    case BinaryKind::Modulo: return b.low > 0 ? Interval{0, rest} : Interval::around(rest);
    case BinaryKind::Div:
    {
        if (b.holdsZero())
            return {};
        const Interval exact = product(a, {1 / b.high, 1 / b.low});
        return {std::floor(exact.low), std::ceil(exact.high)};
    }
    default: return functionOf(kind).has(trait::Truth) ? Interval{0, 1} : Interval();
    }
}

Interval sumOf(Interval x, double count)
{
    return joined({0, 0}, product(x, {count, count}));
}

} // namespace

Interval Interval::ofIntegers(ByteKind bytes)
{
    return bytes == ByteKind::None ? ofInt32() : bytes == ByteKind::Signed ? Interval{-128, 127} : Interval{0, 255};
}

Interval intervalOf(const SizedValue& constant)
{
    const auto ofAll = [](const auto& values) {
        const auto [low, high] = std::minmax_element(values.begin(), values.end());
        return values.empty() ? Interval() : spanning({static_cast<double>(*low), static_cast<double>(*high)});
    };
    const Tensor& tensor = constant.constant;
    if (tensor.type() == DataType::Int)
        return ofAll(tensor.ints());
    return constant.type == DataType::Int || tensor.size() == 1 ? ofAll(tensor.floats()) : Interval();
}

Interval intervalOf(const Step& step, const std::vector<Interval>& inputs, const Shape& firstInput, int lastInputSize)
{
    const Interval x = inputs[0];
    if (step.is<prim::Elementwise>() && step.epilogue.size() == 1)
    {
        const Term& term = step.epilogue.terms[0];
        return term.unary() ? after(*term.unary(), x)
                            : after(std::get<Binary>(term.function).kind, inputs[term.a], inputs[term.b]);
    }
    if (step.is<prim::Concat>())
        return std::accumulate(inputs.begin(), inputs.end(), x, joined);
    if (const auto* reduce = std::get_if<prim::Reduce>(&step.op); reduce && reduce->kind != ReduceKind::L2)
        return reduce->kind == ReduceKind::Sum ? sumOf(x, elementCount(firstInput, reduce->first, reduce->last)) : x;
    if (step.is<prim::CumSum>())
        return sumOf(x, firstInput[1]);
    if (const auto* scatter = std::get_if<prim::Scatter>(&step.op); scatter && scatter->kind != ScatterKind::Mul)
        return scatter->kind == ScatterKind::Add ? after(BinaryKind::Add, x, sumOf(inputs[2], lastInputSize))
                                                 : joined(x, inputs[2]);
    if (const auto* resample = std::get_if<prim::Resample>(&step.op))
        return resample->rows.taps * resample->columns.taps == 1 ? joined(x, {resample->fill, resample->fill})
                                                                 : Interval();
    if (const auto* pool = std::get_if<prim::Pool>(&step.op))
        return pool->kind == PoolKind::Max ? x : Interval();
    if (step.is<prim::Suppress>())
        return {-1, 1. * firstInput[1]};
    const bool picks = step.is<prim::Gather>() || step.is<prim::GatherElements>() || step.is<prim::TopK>();
    return picks || step.isView() || step.is<prim::Integer>() ? x : Interval();
}

} // namespace cv::oclnet::graph
