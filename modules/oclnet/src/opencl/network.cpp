// A value's type follows from its use. Products make half, and it stays half on the way to the next product, unless a
// step can outgrow it. What only leads to the outputs, such as the decoding of boxes, is single.
#include "opencl/network.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

namespace cv::oclnet::opencl {
namespace {

using namespace graph;

constexpr double largestHalf = 65504, smallestNormalHalf = 0x1p-14;

bool isProduct(const Step& step)
{
    return step.is<prim::Conv>() || step.is<prim::MatMul>() || step.is<prim::Attention>();
}

/// The inputs that a step multiplies, joins or picks from. Those after them are indices, positions or masks.
size_t dataInputs(const Step& step)
{
    return step.is<prim::Attention>() ? 3 : step.is<prim::MatMul>() || step.is<prim::Concat>() ? step.ownInputs() : 1;
}

bool onlyMoves(const Step& step)
{
    return step.isView() || step.is<prim::Concat>() || step.is<prim::Gather>();
}

/// Whether the result is no larger than the first input, and so fits its type.
bool keepsRange(const Step& step)
{
    if (const auto* reduce = std::get_if<prim::Reduce>(&step.op))
        return reduce->kind != ReduceKind::Sum && reduce->kind != ReduceKind::L2;
    return step.is<prim::Pool>() || step.is<prim::Lrn>() || step.is<prim::Resample>() || step.is<prim::Gather>() ||
           step.is<prim::Softmax>() || step.is<prim::GatherElements>() || step.is<prim::GridSample>() ||
           step.is<prim::RoiAlign>();
}

class TypeChooser
{
public:
    TypeChooser(Network& network, HalfRanges& ranges)
        : network_(network), values_(network.values), ranges_(ranges), neededAsHalf_(values_.size(), true),
          viewsHuge_(values_.size())
    {
    }

    void choose()
    {
        const Schedule& schedule = network_.schedule;
        for (const ValueId output : schedule.outputs)
            neededAsHalf_[output] = false;
        std::for_each(schedule.steps.rbegin(), schedule.steps.rend(), [&](const Step& step) { noteUses(step); });
        for (const Step& step : schedule.steps)
        {
            viewsHuge_[step.outputs[0]] = step.isView() && isHuge(step.inputs[0]);
            ValueFacts& result = values_[step.outputs[0]];
            result.factorType = multipliesHalves(step) ? ElementType::Half : ElementType::Float;
            if (schedule.values[step.outputs[0]].type == DataType::Float && storesHalf(step))
                result.type = ElementType::Half;
        }
    }

private:
    bool isHalf(ValueId value) const { return values_[value].type == ElementType::Half; }

    void noteUses(const Step& step)
    {
        const ValueId result = step.outputs[0];
        const bool wantsHalf =
            step.is<prim::Conv>() ? multipliesHalves(step) : onlyMoves(step) && neededAsHalf_[result];
        for (size_t index = 0; index < step.inputs.size(); ++index)
        {
            const ValueId input = step.inputs[index];
            const bool isData = index < dataInputs(step), isOperand = index >= step.ownInputs();
            if ((isData && isProduct(step)) || ((isData || isOperand) && values_[result].feedsProduct))
                values_[input].feedsProduct = true;
            neededAsHalf_[input] = neededAsHalf_[input] && isData && wantsHalf;
        }
    }

    /// Whether the first `count` inputs are half, or constants that half can hold.
    bool allFitHalf(const Step& step, size_t count) const
    {
        const auto first = step.inputs.begin(), end = first + static_cast<ptrdiff_t>(count);
        return std::any_of(first, end, [&](ValueId input) { return isHalf(input); }) &&
               std::all_of(first, end, [&](ValueId x) { return isHalf(x) || (network_.constant(x) && !isHuge(x)); });
    }

    bool isHuge(ValueId value) const
    {
        const Tensor& known = network_.constant(value);
        return known ? norm(known.floats(), NORM_INF) > largestHalf : viewsHuge_[value];
    }

    bool multipliesHalves(const Step& step)
    {
        if (!isProduct(step) || step.precision == PrecisionHint::Single)
            return false;
        if (const auto* conv = std::get_if<prim::Conv>(&step.op))
            return ranges_.fits(conv->weights);
        return step.precision == PrecisionHint::Half || allFitHalf(step, dataInputs(step));
    }

    bool storesHalf(const Step& step) const
    {
        const ValueFacts& result = values_[step.outputs[0]];
        if (step.isView())
            return isHalf(step.inputs[0]);
        if (step.precision == PrecisionHint::Single || (isProduct(step) && result.factorType != ElementType::Half))
            return false;
        if (!takesEpilogue(step.op) && !isProduct(step) && !onlyMoves(step) && !keepsRange(step))
            return false;
        if (step.precision == PrecisionHint::Half || neededAsHalf_[step.outputs[0]] || step.is<prim::Attention>())
            return true;
        if (step.is<prim::Concat>())
            return allFitHalf(step, step.inputs.size()) &&
                   (result.feedsProduct ||
                    std::all_of(step.inputs.begin(), step.inputs.end(), [&](ValueId x) { return isHalf(x); }));

        const auto anyInput = [&](auto test) { return std::any_of(step.inputs.begin(), step.inputs.end(), test); };
        if (step.epilogue.has(trait::Large) || anyInput([&](ValueId input) { return isHuge(input); }))
            return false;
        if (step.is<prim::Conv>() || (keepsRange(step) && isHalf(step.inputs[0]) && !step.is<prim::Softmax>()))
            return result.feedsProduct || step.epilogue.operands == 0;
        const auto* softmax = std::get_if<prim::Softmax>(&step.op);
        const bool isSmall = step.is<prim::Normalize>() || (softmax && !softmax->log);
        return result.feedsProduct &&
               (isSmall || (step.is<prim::Elementwise>() && anyInput([&](ValueId input) { return isHalf(input); })));
    }

    const Network& network_;
    std::vector<ValueFacts>& values_;
    HalfRanges& ranges_;
    std::vector<bool> neededAsHalf_; ///< by all its readers, which would convert it in any case
    std::vector<bool> viewsHuge_;    ///< a view of a constant that half cannot hold
};

} // namespace

bool HalfRanges::fits(const Tensor& weights)
{
    const auto [entry, isNew] = known_.try_emplace(weights.id());
    if (isNew)
    {
        double low = 0, high = 0;
        minMaxIdx(weights.floats(), &low, &high);
        const double largest = std::max(-low, high);
        entry->second = largest <= largestHalf && (largest >= smallestNormalHalf || largest == 0);
    }
    return entry->second;
}

Network::Network(const Schedule& of, const Target& on, HalfRanges& halfRanges)
    : schedule(of), target(on), values(of.values.size())
{
    const std::vector<int> counts = readerCounts(schedule);
    for (const Step& step : schedule.steps)
        for (const ValueId input : step.inputs)
            values[input].soleReader = counts[input] == 1 ? &step : nullptr;
    for (const Step& step : schedule.steps)
        largestResult = std::max(largestResult, graph::elementCount(shape(step.outputs[0])));
    if (target.half)
        TypeChooser(*this, halfRanges).choose();
}

} // namespace cv::oclnet::opencl
