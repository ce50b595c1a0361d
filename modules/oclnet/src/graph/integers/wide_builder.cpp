#include "graph/integers/wide_builder.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cstring>

namespace cv::oclnet::graph {

namespace {

constexpr double halfWord = 65536;

Tensor asBits(const Tensor& tensor, bool clamped)
{
    const Tensor integers = tensor.converted(DataType::Int);
    std::vector<float> words(integers.size());
    for (size_t index = 0; index < words.size(); ++index)
    {
        const int64_t value = integers.ints()[index];
        const auto word = static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
        if (word != value && !clamped)
            fail("the integer ", value, " is needed at run time, where integers must fit 32 bits");
        std::memcpy(&words[index], &word, sizeof(word));
    }
    return Tensor::ofFloats(tensor.shape(), std::move(words));
}

} // namespace

WideBuilder::WideBuilder(Constants& constants, std::vector<SizedValue> values) : ScheduleBuilder(constants, false)
{
    adopt(std::move(values));
}

void WideBuilder::enterStep(const Step& step)
{
    enter(step.name, step.precision);
    place_ = "node \"" + step.name + "\": ";
}

ValueId WideBuilder::wideConstant(const Tensor& tensor, bool clamped)
{
    const auto make = [&] { return asBits(tensor, clamped); };
    return addConstant(constants().derive({text("bits ", clamped), {tensor}, tensor.size(), make}), DataType::WideInt);
}

ValueId WideBuilder::wideScalar(double value, int rank)
{
    return wideConstant(Tensor::ofInts(Shape(rank, 1), {toInteger(value)}));
}

ValueId WideBuilder::compute(Kind kind, ValueId a, ValueId b, bool mayFail)
{
    const Shape result = broadcastShape(shape(a), shape(b));
    const ValueId y =
        step(prim::Integer{kind}, {a, b}, result, kind == Kind::ToFloat ? DataType::Int : DataType::WideInt);
    const bool modular = kind == Kind::Add || kind == Kind::Sub || kind == Kind::Mul || kind == Kind::FromFloat;
    if (modular)
        inheritDoubts(y, {a, b});
    else
        for (const ValueId operand : {a, b})
            relyOn(operand);
    if (!mayFail)
        return y;
    const ValueId flags = step(prim::Integer{kind, true}, {a, b}, result);
    if (modular || kind == Kind::Pow || kind == Kind::RealPow)
        doubt(y, flags);
    else
        faults_.push_back({flags, place_ + (kind == Kind::Unsigned ? "an unsigned integer does not fit 31 bits"
                                                                   : "an integer is divided by zero, or overflows")});
    return y;
}

ValueId WideBuilder::compute(Kind kind, ValueId a, double b, bool mayFail)
{
    return compute(kind, a, wideScalar(b, rank(a)), mayFail);
}

ValueId WideBuilder::move(Primitive op, const std::vector<ValueId>& inputs, const Shape& shape)
{
    const ValueId y = step(std::move(op), inputs, shape, DataType::WideInt);
    inheritDoubts(y, inputs);
    return y;
}

ValueId WideBuilder::forgiven(ValueId x)
{
    return doubts_.count(x) == 0 ? x : step(prim::Reshape{}, {x}, shape(x), DataType::WideInt);
}

void WideBuilder::doubt(ValueId x, ValueId flags)
{
    doubts_[x].own.push_back({flags, place_ + "a 64-bit integer does not fit the 32 bits that it has at run time"});
}

void WideBuilder::inheritDoubts(ValueId x, const std::vector<ValueId>& sources)
{
    for (const ValueId source : sources)
        if (doubts_.count(source) != 0)
            doubts_[x].sources.push_back(source);
}

void WideBuilder::relyOn(ValueId x)
{
    for (std::vector<ValueId> pending = {x}; !pending.empty();)
    {
        const auto entry = doubts_.extract(pending.back());
        pending.pop_back();
        if (!entry)
            continue;
        faults_.insert(faults_.end(), entry.mapped().own.begin(), entry.mapped().own.end());
        pending.insert(pending.end(), entry.mapped().sources.begin(), entry.mapped().sources.end());
    }
}

/// Of the middle axis of three.
ValueId WideBuilder::part(ValueId x, int start, int count, int stride)
{
    return move(prim::Strided{{0, start, 0}, {{0}, {1, count > 1 ? stride : 1}, {2}}}, {x},
                {shape(x)[0], count, shape(x)[2]});
}

ValueId WideBuilder::reduceWide(Kind kind, ValueId x, int first, int last, bool mayFail)
{
    Shape result = shape(x);
    x = move(prim::Reshape{}, {x},
             {elementCount(result, 0, first), elementCount(result, first, last), elementCount(result, last)});
    for (int size = shape(x)[1]; size > 1; size = shape(x)[1])
    {
        const int half = size / 2;
        const ValueId pairs = compute(kind, part(x, 0, half), part(x, half, half), mayFail);
        x = size % 2 == 0 ? pairs
                          : move(prim::Concat{1}, {pairs, part(x, size - 1, 1)}, {shape(x)[0], half + 1, shape(x)[2]});
    }
    std::fill(result.begin() + first, result.begin() + last, 1);
    return move(prim::Reshape{}, {x}, result);
}

ValueId WideBuilder::sumSoFarWide(const CumSum& op, ValueId x, bool mayFail)
{
    const int size = shape(x)[1];
    const auto inOrder = [&](ValueId lines) { return op.reverse ? part(lines, size - 1, size, -1) : lines; };
    ValueId sums = inOrder(x);
    for (int64_t reach = 1; reach < size; reach *= 2)
    {
        const int done = static_cast<int>(reach);
        const ValueId later = compute(Kind::Add, part(sums, done, size - done), part(sums, 0, size - done), mayFail);
        sums = move(prim::Concat{1}, {part(sums, 0, done), later}, shape(x));
    }
    return op.exclusive ? compute(Kind::Sub, inOrder(sums), x) : inOrder(sums);
}

std::pair<ValueId, ValueId> WideBuilder::split(ValueId x)
{
    const ValueId low = compute(Kind::Modulo, x, halfWord),
                  high = compute(Kind::Div, compute(Kind::Sub, x, low), halfWord);
    return {compute(Kind::ToFloat, high, high), compute(Kind::ToFloat, low, low)};
}

ValueId WideBuilder::join(ValueId high, ValueId low)
{
    return compute(Kind::Add, compute(Kind::Mul, compute(Kind::FromFloat, high, high), halfWord),
                   compute(Kind::FromFloat, low, low));
}

} // namespace cv::oclnet::graph
