#include "cpu/routine.hpp"
#include "cpu/rows.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

namespace cv::oclnet::cpu {
namespace {

using Kind = graph::prim::Integer::Kind;

bool fits(int64_t value)
{
    return value >= INT32_MIN && value <= INT32_MAX;
}

/// Nothing where it is not defined.
std::optional<int64_t> exactResult(Kind kind, float first, float second)
{
    const int64_t a = integerIn(first), b = integerIn(second);
    const auto cut = [](double value) { return graph::toInteger(std::clamp(value, -0x1p62, 0x1p62)); };
    if (b == 0 && (kind == Kind::Div || kind == Kind::Remainder || kind == Kind::Modulo))
        return std::nullopt;
    switch (kind)
    {
    case Kind::FromFloat: return cut(first);
    case Kind::ToFloat:
    case Kind::Wrap: return a;
    case Kind::Unsigned: return a < 0 ? std::nullopt : std::optional(a);
    case Kind::Add: return a + b;
    case Kind::Sub: return a - b;
    case Kind::Mul: return a * b;
    case Kind::Div: return a / b;
    case Kind::Remainder: return a % b;
    case Kind::Modulo: return (a % b + b) % b;
    case Kind::Pow: return cut(std::pow(static_cast<double>(a), static_cast<double>(b)));
    case Kind::RealPow: return cut(std::pow(static_cast<double>(a), double{second}));
    case Kind::Min: return std::min(a, b);
    case Kind::Max: return std::max(a, b);
    case Kind::Equal: return a == b;
    case Kind::Less: return a < b;
    case Kind::LessOrEqual: return a <= b;
    case Kind::KeepIf: return second != 0 ? a : 0;
    case Kind::KeepUnless: return second == 0 ? a : 0;
    }
    return std::nullopt;
}

} // namespace

int32_t integerIn(float word)
{
    int32_t value = 0;
    std::memcpy(&value, &word, sizeof(value));
    return value;
}

float wordOf(int64_t integer)
{
    const auto bits = static_cast<uint32_t>(integer);
    float word = 0;
    std::memcpy(&word, &bits, sizeof(word));
    return word;
}

Routine prepare(const graph::prim::Integer& op, const StepContext& step)
{
    const graph::Shape& shape = step.outputs[0];
    const auto run = [op, first = broadcastReader(step.inputs[0], shape),
                      second = broadcastReader(step.inputs[1], shape),
                      count = graph::elementCount(shape)](const Operands& operands) {
        parallelChunks(1, count, rowChunk, 4, [&](int, Span span) {
            float buffers[2][rowChunk];
            const float* a = first.read(operands.inputs[0], span, buffers[0]);
            const float* b = second.read(operands.inputs[1], span, buffers[1]);
            for (int i = 0; i < span.count; ++i)
            {
                const std::optional<int64_t> result = exactResult(op.kind, a[i], b[i]);
                operands.outputs[0][span.first + i] = op.flagsFaults ? static_cast<float>(!result || !fits(*result))
                                                      : op.kind == Kind::ToFloat
                                                          ? static_cast<float>(result.value_or(0))
                                                          : wordOf(result.value_or(0));
            }
        });
    };
    return {"integer", run};
}

} // namespace cv::oclnet::cpu
