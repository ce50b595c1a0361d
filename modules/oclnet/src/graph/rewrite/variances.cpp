// mean(x * y) - mean(x) * mean(y), as in a guided filter or a local contrast, is a small difference of large numbers.
// In half precision their rounding would be most of it.
#include "graph/rewrite/rewrites.hpp"

#include <algorithm>

namespace cv::oclnet::graph {
namespace {

class VarianceFinder
{
public:
    explicit VarianceFinder(const Schedule& schedule) : producers_(schedule.values.size())
    {
        for (const Step& step : schedule.steps)
            producers_[step.outputs[0]] = step.isView() ? producers_[step.inputs[0]] : &step;
    }

    /// Whether a step takes sums of neighbours, each channel on its own.
    static bool averages(const Step& step)
    {
        const auto* conv = std::get_if<prim::Conv>(&step.op);
        const auto* pool = std::get_if<prim::Pool>(&step.op);
        return (conv && conv->weights.shape()[1] == 1) || (pool && pool->kind == PoolKind::Average) ||
               step.is<prim::Reduce>();
    }

    bool computesOne(const Step& step) const
    {
        return std::any_of(step.epilogue.terms.begin(), step.epilogue.terms.end(), [&](const Term& term) {
            return term.is(BinaryKind::Sub) && isAverage(sourceOf({&step, term.a})) &&
                   isProduct(sourceOf({&step, term.b}));
        });
    }

private:
    /// A slot of a step's epilogue. It has no step if it is a constant or an input.
    struct Slot
    {
        const Step* step = nullptr;
        int number = Expression::result;
    };

    /// Where the slot's value is computed.
    Slot sourceOf(Slot slot) const
    {
        const Step& step = *slot.step;
        const bool isInput = slot.number == Expression::result && step.is<prim::Elementwise>();
        if (!isInput && !Expression::isOperand(slot.number))
            return slot;
        const Step* producer =
            producers_[isInput ? step.inputs[0] : step.operand(slot.number - Expression::operand(0))];
        return {producer, producer ? producer->epilogue.last() : Expression::result};
    }

    /// Or a sum that has been divided, or scaled.
    bool isAverage(Slot slot, bool mayBeScaled = true) const
    {
        if (!slot.step || slot.number == Expression::result)
            return slot.step && averages(*slot.step);
        const Term& term = slot.step->epilogue.terms[slot.number - Expression::term(0)];
        const bool scales = term.is(BinaryKind::Div) || term.is(BinaryKind::Mul) ||
                            (term.unary() && term.unary()->kind == UnaryKind::Affine);
        return mayBeScaled && scales && isAverage(sourceOf({slot.step, term.a}), false);
    }

    bool isProduct(Slot slot) const
    {
        if (!slot.step || slot.number < Expression::term(0))
            return false;
        const Term& term = slot.step->epilogue.terms[slot.number - Expression::term(0)];
        return term.is(BinaryKind::Mul) && sourceOf({slot.step, term.a}).step && sourceOf({slot.step, term.b}).step;
    }

    std::vector<const Step*> producers_; ///< past any views
};

} // namespace

void keepVariancesSingle(Schedule& schedule, Constants&)
{
    const VarianceFinder finder(schedule);
    std::vector<bool> leadsToOne(schedule.values.size());
    for (auto step = schedule.steps.rbegin(); step != schedule.steps.rend(); ++step)
    {
        // The values whose moments are taken may be rounded: both sides then see the same ones.
        const bool isPartOfIt = VarianceFinder::averages(*step) || step->is<prim::Elementwise>() || step->isView();
        if (!(isPartOfIt && leadsToOne[step->outputs[0]]) && !finder.computesOne(*step))
            continue;
        if (step->precision == PrecisionHint::None)
            step->precision = PrecisionHint::Single;
        for (const ValueId input : step->inputs)
            leadsToOne[input] = true;
    }
}

} // namespace cv::oclnet::graph
