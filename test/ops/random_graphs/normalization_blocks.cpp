// Normalisations, softmax and other reductions, with what comes before and after them.
#include "ops/random_graphs/blocks.hpp"

namespace cv::oclnet::test::random_graphs {
namespace {

using namespace graph;

Value followed(Draft& draft, const Value& y)
{
    const Value active = draft.random.oneIn(3) ? activate(draft, y) : y;
    return draft.random.oneIn(3) ? add(draft, active, draft.relativeOf(y)) : active;
}

/// The sum before it may be needed again, as in a transformer.
Value layerNormOfSum(Draft& draft, const Value& input)
{
    const Value x = asTokens(draft, input), sum = add(draft, x, draft.relativeOf(x));
    const Value y = layerNorm(draft, sum, 2);
    return draft.random.oneIn(2) ? y : add(draft, sum, linear(draft, y, x.size(2)));
}

Value layerNormAlongAnyAxis(Draft& draft, const Value& x)
{
    return followed(draft, layerNorm(draft, x, draft.random.oneIn(2) ? x.rank() - 1 : someAxisOf(draft, x)));
}

/// With a scale for each element that is normalised together.
Value layerNormOverAxes(Draft& draft, const Value& x)
{
    const int first = draft.random.between(0, x.rank() - 1);
    const Value y = normalize(draft, x, first, x.rank());
    return followed(
        draft, multiply(draft, y, draft.weights(draft.random.floats(Shape(x.shape.begin() + first, x.shape.end())))));
}

Value instanceNorm(Draft& draft, const Value& input)
{
    const Value x = asMap(draft, input);
    return followed(draft, scaleAndShift(draft, normalize(draft, x, 2, 4), 1));
}

Value groupNorm(Draft& draft, const Value& input)
{
    const Value x = asMap(draft, input);
    const int groups = someDivisorOf(draft, x.size(1));
    if (draft.random.oneIn(2))
        return followed(draft, scaleAndShift(draft, draft.apply(Normalize{1, groups}, {x}), 1));
    // PyTorch exports an instance norm of the groups, which has a scale and a bias of its own.
    Value y = normalize(draft, reshape(draft, x, {x.size(0), groups, -1}), 2, 3);
    y = draft.random.oneIn(2) ? scaleAndShift(draft, y, 1) : y;
    return followed(draft, scaleAndShift(draft, reshape(draft, y, x.shape), 1));
}

Value batchNormalization(Draft& draft, const Value& x)
{
    return followed(draft, batchNorm(draft, x));
}

Value unitLength(Draft& draft, const Value& x)
{
    const Value length = reduce(draft, ReduceKind::L2, x, {someAxisOf(draft, x)});
    return divide(draft, x, draft.apply(Unary{UnaryKind::Clip, 0.5f, INFINITY}, {length}));
}

Value softmaxAlongAnyAxis(Draft& draft, const Value& x)
{
    const Value scores = draft.random.oneIn(2) ? scaleAndShift(draft, x, someAxisOf(draft, x)) : x;
    return followed(draft, softmax(draft, scores, someAxisOf(draft, x)));
}

Value reduction(Draft& draft, const Value& x)
{
    const auto kind = draft.random.pick<ReduceKind>(
        {ReduceKind::Sum, ReduceKind::Mean, ReduceKind::Mean, ReduceKind::Max, ReduceKind::Min, ReduceKind::L2});
    std::vector<int> axes = {someAxisOf(draft, x), someAxisOf(draft, x)};
    if (axes[0] == axes[1] || draft.random.oneIn(2))
        axes.pop_back();
    const bool keepDims = !draft.random.oneIn(4);
    const Value source = draft.random.oneIn(3) ? activate(draft, x) : x;
    const Value y = reduce(draft, kind, source, axes, keepDims);
    Draft::require(y.rank() > 0);
    return keepDims && !draft.random.oneIn(3) ? subtract(draft, x, followed(draft, y)) : followed(draft, y);
}

} // namespace

std::vector<Block> normalizationBlocks()
{
    return {{"layerNormOfSum", layerNormOfSum},
            {"layerNormAlongAnyAxis", layerNormAlongAnyAxis},
            {"layerNormOverAxes", layerNormOverAxes},
            {"instanceNorm", instanceNorm},
            {"groupNorm", groupNorm},
            {"batchNormalization", batchNormalization},
            {"unitLength", unitLength},
            {"softmax", softmaxAlongAnyAxis},
            {"reduction", reduction}};
}

} // namespace cv::oclnet::test::random_graphs
