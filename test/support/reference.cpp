#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cv::oclnet::test::reference {
namespace {

using namespace graph;

double binaryOf(BinaryKind kind, double a, double b)
{
    const bool unordered = std::isunordered(a, b);
    switch (kind)
    {
    case BinaryKind::Add: return a + b;
    case BinaryKind::Sub: return a - b;
    case BinaryKind::Mul: return a * b;
    case BinaryKind::Div: return a / b;
    case BinaryKind::Pow: return std::pow(a, b);
    case BinaryKind::Min: return unordered ? NAN : std::min(a, b);
    case BinaryKind::Max: return unordered ? NAN : std::max(a, b);
    case BinaryKind::PRelu: return a < 0 ? a * b : a;
    case BinaryKind::Equal: return a == b;
    case BinaryKind::KeepIf: return b != 0 ? a : 0;
    case BinaryKind::KeepUnless: return b == 0 ? a : 0;
    case BinaryKind::Less: return a < b;
    case BinaryKind::LessOrEqual: return a <= b;
    case BinaryKind::And: return (a != 0) + (b != 0) == 2;
    case BinaryKind::Or: return (a != 0) + (b != 0) > 0;
    case BinaryKind::Xor: return (a != 0) + (b != 0) == 1;
    case BinaryKind::Remainder: return a - std::trunc(a / b) * b;
    case BinaryKind::Modulo: return a - std::floor(a / b) * b;
    }
    return NAN;
}

/// Where the windows lie along one axis.
struct Slide
{
    int size, kernel, stride, dilation, before, after;
    int outputs = 0;

    Slide placed(AutoPad autoPad, bool ceil) const
    {
        Slide slide = *this;
        const int extent = (kernel - 1) * dilation + 1;
        if (autoPad != AutoPad::None)
        {
            slide.outputs = (size + stride - 1) / stride;
            const int padding = std::max((slide.outputs - 1) * stride + extent - size, 0);
            slide.before = autoPad == AutoPad::SameUpper ? padding / 2 : padding - padding / 2;
            slide.after = padding - slide.before;
            return slide;
        }
        const double steps = double(before + size + after - extent) / stride;
        slide.outputs = static_cast<int>(ceil ? std::ceil(steps) : std::floor(steps)) + 1;
        if (ceil && (slide.outputs - 1) * stride >= before + size)
            --slide.outputs;
        return slide;
    }

    int position(int output, int tap) const { return output * stride - before + tap * dilation; }
    bool inInput(int position) const { return position >= 0 && position < size; }
    bool inPadded(int position) const { return position < size + after; }
};

std::pair<Slide, Slide> slides(const Window& window, const Shape& shape, AutoPad autoPad, bool ceil)
{
    const Slide y{shape[2], window.kernel.y, window.stride.y, window.dilation.y, window.pads.top, window.pads.bottom};
    const Slide x{shape[3], window.kernel.x, window.stride.x, window.dilation.x, window.pads.left, window.pads.right};
    return {y.placed(autoPad, ceil), x.placed(autoPad, ceil)};
}

} // namespace

double unary(const Unary& op, double x)
{
    if (std::isnan(x))
        return x;
    const double alpha = op.alpha, beta = op.beta, sigmoid = 1 / (1 + std::exp(-x));
    const double softplus = std::max(x, 0.) + std::log1p(std::exp(-std::abs(x)));
    switch (op.kind)
    {
    case UnaryKind::Identity: return x;
    case UnaryKind::Relu: return std::max(x, 0.);
    case UnaryKind::LeakyRelu: return x < 0 ? alpha * x : x;
    case UnaryKind::Ramp: return std::max(x, 0.) + alpha * x;
    case UnaryKind::Clip: return std::min(std::max(x, alpha), beta);
    case UnaryKind::Affine: return alpha * x + beta;
    case UnaryKind::Elu: return beta * (x < 0 ? alpha * std::expm1(x) : x);
    case UnaryKind::Sigmoid: return sigmoid;
    case UnaryKind::HardSigmoid: return std::clamp(alpha * x + beta, 0., 1.);
    case UnaryKind::HardSwish: return x * std::clamp(x / 6 + 0.5, 0., 1.);
    case UnaryKind::Swish: return x * sigmoid;
    case UnaryKind::Mish: return x * std::tanh(softplus);
    case UnaryKind::Tanh: return std::tanh(x);
    case UnaryKind::Softplus: return softplus;
    case UnaryKind::Gelu: return x / 2 * (1 + std::erf(x / std::sqrt(2.)));
    case UnaryKind::GeluTanh:
        return x / 2 * (1 + std::tanh(std::sqrt(2 / std::acos(-1.)) * (x + 0.044715 * x * x * x)));
    case UnaryKind::Erf: return std::erf(x);
    case UnaryKind::Abs: return std::abs(x);
    case UnaryKind::Exp: return std::exp(x);
    case UnaryKind::Log: return std::log(x);
    case UnaryKind::Sqrt: return std::sqrt(x);
    case UnaryKind::Reciprocal: return 1 / x;
    case UnaryKind::Floor: return std::floor(x);
    case UnaryKind::Ceil: return std::ceil(x);
    case UnaryKind::Truncate: return std::trunc(x);
    case UnaryKind::Round: return std::isinf(x) ? x : x - std::remainder(x, 1.);
    case UnaryKind::Sign: return (x > 0) - (x < 0);
    case UnaryKind::Celu: return std::max(x, 0.) + std::min(alpha * std::expm1(x / alpha), 0.);
    case UnaryKind::Softsign: return x / (1 + std::abs(x));
    case UnaryKind::Sin: return std::sin(x);
    case UnaryKind::Cos: return std::cos(x);
    case UnaryKind::Tan: return std::tan(x);
    case UnaryKind::Asin: return std::asin(x);
    case UnaryKind::Acos: return std::acos(x);
    case UnaryKind::Atan: return std::atan(x);
    }
    return NAN;
}

Array unary(const Unary& op, Array x)
{
    for (double& value : x.values)
        value = unary(op, value);
    return x;
}

Shape broadcastShape(Shape a, Shape b)
{
    if (a.size() < b.size())
        std::swap(a, b);
    std::transform(b.rbegin(), b.rend(), a.rbegin(), a.rbegin(),
                   [](int first, int second) { return std::max(first, second); });
    return a;
}

Array binary(BinaryKind kind, const Array& a, const Array& b)
{
    return {broadcastShape(a.shape, b.shape), [&](const Index& i) { return binaryOf(kind, a[i], b[i]); }};
}

Array conv(const Conv& op, const Array& x, const Array& weights, const Array& bias)
{
    Window window = op.window;
    window.kernel = {weights.shape[2], weights.shape[3]};
    Slide down, across;
    std::tie(down, across) = slides(window, x.shape, op.autoPad, false);
    const int outChannels = weights.shape[0], groupInputs = weights.shape[1];

    const auto valueAt = [&](const Index& i) {
        const int firstInput = i[1] / (outChannels / op.groups) * groupInputs;
        double sum = bias.values.empty() ? 0 : bias.values[i[1]];
        for (int tapY = 0; tapY < down.kernel; ++tapY)
            for (int tapX = 0; tapX < across.kernel; ++tapX)
            {
                const int row = down.position(i[2], tapY), column = across.position(i[3], tapX);
                for (int c = 0; c < groupInputs && down.inInput(row) && across.inInput(column); ++c)
                    sum += weights.at(i[1], c, tapY, tapX) * x.at(i[0], firstInput + c, row, column);
            }
        return sum;
    };
    return {{x.shape[0], outChannels, down.outputs, across.outputs}, valueAt};
}

Array pool(const Pool& op, const Array& x)
{
    Slide down, across;
    std::tie(down, across) =
        slides(op.global ? Window{{x.shape[2], x.shape[3]}} : op.window, x.shape, op.autoPad, op.ceil);

    const auto valueAt = [&](const Index& i) -> double {
        double sum = 0, largest = -INFINITY;
        int cells = 0, paddedCells = 0;
        for (int tapY = 0; tapY < down.kernel; ++tapY)
            for (int tapX = 0; tapX < across.kernel; ++tapX)
            {
                const int row = down.position(i[2], tapY), column = across.position(i[3], tapX);
                paddedCells += down.inPadded(row) && across.inPadded(column);
                if (!down.inInput(row) || !across.inInput(column))
                    continue;
                ++cells;
                sum += x.at(i[0], i[1], row, column);
                largest = binaryOf(BinaryKind::Max, largest, x.at(i[0], i[1], row, column));
            }
        if (op.kind == PoolKind::Max)
            return cells > 0 ? largest : std::numeric_limits<float>::lowest();
        return cells > 0 ? sum / (op.countPadding ? paddedCells : cells) : 0;
    };
    return {{x.shape[0], x.shape[1], down.outputs, across.outputs}, valueAt};
}

} // namespace cv::oclnet::test::reference
