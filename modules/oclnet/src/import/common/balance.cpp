// Follows the mean and variance of each tensor through the graph, taking its values to be normal and independent.
#include "import/common/balance.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

namespace cv::oclnet::importers {

using namespace graph;

namespace {

struct Moments
{
    double mean = 0, variance = 1;

    static Moments withSquare(double mean, double meanSquare) { return {mean, std::max(meanSquare - mean * mean, 0.)}; }
    double meanSquare() const { return mean * mean + variance; }
    Moments times(double factor) const { return {mean * factor, variance * factor * factor}; }
};

Moments momentsOf(const Tensor& tensor)
{
    Scalar mean, deviation;
    if (tensor.size() > 0)
        meanStdDev(tensor.floats(), mean, deviation);
    return {mean[0], deviation[0] * deviation[0]};
}

Moments rectified(const Moments& x)
{
    const double deviation = std::sqrt(x.variance), z = x.mean / std::max(deviation, 1e-9);
    const double positive = std::erfc(-z / std::sqrt(2.)) / 2, density = std::exp(-z * z / 2) / std::sqrt(2 * CV_PI);
    return Moments::withSquare(x.mean * positive + deviation * density,
                               x.meanSquare() * positive + x.mean * deviation * density);
}

Moments after(const Unary& op, const Moments& x)
{
    switch (op.kind)
    {
    case UnaryKind::Relu:
    case UnaryKind::LeakyRelu:
    case UnaryKind::Ramp:
    case UnaryKind::Clip:
    case UnaryKind::Mish: return rectified(x);
    case UnaryKind::Swish: return rectified(x).times(0.85);
    case UnaryKind::Sigmoid: return {0.5, 0.04};
    case UnaryKind::Affine: return {x.mean * op.alpha + op.beta, x.times(op.alpha).variance};
    default: return x;
    }
}

Moments after(const Binary& op, const Moments& a, const Moments& b)
{
    switch (op.kind)
    {
    case BinaryKind::Add: return {a.mean + b.mean, a.variance + b.variance};
    case BinaryKind::Mul: return Moments::withSquare(a.mean * b.mean, a.meanSquare() * b.meanSquare());
    case BinaryKind::PRelu: return rectified(a);
    default: return a;
    }
}

Moments joined(const std::vector<ValueId>& parts, const std::vector<Moments>& moments)
{
    double mean = 0, meanSquare = 0;
    for (const ValueId part : parts)
    {
        mean += moments[part].mean / static_cast<double>(parts.size());
        meanSquare += moments[part].meanSquare() / static_cast<double>(parts.size());
    }
    return Moments::withSquare(mean, meanSquare);
}

Moments after(const Node& node, const std::vector<Moments>& moments)
{
    const Moments& x = moments[node.inputs.front()];
    if (const auto* unary = std::get_if<Unary>(&node.op))
        return after(*unary, x);
    if (const auto* binary = std::get_if<Binary>(&node.op))
        return after(*binary, x, moments[node.inputs.back()]);
    // Neighbours are far from independent deep in a net, so a maximum gains less than the textbook says.
    if (const auto* pool = std::get_if<Pool>(&node.op); pool && pool->kind == PoolKind::Max)
        return {x.mean + std::sqrt(x.variance) / 3, x.variance};
    if (const auto* lrn = std::get_if<Lrn>(&node.op))
        return x.times(std::pow(lrn->bias + lrn->alpha * x.meanSquare(), -lrn->beta));
    return std::holds_alternative<Concat>(node.op) ? joined(node.inputs, moments) : x;
}

/// How many products each output sums.
double fanIn(const Node& node, const Tensor& kernel)
{
    const auto* transposed = std::get_if<ConvTranspose>(&node.op);
    if (!transposed)
        return elementCount(kernel.shape(), 1);
    const Extent& stride = transposed->window.stride;
    return static_cast<double>(kernel.size()) / kernel.shape()[1] / transposed->groups / stride.y / stride.x;
}

Tensor scaled(const Tensor& tensor, double factor)
{
    std::vector<float> values = tensor.floats();
    for (float& value : values)
        value *= static_cast<float>(factor);
    return Tensor::ofFloats(tensor.shape(), std::move(values));
}

} // namespace

void balanceInventedWeights(Graph& graph)
{
    std::vector<Moments> moments(graph.values.size());
    for (size_t value = 0; value < moments.size(); ++value)
        if (const Tensor& constant = graph.values[value].constant; constant && constant.type() == DataType::Float)
            moments[value] = momentsOf(constant);

    for (const Node& node : graph.nodes)
    {
        if (!std::holds_alternative<Conv>(node.op) && !std::holds_alternative<ConvTranspose>(node.op) &&
            !std::holds_alternative<FullyConnected>(node.op))
        {
            for (const ValueId output : node.outputs)
                moments[output] = after(node, moments);
            continue;
        }
        // The result keeps the moments that it started with, 0 and 1.
        Tensor& kernel = graph.values[node.inputs[1]].constant;
        const double gain =
            moments[node.inputs[0]].meanSquare() * moments[node.inputs[1]].meanSquare() * fanIn(node, kernel);
        if (std::isnormal(gain))
            kernel = scaled(kernel, 1 / std::sqrt(std::clamp(gain, 1e-6, 1e6)));
    }
}

} // namespace cv::oclnet::importers
