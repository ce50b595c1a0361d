#include "graph/integers/integers.hpp"

#include "base/error.hpp"
#include "graph/integers/byte_products.hpp"
#include "graph/rewrite/rewriter.hpp"
#include "graph/whole_weights.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::graph {

namespace {

using Kind = prim::Integer::Kind;

const Interval exactInFloats = Interval::around(maxExactInteger), dividesInFloats = Interval::around(1 << 20);

/// Nothing for a function that only asks whether its arguments are 0, which floats can tell.
std::optional<Kind> wideKind(BinaryKind kind)
{
    switch (kind)
    {
    case BinaryKind::Add: return Kind::Add;
    case BinaryKind::Sub: return Kind::Sub;
    case BinaryKind::Mul:
    case BinaryKind::PRelu: return Kind::Mul;
    case BinaryKind::Div: return Kind::Div;
    case BinaryKind::Pow: return Kind::Pow;
    case BinaryKind::Min: return Kind::Min;
    case BinaryKind::Max: return Kind::Max;
    case BinaryKind::Equal: return Kind::Equal;
    case BinaryKind::Less: return Kind::Less;
    case BinaryKind::LessOrEqual: return Kind::LessOrEqual;
    case BinaryKind::KeepIf: return Kind::KeepIf;
    case BinaryKind::KeepUnless: return Kind::KeepUnless;
    case BinaryKind::Remainder: return Kind::Remainder;
    case BinaryKind::Modulo: return Kind::Modulo;
    case BinaryKind::And:
    case BinaryKind::Or:
    case BinaryKind::Xor: break;
    }
    return std::nullopt;
}

bool isUnary(const Step* step, UnaryKind kind)
{
    const std::optional<Call> call = callOn(step);
    return call && call->is(kind);
}

Interval spanOf(const Tensor& floats)
{
    const auto [low, high] = std::minmax_element(floats.floats().begin(), floats.floats().end());
    return {*low, *high};
}

/// A value of the schedule as it was lowered, in the forms that have been needed so far.
struct Forms
{
    std::optional<Interval> interval;
    ValueId floats = noValue, wide = noValue;
    bool fromFloats = false; ///< it was cut from floats, which hold it exactly however large it is
    bool wraps = false;      ///< with fromFloats: its type has 32 bits, so nobody expects more
    const Step* source = nullptr;
};

class Settler
{
public:
    Settler(Schedule& schedule, Constants& constants)
        : old_(schedule.values), forms_(old_.size()), builder_(constants, schedule.values)
    {
    }

    ValueId takeInput(ValueId input, Interval interval)
    {
        if (!isInt(input) || interval.liesIn(exactInFloats))
        {
            forms_[input] = {isInt(input) ? interval : Interval(), input};
            return input;
        }
        forms_[input] = {interval, noValue, builder_.addValue(old_[input].shape, DataType::WideInt)};
        builder_.offerName(forms_[input].wide, old_[input].name);
        return forms_[input].wide;
    }

    void settle(const Step& step)
    {
        builder_.enterStep(step);
        std::vector<Interval> inputs;
        inputs.reserve(step.inputs.size());
        for (const ValueId input : step.inputs)
            inputs.push_back(interval(input));
        const ValueId x = step.inputs[0], y = step.outputs[0];
        forms_[y].interval = intervalOf(step, inputs, old_[x].shape, builder_.size(step.inputs.back()));
        forms_[y].source = &step;
        if (step.is<prim::TopK>())
            forms_[step.outputs[1]].interval = {0, old_[x].shape[std::get<prim::TopK>(step.op).axis] - 1.};

        if (const auto* wrap = std::get_if<prim::Integer>(&step.op))
            settleWrap(wrap->kind, x, y);
        else if (const std::optional<ValueId> sums = largeSums(step))
            setWide(y, *sums);
        else if (!isInt(y) || (!step.is<prim::Elementwise>() && staysExact(step)))
            keep(step);
        else if (step.is<prim::Elementwise>() && step.epilogue.terms[0].unary())
            settleUnary(step, *step.epilogue.terms[0].unary());
        else if (step.is<prim::Elementwise>())
            settleBinary(step, step.epilogue.terms[0]);
        else
            setWide(y, wideStep(step));
    }

    ValueId giveOutput(ValueId output)
    {
        if (!isInt(output) || (interval(output).liesIn(exactInFloats) && forms_[output].wide == noValue))
            return floats(output);
        builder_.relyOn(wide(output));
        return wide(output);
    }

    WideBuilder& builder() { return builder_; }

private:
    bool isInt(ValueId x) const { return old_[x].type == DataType::Int; }
    bool isExact(ValueId x) { return !isInt(x) || forms_[x].fromFloats || interval(x).liesIn(exactInFloats); }
    bool mayOverflow(ValueId y) { return !interval(y).liesIn(Interval::ofInt32()); }

    Interval interval(ValueId x)
    {
        std::optional<Interval>& known = forms_[x].interval;
        return known ? *known : known.emplace(old_[x].constant ? intervalOf(old_[x]) : Interval());
    }

    /// Rounded, if it is not exact.
    ValueId floats(ValueId x)
    {
        Forms& forms = forms_[x];
        if (forms.floats == noValue && old_[x].constant)
            forms.floats = old_[x].constant.type() == DataType::Float ? x : roundedConstant(old_[x].constant);
        else if (forms.floats == noValue)
            forms.floats = builder_.compute(Kind::ToFloat, forms.wide, forms.wide);
        return forms.floats;
    }

    ValueId roundedConstant(const Tensor& tensor)
    {
        const auto make = [&] { return tensor.converted(DataType::Float); };
        return builder_.addConstant(builder_.constants().derive({"rounded", {tensor}, tensor.size(), make}),
                                    DataType::Int);
    }

    ValueId wide(ValueId x)
    {
        Forms& forms = forms_[x];
        if (forms.wide == noValue && old_[x].constant)
            forms.wide = builder_.wideConstant(old_[x].constant);
        else if (forms.wide == noValue)
            forms.wide = builder_.compute(Kind::FromFloat, forms.floats, forms.floats, mayOverflow(x) && !forms.wraps);
        return forms.wide;
    }

    void setWide(ValueId y, ValueId result)
    {
        forms_[y].interval = mayOverflow(y) ? Interval::ofInt32() : interval(y);
        forms_[y].wide = result;
        builder_.offerName(result, old_[y].name);
    }

    void alias(ValueId y, ValueId x)
    {
        if (old_[x].constant) // too costly to fold, and so not known to the forms
            isExact(x) ? floats(x) : wide(x);
        forms_[y] = forms_[x];
    }

    /// The step as it is, on floats.
    void keep(Step step)
    {
        Forms& result = forms_[step.outputs[0]];
        result.fromFloats = isInt(step.outputs[0]);
        result.wraps = forms_[step.inputs[0]].wraps && step.inputs.size() == 1;
        for (ValueId& input : step.inputs)
            input = floats(input);
        for (const ValueId output : step.outputs)
            forms_[output].floats = output;
        builder_.append(std::move(step));
    }

    /// Open, unless x holds whole numbers: integers that have been moved, and have had a zero point taken off.
    Interval wholeInterval(ValueId x, bool mayShift = true)
    {
        while (!isInt(x) && forms_[x].source && forms_[x].source->isView())
            x = forms_[x].source->inputs[0];
        if (isInt(x))
            return interval(x);
        if (const Tensor& known = old_[x].constant)
            return known.size() > 0 && areWholeNumbers(known) ? spanOf(known) : Interval();
        const Step* step = forms_[x].source;
        const std::optional<Call> call = callOn(step);
        if (!mayShift || !call || !call->is(BinaryKind::Sub))
            return {};
        const Term& term = call->term;
        const Interval a = wholeInterval(step->inputs[term.a], false), b = wholeInterval(step->inputs[term.b], false);
        return {a.low - b.high, a.high - b.low};
    }

    /// For a step that makes integers of a product of bytes, as ConvInteger and MatMulInteger end. None for any other,
    /// and where floats hold every sum.
    std::optional<ValueId> largeSums(const Step& step)
    {
        const ValueId x = step.inputs[0], y = step.outputs[0];
        if (isInt(x) || !isInt(y) || !isUnary(&step, UnaryKind::Truncate) ||
            !isUnary(forms_[x].source, UnaryKind::Round))
            return std::nullopt;
        const Step* product = forms_[forms_[x].source->inputs[0]].source;
        while (product && product->is<prim::Reshape>())
            product = forms_[product->inputs[0]].source;
        if (!product || !(product->is<prim::Conv>() || product->is<prim::MatMul>()))
            return std::nullopt;

        std::vector<ValueId> factors;
        std::vector<double> magnitudes;
        for (const ValueId input : product->inputs)
        {
            const Interval range = wholeInterval(input);
            if (!range.liesIn(byteFactors))
                return std::nullopt;
            factors.push_back(floats(input));
            magnitudes.push_back(range.magnitude());
        }
        const auto* conv = std::get_if<prim::Conv>(&product->op);
        const std::optional<double> gain = conv ? gainOf(*conv) : old_[product->inputs[0]].shape.back() * magnitudes[1];
        if (!gain || magnitudes[0] * *gain <= maxExactInteger)
            return std::nullopt;
        forms_[y].interval = Interval::around(magnitudes[0] * *gain);
        return builder_.move(prim::Reshape{}, {multiplyByDigits(builder_, *product, factors, magnitudes[0], *gain)},
                             old_[y].shape);
    }

    void settleWrap(Kind kind, ValueId x, ValueId y)
    {
        if (kind == Kind::Unsigned && !interval(x).liesIn({0, INT32_MAX - 1}))
        {
            forms_[y].interval = {0, INT32_MAX};
            return setWide(y, builder_.compute(kind, wide(x), wide(x), true));
        }
        alias(y, x);
        forms_[y].wraps = true;
        if (forms_[y].wide != noValue)
            forms_[y].wide = builder_.forgiven(forms_[y].wide);
    }

    void settleUnary(const Step& step, const Unary& function)
    {
        const ValueId x = step.inputs[0], y = step.outputs[0];
        if (isExact(x) && (function.kind != UnaryKind::Affine || interval(y).liesIn(exactInFloats)) &&
            (function.kind != UnaryKind::Affine ||
             interval(x).magnitude() * std::abs(function.alpha) <= maxExactInteger))
            return keep(step);
        const auto clipped = [&](double low, double high) {
            const auto bound = [](double value) { return std::clamp<double>(value, INT32_MIN, INT32_MAX); };
            return builder_.compute(Kind::Min, builder_.compute(Kind::Max, wide(x), bound(low)), bound(high));
        };
        const auto times = [&](double factor) { return builder_.compute(Kind::Mul, wide(x), factor, mayOverflow(y)); };
        switch (function.kind)
        {
        case UnaryKind::Relu: return setWide(y, clipped(0, INT32_MAX));
        case UnaryKind::Clip: return setWide(y, clipped(function.alpha, function.beta));
        case UnaryKind::Sign: return setWide(y, clipped(-1, 1));
        case UnaryKind::Abs: return setWide(y, builder_.compute(Kind::Mul, wide(x), clipped(-1, 1), mayOverflow(y)));
        case UnaryKind::Affine:
            return setWide(y,
                           builder_.compute(Kind::Add, times(function.alpha), double{function.beta}, mayOverflow(y)));
        default: return alias(y, x); // a rounding
        }
    }

    void settleBinary(const Step& step, const Term& term)
    {
        const ValueId a = step.inputs[term.a], b = step.inputs[term.b], y = step.outputs[0];
        const BinaryKind function = std::get<Binary>(term.function).kind;
        const std::optional<Kind> kind = wideKind(function);
        if (kind == Kind::Div || kind == Kind::Remainder || kind == Kind::Modulo)
            return settleDivision(step, *kind, a, b);
        const bool keeps = kind == Kind::KeepIf || kind == Kind::KeepUnless;
        const bool grows = kind == Kind::Add || kind == Kind::Sub || kind == Kind::Mul;
        const bool exact = isExact(a) && (keeps || isExact(b)) && (!grows || interval(y).liesIn(exactInFloats));
        if (!kind || !isInt(a) || (kind != Kind::Pow && (exact || (!keeps && !isInt(b)))))
            return keep(step);

        if (kind == Kind::Pow && !isInt(b))
            return setWide(y, builder_.compute(Kind::RealPow, wide(a), floats(b), true));
        if (keeps)
            return setWide(y, builder_.compute(*kind, wide(a), floats(b)));
        if (function == BinaryKind::PRelu)
            return setWide(y, builder_.compute(Kind::Add, builder_.compute(Kind::Max, wide(a), 0.),
                                               builder_.compute(Kind::Mul, builder_.compute(Kind::Min, wide(a), 0.),
                                                                wide(b), mayOverflow(y))));
        // Exporters write "no bound" as the largest integer of 64 bits.
        const auto operand = [&](ValueId x) {
            const bool isBound = (kind == Kind::Min || kind == Kind::Max) && old_[x].constant && !mayOverflow(y);
            return isBound ? builder_.wideConstant(old_[x].constant, true) : wide(x);
        };
        const ValueId left = operand(a);
        setWide(y, builder_.compute(*kind, left, operand(b), mayOverflow(y) && (grows || kind == Kind::Pow)));
    }

    void settleDivision(const Step& step, Kind kind, ValueId a, ValueId b)
    {
        const ValueId y = step.outputs[0];
        const Interval dividend = interval(a), divisor = interval(b);
        if (kind != Kind::Div && dividend.liesIn({0, divisor.low - 1}) && old_[a].shape == old_[y].shape)
            return alias(y, a);
        const bool mayFail = divisor.holdsZero() || (kind == Kind::Div && mayOverflow(y));
        if (kind == Kind::Modulo && divisor.low > 0)
            forms_[y].interval = {0, divisor.high - 1};
        if (divisor.holdsZero())
            forms_[y].interval = Interval::around(kind == Kind::Div ? dividend.magnitude() : divisor.magnitude());
        if (mayFail || !dividend.liesIn(dividesInFloats) || !divisor.liesIn(dividesInFloats))
        {
            int exponent = 0;
            const bool takesLowBits =
                kind == Kind::Modulo && divisor.low == divisor.high && std::frexp(divisor.low, &exponent) == 0.5;
            const ValueId left = takesLowBits ? builder_.forgiven(wide(a)) : wide(a);
            return setWide(y, builder_.compute(kind, left, wide(b), mayFail));
        }
        if (kind != Kind::Div)
            return keep(step);
        // OpenCL may miss a quotient by a few units in the last place. Half a unit more in the dividend keeps an exact
        // quotient from falling just short of its integer.
        const std::vector<Term> terms = {{Unary{UnaryKind::Clip, -0.5f, 0.5f}},
                                         {Binary{BinaryKind::Add}, Expression::term(0), Expression::result},
                                         {Binary{BinaryKind::Div}, Expression::term(1), Expression::operand(0)},
                                         {Unary{UnaryKind::Truncate}, Expression::term(2)}};
        keep({step.name, step.op, {a, b}, step.outputs, step.precision, {terms, 1}});
    }

    /// For a step that is not element-wise.
    bool staysExact(const Step& step)
    {
        const auto* reduce = std::get_if<prim::Reduce>(&step.op);
        const auto* scatter = std::get_if<prim::Scatter>(&step.op);
        const bool grows = step.is<prim::CumSum>() || (reduce && reduce->kind == ReduceKind::Sum) ||
                           (scatter && (scatter->kind == ScatterKind::Add || scatter->kind == ScatterKind::Mul));
        for (size_t index = 0; index < step.inputs.size(); ++index)
            if ((index != 1 || step.is<prim::Concat>()) && !isExact(step.inputs[index]))
                return false;
        return !grows || interval(step.outputs[0]).liesIn(exactInFloats);
    }

    ValueId wideStep(const Step& step)
    {
        const ValueId x = wide(step.inputs[0]), y = step.outputs[0];
        if (const auto* reduce = std::get_if<prim::Reduce>(&step.op))
        {
            const bool sums = reduce->kind == ReduceKind::Sum;
            const Kind kind = sums ? Kind::Add : reduce->kind == ReduceKind::Max ? Kind::Max : Kind::Min;
            return builder_.reduceWide(kind, x, reduce->first, reduce->last, sums && mayOverflow(y));
        }
        if (const auto* sum = std::get_if<prim::CumSum>(&step.op))
            return builder_.sumSoFarWide(*sum, x, mayOverflow(y));
        if (const auto* scatter = std::get_if<prim::Scatter>(&step.op))
            return wideScatter(step, scatter->kind);
        if (const auto* topK = std::get_if<prim::TopK>(&step.op))
            return wideTopK(step, *topK);
        if (const auto* resample = std::get_if<prim::Resample>(&step.op))
            return wideResample(*resample, x, old_[y].shape);

        std::vector<ValueId> inputs = {x};
        for (size_t index = 1; index < step.inputs.size(); ++index)
            inputs.push_back(step.is<prim::Concat>() ? wide(step.inputs[index]) : floats(step.inputs[index]));
        return builder_.move(step.op, inputs, old_[y].shape);
    }

    ValueId wideScatter(const Step& step, ScatterKind kind)
    {
        const ValueId x = step.inputs[0], indices = floats(step.inputs[1]), updates = step.inputs[2];
        const Shape& shape = old_[x].shape;
        if (kind == ScatterKind::Min || kind == ScatterKind::Max)
            for (const ValueId compared : {x, updates})
                builder_.relyOn(wide(compared));
        const ValueId y = builder_.move(prim::Scatter{kind, true}, {wide(x), indices, wide(updates)}, shape);
        if (mayOverflow(step.outputs[0]) && (kind == ScatterKind::Add || kind == ScatterKind::Mul))
        {
            // The same in floats is rough, but far from a result that has wrapped around.
            const auto rough = [&](ValueId bits) {
                return builder_.step(prim::Integer{Kind::ToFloat}, {bits, bits}, builder_.shape(bits));
            };
            const ValueId twin =
                builder_.step(prim::Scatter{kind}, {rough(wide(x)), indices, rough(wide(updates))}, shape);
            const ValueId gap = builder_.unary(builder_.binary(BinaryKind::Sub, twin, rough(y)), {UnaryKind::Abs});
            builder_.doubt(y, builder_.binary(BinaryKind::Less, builder_.scalar(0x1p31f), gap));
        }
        return y;
    }

    /// Sorts by the low halves, and then picks by the high ones, which keeps the order of equal values.
    ValueId wideTopK(const Step& step, const prim::TopK& op)
    {
        const Shape &shape = old_[step.inputs[0]].shape, &result = old_[step.outputs[0]].shape;
        const int outer = elementCount(shape, 0, op.axis), inner = elementCount(shape, op.axis + 1);
        const Shape all = {outer, shape[op.axis], inner}, best = {outer, result[op.axis], inner};
        const auto order = [&](ValueId keys, const Shape& kept, bool preferLast) {
            const std::vector<ValueId> outputs = {builder_.addValue(kept, DataType::Int),
                                                  builder_.addValue(kept, DataType::Int)};
            builder_.addStep(prim::TopK{1, op.largest, preferLast}, {keys}, outputs);
            return outputs[1];
        };
        const auto pick = [&](ValueId from, ValueId at) {
            return builder_.step(prim::GatherElements{}, {from, at}, builder_.shape(at), builder_.type(from));
        };
        const ValueId x = builder_.move(prim::Reshape{}, {wide(step.inputs[0])}, all);
        const auto [high, low] = builder_.split(x);
        const ValueId byLow = order(low, all, op.preferLast),
                      indices = pick(byLow, order(pick(high, byLow), best, false));
        forms_[step.outputs[1]].floats = builder_.reshape(indices, result);
        return builder_.move(prim::Reshape{}, {pick(x, indices)}, result);
    }

    ValueId wideResample(prim::Resample op, ValueId x, const Shape& shape)
    {
        const auto [high, low] = builder_.split(x);
        const float fill = op.fill, highFill = op.fill = std::floor(fill / 65536);
        const ValueId movedHigh = builder_.step(op, {high}, shape, DataType::Int);
        op.fill = fill - 65536 * highFill;
        return builder_.join(movedHigh, builder_.step(op, {low}, shape, DataType::Int));
    }

    const std::vector<SizedValue>& old_;
    std::vector<Forms> forms_;
    WideBuilder builder_;
};

} // namespace

std::vector<Fault> settleIntegers(Schedule& schedule, Constants& constants, const std::vector<Interval>& inputs)
{
    Settler settler(schedule, constants);
    for (size_t index = 0; index < inputs.size(); ++index)
        schedule.inputs[index] = settler.takeInput(schedule.inputs[index], inputs[index]);
    for (const Step& step : schedule.steps)
        withPlace("node \"" + step.name + '"', [&] { settler.settle(step); });
    for (ValueId& output : schedule.outputs)
        output = settler.giveOutput(output);
    std::vector<Fault> faults = settler.builder().faults();
    for (Fault& fault : faults)
        fault.flags = settler.builder().anyOf(fault.flags);
    schedule = settler.builder().finish(std::move(schedule.inputs), std::move(schedule.outputs));
    return faults;
}

} // namespace cv::oclnet::graph
