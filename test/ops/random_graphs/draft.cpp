#include "ops/random_graphs/draft.hpp"

#include "ops/random_graphs/evaluate.hpp"

namespace cv::oclnet::test::random_graphs {
namespace {

using namespace graph;

/// What Draft::require() throws.
struct Unfit
{
};

constexpr double largestValue = 30, smallestScale = 1e-2;

int mostElements()
{
    return onSimulator() ? 400 : 60000;
}

} // namespace

double scaleOf(const Array& answer)
{
    double largest = 0;
    for (const double value : answer.values)
        largest = std::max(largest, std::abs(value));
    return std::clamp(largest, smallestScale, 1.);
}

Case Draft::grow(const Shape& first, const std::vector<std::vector<Block>>& groups, int count)
{
    results_.push_back(input(random.floats(first)));
    int refused = 0;
    for (int tries = 50 * count; count > 0 && tries > 0; --tries)
    {
        // Chains give more to fuse, and other tensors as a start give siblings.
        const Value x = refused > 3 || random.oneIn(4) ? random.pick(results_) : results_.back();
        refused = tryBlock(random.pick(random.pick(groups)), x) ? 0 : refused + 1;
        count -= refused == 0;
    }
    chooseOutputs();
    return made_;
}

void Draft::require(bool condition)
{
    if (!condition)
        throw Unfit();
}

Value Draft::input(const Tensor& tensor)
{
    return remember(made_.input(tensor), tensor, withRoundingErrors(tensor));
}

Value Draft::weights(const Tensor& tensor)
{
    return remember(made_.constant(tensor), tensor, withRoundingErrors(tensor));
}

Value Draft::constant(const Tensor& tensor)
{
    return remember(made_.constant(tensor), tensor, tensor);
}

Value Draft::list(const std::vector<int>& values)
{
    return constant(Tensor::ofInts(std::vector<int64_t>(values.begin(), values.end())));
}

std::vector<Value> Draft::applyForAll(const Op& op, const std::vector<Value>& operands)
{
    std::vector<ValueId> ids;
    std::vector<Array> exactInputs, roundedInputs;
    for (const Value& operand : operands)
    {
        const Computed known = operand.id == noValue ? Computed() : computed_[operand.id];
        ids.push_back(operand.id);
        exactInputs.push_back(known.exact);
        roundedInputs.push_back(known.rounded);
    }
    const std::vector<Array> exact = reference::evaluate(op, exactInputs);
    require(elementCount(exact.front().shape) <= mostElements());
    std::vector<Array> rounded = reference::evaluate(op, roundedInputs);

    const bool onlyMoves = std::holds_alternative<Reshape>(op) || std::holds_alternative<Transpose>(op) ||
                           std::holds_alternative<Slice>(op) || std::holds_alternative<Split>(op);
    ids = made_.node(op, ids, static_cast<int>(exact.size()));
    made_.graph.nodes.back().name = text(blockName_, '/', made_.graph.nodes.size());
    std::vector<Value> results(ids.size());
    for (size_t i = 0; i < ids.size(); ++i)
        results[i] = remember(ids[i], exact[i], onlyMoves ? rounded[i] : withRoundingErrors(rounded[i]));
    return results;
}

Value Draft::relativeOf(const Value& x, int freeAxis)
{
    std::vector<Value> relatives;
    for (const Value& other : results_)
        if (other.id != x.id && other.rank() == x.rank() &&
            x.shape == (freeAxis < 0 ? other.shape : with(other.shape, freeAxis, x.shape[freeAxis])))
            relatives.push_back(other);
    return relatives.empty() || random.oneIn(5) ? x : random.pick(relatives);
}

Value Draft::remember(ValueId id, Array exact, Array rounded)
{
    computed_.resize(id + 1);
    computed_[id] = {std::move(exact), std::move(rounded)};
    return {id, computed_[id].exact.shape};
}

Array Draft::withRoundingErrors(Array array)
{
    for (double& value : array.values)
        value *= 1 + random.uniform(-0x1p-11f, 0x1p-11f);
    return array;
}

bool Draft::isWellBehaved(ValueId id) const
{
    const auto& [exact, rounded] = computed_[id];
    const double scale = scaleOf(exact);
    return !exact.shape.empty() && scale > smallestScale &&
           std::equal(exact.values.begin(), exact.values.end(), rounded.values.begin(), [&](double right, double off) {
               return std::abs(right) < largestValue &&
                      std::abs(off - right) < halfTolerance / 4 * (std::abs(right) + scale);
           });
}

bool Draft::tryBlock(const Block& block, const Value& x)
{
    const Case before = made_;
    blockName_ = block.name;
    try
    {
        const Value result = block.add(*this, x);
        require(result.id != x.id && isWellBehaved(result.id));
        results_.push_back(result);
        return true;
    }
    catch (const Unfit&)
    {
        made_ = before;
        return false;
    }
}

/// Every result that nothing reads. In every other graph also a few tensors from the middle of what could be fused.
void Draft::chooseOutputs()
{
    std::vector<bool> isLoose(made_.graph.values.size());
    for (const Value& result : results_)
        isLoose[result.id] = true;
    for (const Node& node : made_.graph.nodes)
        for (const ValueId input : node.inputs)
            if (input != noValue)
                isLoose[input] = false;

    const bool looksInside = random.oneIn(2);
    for (const Node& node : made_.graph.nodes)
        for (const ValueId output : node.outputs)
            if (isLoose[output] || (looksInside && random.oneIn(10) && isWellBehaved(output)))
            {
                made_.graph.addOutput(text(node.name, ':', output), output);
                made_.expected.push_back(computed_[output].exact);
            }
}

} // namespace cv::oclnet::test::random_graphs
