#pragma once

#include "graph/builder.hpp"

#include <functional>

namespace cv::oclnet::graph {

/// Removes the steps that the outputs do not need. Values keep their ids.
void dropUnusedSteps(Schedule& schedule);

/// One pass of rewriting over a schedule. What a rule builds goes before the step in hand, under that step's name.
///
/// A rule merges an earlier step into the one in hand by doing that step's work too and reading its inputs. The earlier
/// one is then unused, and goes at the end of the pass. So a merged step runs where the later one did, when all that
/// either of them reads is there.
class Rewriter : public ScheduleBuilder
{
public:
    using Rule = std::function<void(Rewriter&, Step&)>;

    /// Lets `rule` change or replace each step in turn.
    static void run(Schedule& schedule, Constants& constants, const Rule& rule);

    /// The step that computes `value`, if its precision lets it be merged with the step in hand; else null.
    const Step* producer(ValueId value) const;
    /// The same, if `value` also has just one reader and is no output.
    const Step* feeder(ValueId value) const;
    /// What `value` has been replaced by, or else itself.
    ValueId current(ValueId value) const;

    /// Later steps and the outputs get `with` in place of `old`, which is a result of this step or of a later one.
    void replace(ValueId old, ValueId with);
    /// Appends a copy of a step that has one output, and returns the copy's, which has the shape of the original's.
    ValueId repeat(Step step, DataType type = DataType::Float);
    /// Takes x through copies of these views, from the first on.
    ValueId view(ValueId x, const std::vector<const Step*>& views);

private:
    Rewriter(Schedule& schedule, Constants& constants);
    void noteNewSteps();

    std::vector<int> readers_;
    std::vector<const Step*> producers_;
    std::unordered_map<ValueId, ValueId> replacements_;
    size_t noted_ = 0;
    ValueId firstNew_ = 0; ///< of the values that were made for the step in hand
    PrecisionHint precision_ = PrecisionHint::None;
};

/// An element-wise step of one function, seen from one of its inputs.
struct Call
{
    Term term;
    ValueId x = noValue, other = noValue; ///< a unary function has no other
    bool swapped = false;                 ///< x is the second argument

    bool is(BinaryKind kind) const { return term.is(kind); }
    bool is(UnaryKind kind) const { return term.unary() && term.unary()->kind == kind; }
};

/// Nothing unless there is a step, of that kind and with that input.
std::optional<Call> callOn(const Step* step, size_t input = 0);

/// The value of a constant that has one element.
std::optional<float> numberIn(const ScheduleBuilder& builder, ValueId value);

/// For a tensor of `operand` that broadcasts to `from`: the shape under which it broadcasts to `to`, a reshape of
/// `from`, and meets the same elements. Nothing if there is none.
std::optional<Shape> reshapedOperand(const Shape& operand, const Shape& from, const Shape& to);

/// The largest magnitude among weights. It is worked out once for a model.
float largestMagnitude(const Tensor& weights, Constants& constants);

} // namespace cv::oclnet::graph
