// RepVGG and its kin train with a 3x3 and a 1x1 convolution side by side, and are often exported so. The sum of two
// convolutions of one tensor is a single one, if one's window lies within the other's.
#include "base/error.hpp"
#include "graph/rewrite/rewriter.hpp"
#include "graph/rewrite/rewrites.hpp"

namespace cv::oclnet::graph {
namespace {

/// The tap of the outer window at which the inner one starts, if each of its taps is one of the outer's.
std::optional<Extent> placeWithin(const Window& inner, const Window& outer)
{
    const auto along = [&](int Extent::*axis, int shift) {
        const int taps = inner.kernel.*axis, dilation = outer.dilation.*axis, first = shift / dilation;
        const bool fits = inner.stride.*axis == outer.stride.*axis && (taps == 1 || inner.dilation.*axis == dilation) &&
                          shift % dilation == 0 && first + taps <= outer.kernel.*axis;
        return fits ? first : -1;
    };
    const Extent first = {along(&Extent::y, outer.pads.top - inner.pads.top),
                          along(&Extent::x, outer.pads.left - inner.pads.left)};
    return first.y >= 0 && first.x >= 0 ? std::optional(first) : std::nullopt;
}

Tensor summedFilters(const prim::Conv& inner, const prim::Conv& outer, Extent first)
{
    std::vector<float> values = outer.weights.floats();
    const Extent small = inner.window.kernel, large = outer.window.kernel;
    const float* added = inner.weights.floats().data();
    for (size_t filter = 0; filter < values.size(); filter += static_cast<size_t>(large.y) * large.x)
        for (int y = 0; y < small.y; ++y)
            for (int x = 0; x < small.x; ++x)
                values[filter + (first.y + y) * large.x + first.x + x] += *added++;
    return Tensor::ofFloats(outer.weights.shape(), std::move(values));
}

Tensor summedBiases(const prim::Conv& inner, const prim::Conv& outer)
{
    std::vector<float> values = outer.bias.floats();
    for (size_t channel = 0; channel < values.size(); ++channel)
        values[channel] += inner.bias.floats()[channel];
    return Tensor::ofFloats(outer.bias.shape(), std::move(values));
}

bool addBranches(Rewriter& rewriter, const Step& sum, ValueId innerResult, ValueId outerResult)
{
    const Step *innerStep = rewriter.feeder(innerResult), *outerStep = rewriter.feeder(outerResult);
    const auto* inner = innerStep ? std::get_if<prim::Conv>(&innerStep->op) : nullptr;
    const auto* outer = outerStep ? std::get_if<prim::Conv>(&outerStep->op) : nullptr;
    if (!inner || !outer || innerStep->inputs != outerStep->inputs || inner->groups != outer->groups ||
        rewriter.shape(innerResult) != rewriter.shape(outerResult))
        return false;
    Constants& constants = rewriter.constants();
    const std::optional<Extent> first = placeWithin(inner->window, outer->window);
    if (!first || !constants.affords(int64_t{outer->weights.size()} + outer->bias.size()))
        return false;

    Step merged = *outerStep;
    auto& conv = std::get<prim::Conv>(merged.op);
    conv.weights = constants.derive({text("filters added at ", first->y, ' ', first->x),
                                     {inner->weights, outer->weights},
                                     outer->weights.size(),
                                     [&] { return summedFilters(*inner, *outer, *first); }});
    conv.bias = constants.derive(
        {"biases added", {inner->bias, outer->bias}, outer->bias.size(), [&] { return summedBiases(*inner, *outer); }});
    rewriter.replace(sum.outputs[0], rewriter.repeat(std::move(merged)));
    return true;
}

} // namespace

void addParallelBranches(Schedule& schedule, Constants& constants)
{
    Rewriter::run(schedule, constants, [](Rewriter& rewriter, Step& step) {
        const std::optional<Call> call = callOn(&step);
        if (call && call->is(BinaryKind::Add) && rewriter.type(step.outputs[0]) == DataType::Float &&
            !addBranches(rewriter, step, call->x, call->other))
            addBranches(rewriter, step, call->other, call->x);
    });
}

} // namespace cv::oclnet::graph
