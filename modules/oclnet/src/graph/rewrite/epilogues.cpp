// Each step that can have an epilogue takes over the element-wise steps after it, as far as nothing else needs their
// values. It looks through views on the way: f(view(x), y) is view(f(x, y seen from x's side)).
#include "graph/rewrite/rewriter.hpp"
#include "graph/rewrite/rewrites.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace cv::oclnet::graph {
namespace {

/// Writes several element-wise steps as one expression.
class ExpressionWriter
{
public:
    explicit ExpressionWriter(ValueId result) : slots_{{result, Expression::result}} {}

    const Expression& expression() const { return expression_; }
    const std::vector<ValueId>& operands() const { return operands_; }

    /// False if the expression is then over a limit, and of no use.
    bool append(const Step& step)
    {
        int slots[Expression::slots] = {};
        for (size_t input = 0; input < step.inputs.size(); ++input)
            slots[input] = slotOf(step.inputs[input]);
        for (int index = 0; index < step.epilogue.size(); ++index)
        {
            const Term& term = step.epilogue.terms[index];
            expression_.terms.push_back({term.function, slots[term.a], slots[term.b]});
            slots[Expression::term(index)] = expression_.last();
        }
        slots_[step.outputs[0]] = expression_.last();
        return expression_.size() <= Expression::maxTerms && expression_.operands <= Expression::maxOperands;
    }

    /// From now on the answer so far goes by another name, and no earlier value is known.
    void continueAs(ValueId value) { slots_ = {{value, expression_.last()}}; }

private:
    int slotOf(ValueId value)
    {
        const auto [entry, isNew] = slots_.emplace(value, Expression::operand(expression_.operands));
        if (isNew)
        {
            operands_.push_back(value);
            ++expression_.operands;
        }
        return entry->second;
    }

    Expression expression_;
    std::vector<ValueId> operands_;
    std::map<ValueId, int> slots_;
};

/// An operand as it must be seen before a view: reshaped, or with its axes in another order.
struct Undoing
{
    Shape shape;
    std::vector<int> order;
};

/// A step with what it takes over.
struct Group
{
    std::vector<size_t> members; ///< indices of steps, the main one first
    Step fused;                  ///< without its operands
    std::vector<Step> views;
    std::vector<std::pair<ValueId, std::vector<Undoing>>> operands;
};

class GroupFinder
{
public:
    explicit GroupFinder(const Schedule& schedule)
        : schedule_(schedule), counts_(readerCounts(schedule)), readers_(schedule.values.size()),
          taken_(schedule.steps.size())
    {
        for (size_t index = 0; index < schedule.steps.size(); ++index)
            for (const ValueId input : schedule.steps[index].inputs)
                readers_[input].push_back(index);
    }

    /// By the value that each group ends in.
    std::unordered_map<ValueId, Group> findAll()
    {
        std::unordered_map<ValueId, Group> groups;
        for (size_t index = 0; index < schedule_.steps.size(); ++index)
        {
            if (taken_[index] || !takesEpilogue(schedule_.steps[index].op))
                continue;
            Group group = grow(index);
            for (const size_t member : group.members)
                taken_[member] = true;
            if (group.members.size() > 1)
                groups[schedule_.steps[group.members.back()].outputs[0]] = std::move(group);
        }
        return groups;
    }

private:
    static constexpr size_t maxViews = 4;

    /// How an operand of `shape` gets back through the views, the last one first.
    std::optional<std::vector<Undoing>> undo(Shape shape, const std::vector<Step>& views) const
    {
        std::vector<Undoing> undoings;
        for (auto view = views.rbegin(); view != views.rend(); ++view)
        {
            const Shape &before = schedule_.shape(view->inputs[0]), &after = schedule_.shape(view->outputs[0]);
            Undoing& undoing = undoings.emplace_back();
            if (elementCount(shape) == 1)
                undoing.shape = Shape(before.size(), 1);
            else if (view->is<prim::Reshape>())
                undoing.shape = reshapedOperand(shape, after, before).value_or(Shape());
            else if (const auto order = std::get<prim::Strided>(view->op).asTransposition(before, after))
            {
                undoing.order = inverseOrder(*order);
                for (const int axis : undoing.order)
                    undoing.shape.push_back(shape[axis]);
            }
            if (undoing.shape.empty())
                return std::nullopt;
            shape = undoing.shape;
        }
        return undoings;
    }

    bool takeOperands(Group& group, const ExpressionWriter& writer) const
    {
        while (group.operands.size() < writer.operands().size())
        {
            const ValueId operand = writer.operands()[group.operands.size()];
            auto undoings = undo(schedule_.shape(operand), group.views);
            if (!undoings)
                return false;
            group.operands.emplace_back(operand, std::move(*undoings));
        }
        return true;
    }

    /// Adds the readers of the group's values in their order. The group may end wherever only the last value is needed.
    Group grow(size_t main) const
    {
        const Step& first = schedule_.steps[main];
        Group group{{main}, first}, best = group;
        ExpressionWriter writer(first.is<prim::Elementwise>() ? first.inputs[0] : first.outputs[0]);
        if (first.is<prim::Elementwise>())
        {
            writer.append(first);
            takeOperands(group, writer);
            group.fused.inputs.resize(1);
        }

        std::map<ValueId, int> readsLeft;
        std::set<size_t> next;
        for (ValueId value = first.outputs[0]; counts_[value] <= 2 * Expression::maxTerms;)
        {
            readsLeft[value] = counts_[value];
            next.insert(readers_[value].begin(), readers_[value].end());
            if (next.empty())
                break;
            const size_t index = next.extract(next.begin()).value();
            const Step& step = schedule_.steps[index];
            if (taken_[index] || (step.precision != PrecisionHint::None && step.precision != first.precision))
                break;
            if (step.isView() && readsLeft.size() == 1 && counts_[value] == 1 && group.views.size() < maxViews)
            {
                group.views.push_back(step);
                writer.continueAs(step.outputs[0]);
            }
            else if (!step.is<prim::Elementwise>() || schedule_.shape(step.outputs[0]) != schedule_.shape(value) ||
                     !writer.append(step) || !takeOperands(group, writer))
                break;

            group.members.push_back(index);
            for (const ValueId input : step.inputs)
                if (const auto open = readsLeft.find(input); open != readsLeft.end() && --open->second == 0)
                    readsLeft.erase(open);
            if (readsLeft.empty() && !step.isView())
            {
                group.fused.epilogue = writer.expression();
                best = group;
            }
            value = step.outputs[0];
        }
        return best;
    }

    const Schedule& schedule_;
    std::vector<int> counts_;
    std::vector<std::vector<size_t>> readers_;
    std::vector<bool> taken_;
};

/// Lays a group down in the place of its last step. The values on its way are new, as they no longer hold what their
/// names say.
void emit(Rewriter& rewriter, Group& group, ValueId result)
{
    Step& fused = group.fused;
    rewriter.enter(fused.name, fused.precision);
    for (ValueId& input : fused.inputs)
        input = rewriter.current(input);
    for (const auto& [operand, undoings] : group.operands)
    {
        ValueId x = rewriter.current(operand);
        for (const Undoing& undoing : undoings)
            x = undoing.order.empty() ? rewriter.reshape(x, undoing.shape) : rewriter.transpose(x, undoing.order);
        fused.inputs.push_back(x);
    }
    std::vector<const Step*> views;
    for (const Step& view : group.views)
        views.push_back(&view);
    rewriter.replace(result, rewriter.view(rewriter.repeat(fused, rewriter.type(result)), views));
}

/// For each value, whether it costs so little that its few readers, all element-wise, may each compute it.
std::vector<bool> worthRepeating(const Schedule& schedule)
{
    const std::vector<int> counts = readerCounts(schedule);
    std::vector<bool> worth(schedule.values.size());
    for (const Step& step : schedule.steps)
    {
        worth[step.outputs[0]] =
            step.epilogue.size() == 1 && step.epilogue.terms[0].row().cost <= 2 && counts[step.outputs[0]] <= 3;
        for (const ValueId input : step.inputs)
            worth[input] = worth[input] && step.is<prim::Elementwise>();
    }
    for (const ValueId output : schedule.outputs)
        worth[output] = false;
    return worth;
}

/// Lets an element-wise step also compute those that lead to its other inputs.
void absorbBranches(Rewriter& rewriter, Step& step, const std::vector<bool>& worthRepeating)
{
    for (size_t input = 0; step.is<prim::Elementwise>() && input < step.inputs.size();)
    {
        const ValueId value = step.inputs[input++];
        const Step* branch = worthRepeating[value] ? rewriter.producer(value) : rewriter.feeder(value);
        // One that is broadcast afterwards would be computed many times over.
        if (!branch || !branch->is<prim::Elementwise>() || rewriter.shape(value) != rewriter.shape(step.outputs[0]))
            continue;
        const ValueId first = value == step.inputs[0] ? branch->inputs[0] : step.inputs[0];
        ExpressionWriter writer(first);
        if (!writer.append(*branch) || !writer.append(step))
            continue;
        step.precision = branch->precision;
        step.epilogue = writer.expression();
        step.inputs = writer.operands();
        step.inputs.insert(step.inputs.begin(), first);
        input = 0;
    }
}

} // namespace

void fuseEpilogues(Schedule& schedule, Constants& constants)
{
    auto groups = GroupFinder(schedule).findAll();
    Rewriter::run(schedule, constants, [&](Rewriter& rewriter, Step& step) {
        if (const auto found = groups.find(step.outputs[0]); found != groups.end())
            emit(rewriter, found->second, step.outputs[0]);
    });
    const std::vector<bool> worth = worthRepeating(schedule);
    Rewriter::run(schedule, constants, [&](Rewriter& rewriter, Step& step) { absorbBranches(rewriter, step, worth); });
}

} // namespace cv::oclnet::graph
