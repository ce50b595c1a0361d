#include "graph/builder.hpp"

#include "base/error.hpp"
#include "graph/fold.hpp"
#include "graph/whole_weights.hpp"

#include <algorithm>
#include <numeric>

namespace cv::oclnet::graph {

namespace {

std::string recipeOf(const prim::Strided& view, const Shape& shape)
{
    std::string recipe = "strided " + toString(shape) + " from " + toString(view.start);
    for (const prim::Strided::Axis& axis : view.axes)
        recipe += " " + std::to_string(axis.source) + "*" + std::to_string(axis.step);
    return recipe;
}

DataType resultType(BinaryKind kind, DataType a, DataType b)
{
    if (functionOf(kind).has(trait::Truth))
        return DataType::Int;
    return functionOf(kind).has(trait::LikeFirst) || a == b ? a : DataType::Float;
}

/// No tensor if one of them is too large.
Tensor asExactFloats(const Tensor& integers)
{
    const auto isExact = [](int64_t value) { return value <= maxExactInteger && value >= -maxExactInteger; };
    return std::all_of(integers.ints().begin(), integers.ints().end(), isExact) ? integers.converted(DataType::Float)
                                                                                : Tensor();
}

} // namespace

int checkedSize(int64_t size)
{
    if (size < 0 || size > maxElements)
        fail("a size of ", size, " is not between 0 and the limit of ", maxElements);
    return static_cast<int>(size);
}

Shape broadcastShape(const Shape& a, const Shape& b)
{
    Shape result = a.size() > b.size() ? a : b;
    const Shape& shorter = a.size() > b.size() ? b : a;
    auto size = result.end() - static_cast<ptrdiff_t>(shorter.size());
    for (const int other : shorter)
    {
        if (*size == 1)
            *size = other;
        else if (other != 1 && other != *size)
            fail("the shapes ", toString(a), " and ", toString(b), " do not broadcast");
        ++size;
    }
    return result;
}

prim::Strided identityView(int rank)
{
    prim::Strided view{std::vector<int>(rank), {}};
    for (int axis = 0; axis < rank; ++axis)
        view.axes.push_back({axis, 1});
    return view;
}

ValueId ScheduleBuilder::beforeReshape(ValueId x) const
{
    const auto found = reshapeSources_.find(x);
    return found == reshapeSources_.end() ? x : found->second;
}

void ScheduleBuilder::enter(const std::string& nodeName, PrecisionHint precision)
{
    constexpr size_t longestName = 256; // every step of the node holds a copy
    stepName_ = nodeName.substr(0, longestName);
    precision_ = precision;
}

void ScheduleBuilder::adopt(std::vector<SizedValue> values)
{
    values_.assign(std::make_move_iterator(values.begin()), std::make_move_iterator(values.end()));
}

void ScheduleBuilder::offerName(ValueId x, const std::string& name)
{
    if (values_[x].name.empty())
        values_[x].name = name;
}

ValueId ScheduleBuilder::addValue(Shape shape, DataType type)
{
    if (shape.size() > maxRank)
        fail("a tensor of rank ", shape.size(), " is over the limit of ", maxRank, " axes");
    Tensor constant;
    if (elementCount(shape) == 0)
        constant = Tensor::ofFloats(shape, {}).converted(type);
    values_.push_back({std::move(shape), type, std::move(constant)});
    return nextValue() - 1;
}

ValueId ScheduleBuilder::addConstant(Tensor tensor)
{
    const ValueId value = addValue(tensor.shape(), tensor.type());
    values_[value].constant = std::move(tensor);
    return value;
}

ValueId ScheduleBuilder::addConstant(Tensor tensor, DataType type)
{
    const ValueId value = addConstant(std::move(tensor));
    values_[value].type = type;
    return value;
}

ValueId ScheduleBuilder::scalar(float value, DataType type)
{
    const auto make = [&] { return Tensor::ofFloats({}, {value}).converted(type); };
    return addConstant(constants_.derive({text("scalar ", int(type), " ", std::hexfloat, value), {}, 1, make}));
}

ValueId ScheduleBuilder::integer(int64_t value)
{
    return addConstant(
        constants_.derive({text("integer ", value), {}, 1, [&] { return Tensor::ofInts({}, {value}); }}));
}

ValueId ScheduleBuilder::forBackEnd(ValueId x)
{
    if (size(x) == 0)
        fail("the tensor of ", toString(shape(x)), " is empty, which is supported only in shape arithmetic");
    const Tensor& known = constant(x);
    if (!known || known.type() == DataType::Float)
        return x;
    const Tensor floats =
        constants_.derive({"exact floats", {known}, known.size(), [&] { return asExactFloats(known); }});
    if (!floats)
        return x;
    const ValueId result = addConstant(floats, DataType::Int);
    values_[result].name = values_[x].name;
    return result;
}

void ScheduleBuilder::addStep(Primitive op, std::vector<ValueId> inputs, std::vector<ValueId> outputs)
{
    if (steps_.size() >= maxSteps)
        fail("the model is over the limit of ", maxSteps, " steps");
    for (ValueId& input : inputs)
        input = forBackEnd(input);
    steps_.push_back({stepName_, std::move(op), std::move(inputs), std::move(outputs), precision_});
}

void ScheduleBuilder::append(Step step)
{
    steps_.push_back(std::move(step));
}

ValueId ScheduleBuilder::elementwise(std::vector<Term> terms, std::vector<ValueId> inputs, const Shape& shape,
                                     DataType type)
{
    Expression expression{std::move(terms), static_cast<int>(inputs.size()) - 1};
    const ValueId result = step(prim::Elementwise{}, std::move(inputs), shape, type);
    if (size(result) != 0)
        steps_.back().epilogue = std::move(expression);
    return result;
}

ValueId ScheduleBuilder::step(Primitive op, std::vector<ValueId> inputs, Shape shape, DataType type)
{
    const ValueId result = addValue(std::move(shape), type);
    if (size(result) != 0)
        addStep(std::move(op), std::move(inputs), {result});
    return result;
}

ValueId ScheduleBuilder::tryFold(const std::string& recipe, const std::vector<ValueId>& inputs, int64_t cost,
                                 const Fold& fold)
{
    std::vector<Tensor> sources;
    for (const ValueId input : inputs)
    {
        // step() deals with empty tensors.
        if (!constant(input) || size(input) == 0 || cost == 0)
            return noValue;
        sources.push_back(constant(input));
    }
    Tensor result = constants_.tryDerive({recipe, sources, cost, [&] { return fold(sources); }});
    return result ? addConstant(std::move(result)) : noValue;
}

ValueId ScheduleBuilder::reshape(ValueId x, const Shape& shape)
{
    if (elementCount(shape) != size(x))
        fail("cannot reshape ", toString(this->shape(x)), " to ", toString(shape));
    if (shape == this->shape(x))
        return x;
    if (constant(x))
        return addConstant(constant(x).reshaped(shape));
    const ValueId source = beforeReshape(x);
    if (shape == this->shape(source))
        return source;
    const ValueId result = step(prim::Reshape{}, {source}, shape, type(x));
    if (mergeReshapes_)
        reshapeSources_[result] = source;
    return result;
}

ValueId ScheduleBuilder::withRank(ValueId x, size_t rank)
{
    Shape longer = shape(x);
    longer.insert(longer.begin(), rank - longer.size(), 1);
    return reshape(x, longer);
}

ValueId ScheduleBuilder::strided(ValueId x, const prim::Strided& view, const Shape& shape)
{
    if (shape == this->shape(x) && view.keepsOrder(shape))
        return x;
    const ValueId folded = tryFold(recipeOf(view, shape), {x}, elementCount(shape),
                                   [&](const auto& known) { return fold::strided(view, known[0], shape); });
    return folded != noValue ? folded : step(view, {x}, shape, type(x));
}

ValueId ScheduleBuilder::transpose(ValueId x, const std::vector<int>& order)
{
    prim::Strided view = identityView(rank(x));
    Shape result;
    for (size_t axis = 0; axis < order.size(); ++axis)
    {
        view.axes[axis].source = order[axis];
        result.push_back(shape(x)[order[axis]]);
    }
    return strided(x, view, result);
}

ValueId ScheduleBuilder::slice(ValueId x, int axis, int start, int count, int stride)
{
    prim::Strided view = identityView(rank(x));
    view.start[axis] = start;
    view.axes[axis].step = count > 1 ? stride : 1;
    Shape result = shape(x);
    result[axis] = count;
    return strided(x, view, result);
}

ValueId ScheduleBuilder::broadcast(ValueId x, const Shape& shape)
{
    x = withRank(x, shape.size());
    prim::Strided view = identityView(rank(x));
    for (int axis = 0; axis < rank(x); ++axis)
        if (this->shape(x)[axis] != shape[axis])
            view.axes[axis].step = 0;
    return strided(x, view, shape);
}

ValueId ScheduleBuilder::concat(const std::vector<ValueId>& parts, int axis)
{
    std::vector<ValueId> filled;
    std::copy_if(parts.begin(), parts.end(), std::back_inserter(filled), [&](ValueId x) { return size(x) != 0; });
    const ValueId first = filled.empty() ? parts[0] : filled[0];
    Shape result = shape(first);
    int64_t length = 0;
    for (const ValueId part : parts)
    {
        result[axis] = rank(part) == rank(first) ? shape(part)[axis] : -1;
        if (shape(part) != result)
            fail("cannot join ", toString(shape(first)), " and ", toString(shape(part)), " along axis ", axis);
        if (size(part) != 0 && type(part) != type(first))
            fail("cannot join integers and floats");
        length += result[axis];
    }
    result[axis] = checkedSize(length);
    if (filled.empty())
        return addValue(result, type(first));
    if (filled.size() == 1)
        return first;
    const ValueId folded = tryFold("concat " + std::to_string(axis), filled, elementCount(result),
                                   [&](const auto& known) { return fold::concat(known, axis, result); });
    return folded != noValue ? folded : step(prim::Concat{axis}, filled, result, type(first));
}

ValueId ScheduleBuilder::gather(ValueId x, ValueId indices, int axis)
{
    const int length = shape(x)[axis], count = size(indices);
    Shape result = shape(x);
    result.insert(result.erase(result.begin() + axis), shape(indices).begin(), shape(indices).end());
    if (const Tensor& known = constant(indices))
    {
        constants_.spend(count);
        for (const int64_t index : known.ints())
            if (index < -length || index >= length)
                fail("index ", index, " is out of range for axis ", axis, " of ", toString(shape(x)));
        if (count == 1)
            return reshape(slice(x, axis, static_cast<int>((known.ints()[0] + length) % length), 1), result);
    }
    else if (length > maxExactInteger)
        fail("indexes an axis of ", length, ", but integers are exact only up to ", maxExactInteger, " at run time");

    const int outer = elementCount(shape(x), 0, axis), inner = elementCount(shape(x), axis + 1);
    const std::vector<ValueId> inputs = {reshape(x, {outer, length, inner}), reshape(indices, {count})};
    const Shape flat = {outer, count, inner};
    const ValueId folded = tryFold("gather", inputs, elementCount(flat),
                                   [&](const auto& known) { return fold::gather(known[0], known[1], flat); });
    return reshape(folded != noValue ? folded : step(prim::Gather{}, inputs, flat, type(x)), result);
}

ValueId ScheduleBuilder::cast(ValueId x, DataType to)
{
    if (type(x) == to)
        return x;
    const ValueId folded = tryFold("cast", {x}, size(x), [&](const auto& known) { return known[0].converted(to); });
    if (folded != noValue)
        return folded;
    if (to == DataType::Float)
        return step(prim::Reshape{}, {x}, shape(x), to);
    return elementwise({{Unary{UnaryKind::Truncate}}}, {x}, shape(x), to);
}

ValueId ScheduleBuilder::unary(ValueId x, const Unary& function)
{
    if (function.kind == UnaryKind::Identity)
        return x;
    const std::string recipe =
        text("unary ", int(function.kind), std::hexfloat, " ", function.alpha, " ", function.beta);
    const DataType resulting = functionOf(function.kind).has(trait::Truth) ? DataType::Int : type(x);
    const ValueId folded = tryFold(
        recipe, {x}, size(x), [&](const auto& known) { return fold::unary(function, known[0]).converted(resulting); });
    return folded != noValue ? folded : elementwise({{function}}, {x}, shape(x), resulting);
}

ValueId ScheduleBuilder::binary(BinaryKind kind, ValueId a, ValueId b)
{
    const Shape result = broadcastShape(shape(a), shape(b));
    const DataType resulting = resultType(kind, type(a), type(b));
    a = withRank(a, result.size());
    b = withRank(b, result.size());
    const ValueId folded =
        tryFold("binary " + std::to_string(int(kind)), {a, b}, elementCount(result),
                [&](const auto& known) { return fold::binary(kind, known[0], known[1], result).converted(resulting); });
    if (folded != noValue)
        return folded;

    // The operand that flows comes first, and the small or constant one joins it.
    const bool swapped = size(a) != size(b) ? size(a) < size(b) : constant(a) && !constant(b);
    Term term{Binary{kind}, Expression::result, Expression::operand(0)};
    if (swapped)
    {
        std::swap(a, b);
        std::swap(term.a, term.b);
    }
    return elementwise({term}, {a, b}, result, resulting);
}

ValueId ScheduleBuilder::select(ValueId condition, ValueId a, ValueId b)
{
    const ValueId chosen = binary(BinaryKind::KeepIf, a, condition);
    return binary(BinaryKind::Add, chosen, binary(BinaryKind::KeepUnless, b, condition));
}

ValueId ScheduleBuilder::reduce(ReduceKind kind, ValueId x, int first, int last)
{
    const bool integers = type(x) == DataType::Int;
    if (kind == ReduceKind::L2 && integers)
        fail("the L2 norm of integers is not supported; cast to float first");
    if (kind == ReduceKind::L2 && constant(x))
        return unary(reduce(ReduceKind::Sum, binary(BinaryKind::Mul, x, x), first, last), {UnaryKind::Sqrt});

    Shape result = shape(x);
    std::fill(result.begin() + first, result.begin() + last, 1);
    if (kind == ReduceKind::Mean && constant(x))
    {
        const ValueId sum = reduce(ReduceKind::Sum, x, first, last);
        return binary(BinaryKind::Div, sum, scalar(static_cast<float>(elementCount(shape(x), first, last)), type(x)));
    }
    const BinaryKind combine = kind == ReduceKind::Max   ? BinaryKind::Max
                               : kind == ReduceKind::Min ? BinaryKind::Min
                                                         : BinaryKind::Add;
    const ValueId folded = tryFold(text("reduce ", int(kind), " ", first, " ", last), {x}, size(x),
                                   [&](const auto& known) { return fold::reduce(combine, known[0], first, last); });
    return folded != noValue ? folded : step(prim::Reduce{kind, first, last}, {x}, result, type(x));
}

ValueId ScheduleBuilder::anyOf(ValueId flags)
{
    flags = cast(reshape(flags, {size(flags)}), DataType::Float);
    return size(flags) == 1 ? flags : reduce(ReduceKind::Max, flags, 0, 1);
}

ValueId ScheduleBuilder::matMul(ValueId a, ValueId b)
{
    Shape result = shape(a);
    result.back() = shape(b).back();
    constexpr int productsForAnElement = 16; // about what writing one costs
    const int64_t cost = int64_t{elementCount(result)} * (1 + shape(a).back() / productsForAnElement);
    // Sums of bytes may outgrow floats. As a step, they are made exact along with the other integers.
    const auto isWhole = [&](ValueId x) { return constant(x) && areWholeNumbers(constant(x)); };
    if (precision_ == PrecisionHint::Single && isWhole(a) && isWhole(b))
        return step(prim::MatMul{}, {a, b}, result);
    const ValueId folded =
        tryFold("product", {a, b}, cost, [&](const auto& known) { return fold::matMul(known[0], known[1], result); });
    return folded != noValue ? folded : step(prim::MatMul{}, {a, b}, result);
}

Schedule ScheduleBuilder::finish(std::vector<ValueId> inputs, std::vector<ValueId> outputs)
{
    Schedule schedule{{}, {}, std::move(inputs), std::move(outputs)};
    schedule.steps.assign(std::make_move_iterator(steps_.begin()), std::make_move_iterator(steps_.end()));
    schedule.values.reserve(values_.size());
    for (SizedValue& value : values_)
    {
        if (value.shape.empty())
        {
            value.shape = {1};
            if (value.constant)
                value.constant = value.constant.reshaped(value.shape);
        }
        schedule.values.push_back(std::move(value));
    }
    return schedule;
}

} // namespace cv::oclnet::graph
