#include "graph/integers/byte_products.hpp"

#include "base/error.hpp"

#include <cmath>

namespace cv::oclnet::graph {

std::optional<double> gainOf(const prim::Conv& conv)
{
    const std::vector<float>&weights = conv.weights.floats(), &bias = conv.bias.floats();
    if (std::any_of(bias.begin(), bias.end(), [](float value) { return value != 0; }))
        return std::nullopt;
    const size_t depth = weights.size() / bias.size();
    double gain = 0;
    for (size_t start = 0; start < weights.size(); start += depth)
    {
        double sum = 0;
        for (size_t index = start; index < start + depth; ++index)
        {
            if (weights[index] != std::trunc(weights[index]) || std::abs(weights[index]) > byteFactors.high)
                return std::nullopt;
            sum += std::abs(weights[index]);
        }
        gain = std::max(gain, sum);
    }
    return gain;
}

ValueId multiplyByDigits(WideBuilder& builder, const Step& product, std::vector<ValueId> inputs, double magnitude,
                         double gain)
{
    using Kind = WideBuilder::Kind;
    // Digits go from -base / 2 to base / 2. The base is a power of two, so that dividing by it is exact.
    const double base = 2 * std::exp2(std::floor(std::log2(maxExactInteger / gain)));
    if (base < 4)
        fail("its sums of integers could reach ", static_cast<int64_t>(magnitude * gain),
             ", and cannot be computed exactly; quantise the model without this node");

    const Shape shape = builder.shape(product.outputs[0]);
    const auto sumsOf = [&](ValueId digits) {
        inputs[0] = digits;
        const ValueId sums = builder.step(product.op, inputs, shape);
        return builder.compute(Kind::FromFloat, sums, sums);
    };
    const auto times = [&](ValueId x, double factor) {
        return builder.unary(x, {UnaryKind::Affine, static_cast<float>(factor)});
    };
    std::vector<ValueId> lowSums;
    ValueId rest = inputs[0];
    for (; magnitude * gain > maxExactInteger; magnitude = std::round(magnitude / base))
    {
        const ValueId high = builder.unary(times(rest, 1 / base), {UnaryKind::Round});
        lowSums.push_back(sumsOf(builder.binary(BinaryKind::Sub, rest, times(high, base))));
        rest = high;
    }
    ValueId total = sumsOf(rest);
    for (auto low = lowSums.rbegin(); low != lowSums.rend(); ++low)
        total = builder.compute(Kind::Add, builder.compute(Kind::Mul, total, base), *low);
    return total;
}

} // namespace cv::oclnet::graph
