#include "import/common/weights.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <opencv2/core.hpp>

namespace cv::oclnet::importers {

using namespace graph;

namespace {

std::pair<float, float> rangeOfValues(const Shape& shape, WeightRole role)
{
    const float unitGain = std::sqrt(3.f / static_cast<float>(elementCount(shape, 1)));
    switch (role)
    {
    case WeightRole::Kernel: return {-unitGain, unitGain};
    case WeightRole::Offset: return {-0.1f, 0.1f};
    case WeightRole::Factor: return {0.9f, 1.1f};
    case WeightRole::Slope: break;
    }
    return {0.1f, 0.3f};
}

/// An estimate of the mean square of a node's result, from those of its operands.
double powerAfter(const Node& node, const std::vector<double>& power)
{
    const double first = power[node.inputs.front()];
    if (const auto* unary = std::get_if<Unary>(&node.op))
    {
        switch (unary->kind)
        {
        case UnaryKind::Relu:
        case UnaryKind::LeakyRelu:
        case UnaryKind::Ramp:
        case UnaryKind::Clip:
        case UnaryKind::Mish: return first / 2;
        case UnaryKind::Swish: return first / 2.5;
        case UnaryKind::Sigmoid: return 0.3;
        default: return first;
        }
    }
    if (const auto* binary = std::get_if<Binary>(&node.op))
    {
        const double second = power[node.inputs.back()];
        switch (binary->kind)
        {
        case BinaryKind::Add: return first + second;
        case BinaryKind::Mul: return first * second;
        case BinaryKind::PRelu: return first / 2;
        default: return first;
        }
    }
    if (const auto* pool = std::get_if<Pool>(&node.op))
        return pool->kind == PoolKind::Max ? first * 1.7 : first;
    if (const auto* lrn = std::get_if<Lrn>(&node.op))
        return first * std::pow(lrn->bias + lrn->alpha * first, -2 * lrn->beta);
    if (std::holds_alternative<Concat>(node.op))
    {
        double sum = 0;
        for (const ValueId input : node.inputs)
            sum += power[input];
        return sum / static_cast<double>(node.inputs.size());
    }
    return first;
}

double meanSquare(const Tensor& tensor)
{
    return norm(tensor.floats(), NORM_L2SQR) / std::max(tensor.size(), 1);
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

} // namespace

Weights Weights::inFile(std::string name, std::string_view bytes)
{
    Weights weights = missing(std::move(name));
    weights.bytes_ = bytes;
    return weights;
}

Weights Weights::missing(std::string name, int64_t budget)
{
    Weights weights;
    weights.name_ = std::move(name);
    weights.budget_ = budget;
    return weights;
}

Tensor Weights::invent(const Shape& shape, WeightRole role)
{
    if (!mayInvent())
        fail("needs weights, and ", name_.empty() ? "none were given" : name_ + " is not there");
    const int count = elementCount(shape);
    invented_ += count;
    if (invented_ > budget_)
        fail("has no weights file, and is over the limit of ", budget_, " values for made-up weights");

    const auto [least, most] = rangeOfValues(shape, role);
    RNG random(static_cast<uint64_t>(invented_) * 0x9e3779b97f4a7c15);
    std::vector<float> values(count);
    for (float& value : values)
        value = least + (most - least) * static_cast<float>(random);
    return Tensor::ofFloats(shape, std::move(values));
}

void balanceInventedWeights(Graph& graph)
{
    std::vector<double> power(graph.values.size(), 1);
    for (size_t value = 0; value < power.size(); ++value)
        if (const Tensor& constant = graph.values[value].constant; constant && constant.type() == DataType::Float)
            power[value] = meanSquare(constant);

    for (const Node& node : graph.nodes)
    {
        if (!std::holds_alternative<Conv>(node.op) && !std::holds_alternative<ConvTranspose>(node.op) &&
            !std::holds_alternative<FullyConnected>(node.op))
        {
            for (const ValueId output : node.outputs)
                power[output] = powerAfter(node, power);
            continue;
        }
        Tensor& kernel = graph.values[node.inputs[1]].constant;
        const double gain = power[node.inputs[0]] * power[node.inputs[1]] * fanIn(node, kernel);
        if (!std::isnormal(gain))
            continue;
        const auto factor = static_cast<float>(1 / std::sqrt(std::clamp(gain, 1e-6, 1e6)));
        std::vector<float> values = kernel.floats();
        for (float& value : values)
            value *= factor;
        kernel = Tensor::ofFloats(kernel.shape(), std::move(values));
    }
}

Tensor tensorFromBytes(const Shape& shape, std::string_view bytes)
{
    std::vector<float> values(bytes.size() / sizeof(float));
    if (!values.empty())
        std::memcpy(values.data(), bytes.data(), values.size() * sizeof(float));
    return Tensor::ofFloats(shape, std::move(values));
}

Tensor untransposed(const Tensor& stored)
{
    const int outputs = stored.shape()[0], inputs = elementCount(stored.shape(), 1);
    std::vector<float> values(stored.size());
    Mat kernel(outputs, inputs, CV_32F, values.data());
    transpose(Mat(stored.floats()).reshape(1, inputs), kernel);
    return Tensor::ofFloats(stored.shape(), std::move(values));
}

} // namespace cv::oclnet::importers
