#pragma once

#include "graph/schedule.hpp"

#include <functional>

namespace cv::oclnet::graph {

/// Removes the steps that the outputs do not need. Values keep their ids.
void dropUnusedSteps(Schedule& schedule);

/// One pass of rewriting over a schedule.
///
/// A rule merges an earlier step into the one in hand by doing that step's work too and reading its inputs. The earlier
/// one is then unused, and goes at the end of the pass. So a merged step runs where the later one did, when all that
/// either of them reads is there.
class Rewriter
{
public:
    using Rule = std::function<void(Rewriter&, Step&)>;

    /// Lets `rule` change each step in turn.
    static void run(Schedule& schedule, const Rule& rule);

    const SizedValue& value(ValueId id) const { return schedule_.values[id]; }
    const Shape& shape(ValueId id) const { return schedule_.shape(id); }

    /// The step that computes `value`, if `reader` alone reads it and may be merged with it; else null.
    /// The pointer is good until the next insert().
    const Step* feeder(ValueId value, const Step& reader) const;

    /// Puts a step before the one in hand, with a new value of `shape` as its output, and returns that value.
    ValueId insert(Step step, Shape shape);

private:
    explicit Rewriter(Schedule& schedule);
    void append(Step step);

    Schedule& schedule_;
    std::vector<Step> done_;
    std::vector<int> readers_, producers_; ///< for each value; the latter index done_, or are -1
};

/// One link of a chain, seen from one of the inputs of a step that has no other link.
struct Link
{
    prim::Stage stage;       ///< swapped, if that input is the second argument
    ValueId other = noValue; ///< the other argument of a binary function

    const Unary* unary() const { return std::get_if<Unary>(&stage.function); }
    bool is(BinaryKind kind) const { return !unary() && std::get<Binary>(stage.function).kind == kind; }
};

/// Nothing unless the step is an element-wise one of one stage, and has that input.
std::optional<Link> linkFrom(const Step& step, size_t input);

} // namespace cv::oclnet::graph
