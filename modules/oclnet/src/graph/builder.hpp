#pragma once

#include "graph/constants.hpp"
#include "graph/schedule.hpp"

#include <deque>

namespace cv::oclnet::graph {

/// The largest integer up to which a float holds them all.
constexpr int64_t maxExactInteger = 1 << 24;
constexpr size_t maxSteps = 1 << 19;

/// One size of a shape. Fails unless it lies between 0 and maxElements.
int checkedSize(int64_t size);

/// The shape that both broadcast to.
Shape broadcastShape(const Shape& a, const Shape& b);

/// A view of a whole tensor as it lies.
prim::Strided identityView(int rank);

/// Writes a schedule. Each operation is computed at once if its operands are constants, returns its operand if it would
/// change nothing, and otherwise appends a step. Until finish(), a value may have rank 0 or, as a constant, no
/// elements. Axes are in range and not negative.
class ScheduleBuilder
{
public:
    /// With `mergeReshapes`, a reshape of a reshape reads what the first one read.
    ScheduleBuilder(Constants& constants, bool mergeReshapes) : constants_(constants), mergeReshapes_(mergeReshapes) {}

    Constants& constants() const { return constants_; }
    /// References stay valid while values are added.
    const Shape& shape(ValueId x) const { return values_[x].shape; }
    int rank(ValueId x) const { return static_cast<int>(shape(x).size()); }
    int size(ValueId x) const { return elementCount(shape(x)); }
    DataType type(ValueId x) const { return values_[x].type; }
    /// No tensor unless the value is known.
    const Tensor& constant(ValueId x) const { return values_[x].constant; }
    /// What x is a reshape of, or else x.
    ValueId beforeReshape(ValueId x) const;
    ValueId nextValue() const { return static_cast<ValueId>(values_.size()); }

    /// Steps from now on come from this node.
    void enter(const std::string& nodeName, PrecisionHint precision);
    const std::string& name(ValueId x) const { return values_[x].name; }
    /// A value keeps the first name that it gets.
    void offerName(ValueId x, const std::string& name);

    ValueId addValue(Shape shape, DataType type);
    ValueId addConstant(Tensor tensor);
    /// Floats that stand for another type, as a back end holds that.
    ValueId addConstant(Tensor tensor, DataType type);
    ValueId scalar(float value, DataType type = DataType::Float);
    ValueId integer(int64_t value);
    /// Appends a step whatever its inputs are.
    void addStep(Primitive op, std::vector<ValueId> inputs, std::vector<ValueId> outputs);
    /// Appends a step that is complete, and has the name and precision that it should have.
    void append(Step step);
    /// As addStep(), with one new value as its output. If that has no elements, there is no step.
    ValueId step(Primitive op, std::vector<ValueId> inputs, Shape shape, DataType type = DataType::Float);

    using Fold = std::function<Tensor(const std::vector<Tensor>&)>;
    /// The result of `fold` if all inputs are constants and it is not too costly, or else noValue.
    ValueId tryFold(const std::string& recipe, const std::vector<ValueId>& inputs, int64_t cost, const Fold& fold);
    /// An element-wise step on inputs of one rank, whose first is the expression's result and the others its operands.
    ValueId elementwise(std::vector<Term> terms, std::vector<ValueId> inputs, const Shape& shape, DataType type);

    ValueId reshape(ValueId x, const Shape& shape);
    /// Puts axes of size 1 in front.
    ValueId withRank(ValueId x, size_t rank);
    ValueId strided(ValueId x, const prim::Strided& view, const Shape& shape);
    ValueId transpose(ValueId x, const std::vector<int>& order);
    ValueId slice(ValueId x, int axis, int start, int count, int stride = 1);
    ValueId broadcast(ValueId x, const Shape& shape);
    ValueId concat(const std::vector<ValueId>& parts, int axis);
    /// The indices' axes take the place of `axis`.
    ValueId gather(ValueId x, ValueId indices, int axis);

    ValueId cast(ValueId x, DataType to);
    ValueId unary(ValueId x, const Unary& function);
    ValueId binary(BinaryKind kind, ValueId a, ValueId b);
    ValueId select(ValueId condition, ValueId a, ValueId b);
    /// Over the axes [first, last), which stay with size 1.
    ValueId reduce(ReduceKind kind, ValueId x, int first, int last);
    /// A list of one float: the largest of flags that are 0 or 1.
    ValueId anyOf(ValueId flags);
    /// As prim::MatMul.
    ValueId matMul(ValueId a, ValueId b);

    /// x as a back end can hold it: not empty and, if it is a constant that floats can hold, as floats.
    ValueId forBackEnd(ValueId x);
    /// The outputs have passed forBackEnd().
    Schedule finish(std::vector<ValueId> inputs, std::vector<ValueId> outputs);

protected:
    /// Starts from the values of a schedule, which keep their ids.
    void adopt(std::vector<SizedValue> values);
    /// References stay valid while steps are added.
    const std::deque<Step>& steps() const { return steps_; }

private:
    Constants& constants_;
    bool mergeReshapes_;
    std::deque<SizedValue> values_;
    std::deque<Step> steps_;
    std::unordered_map<ValueId, ValueId> reshapeSources_;
    std::string stepName_;
    PrecisionHint precision_ = PrecisionHint::None;
};

} // namespace cv::oclnet::graph
