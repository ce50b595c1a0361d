#include "graph/fold.hpp"
#include "graph/rewrite/rewriter.hpp"
#include "graph/rewrite/rewrites.hpp"

#include <algorithm>

namespace cv::oclnet::graph {
namespace {

/// A sibling that comes later than this many steps would take its memory too long before it is needed.
constexpr size_t farthest = 32;
/// Each sibling's channels start on a multiple of this, so that kernels can read them where they lie.
constexpr int channelBlock = 8;

bool haveOneWindow(const Window& a, const Window& b)
{
    const auto numbers = [](const Window& w) {
        return std::tie(w.kernel.y, w.kernel.x, w.stride.y, w.stride.x, w.dilation.y, w.dilation.x, w.pads.top,
                        w.pads.left, w.pads.bottom, w.pads.right);
    };
    return numbers(a) == numbers(b);
}

bool areSiblings(const Step& a, const Step& b, Constants& constants)
{
    const auto &first = std::get<prim::Conv>(a.op), &second = std::get<prim::Conv>(b.op);
    if (a.inputs != b.inputs || a.precision != b.precision || !(a.epilogue == b.epilogue) ||
        !haveOneWindow(first.window, second.window))
        return false;
    // Whether half precision can hold a layer's weights is decided for all of them together.
    constexpr float widestSpread = 64;
    const float ratio = largestMagnitude(first.weights, constants) / largestMagnitude(second.weights, constants);
    return ratio < widestSpread && ratio > 1 / widestSpread;
}

/// For the output of a convolution, copies of the later ones that can join it.
std::unordered_map<ValueId, std::vector<Step>> findSiblings(const Schedule& schedule, Constants& constants)
{
    // What is an output or part of a concatenation is better written in its place.
    std::vector<bool> taken(schedule.values.size());
    for (const ValueId output : schedule.outputs)
        taken[output] = true;
    for (const Step& step : schedule.steps)
        if (step.is<prim::Concat>())
            for (const ValueId input : step.inputs)
                taken[input] = true;
    const auto isFree = [&](const Step& step) {
        const auto* conv = std::get_if<prim::Conv>(&step.op);
        return conv && conv->groups == 1 && step.epilogue.operands == 0 && conv->bias.size() % channelBlock == 0 &&
               !taken[step.outputs[0]] && schedule.values[step.outputs[0]].type == DataType::Float;
    };

    std::unordered_map<ValueId, std::vector<Step>> siblings;
    const std::vector<Step>& steps = schedule.steps;
    for (size_t first = 0; first < steps.size(); ++first)
        for (size_t other = first + 1; isFree(steps[first]) && other < std::min(first + farthest, steps.size());
             ++other)
            if (isFree(steps[other]) && areSiblings(steps[first], steps[other], constants))
            {
                siblings[steps[first].outputs[0]].push_back(steps[other]);
                taken[steps[other].outputs[0]] = true;
            }
    return siblings;
}

Tensor stacked(const std::vector<Step>& steps, Tensor prim::Conv::*member, Constants& constants)
{
    std::vector<Tensor> parts;
    Shape shape = (std::get<prim::Conv>(steps[0].op).*member).shape();
    shape[0] = 0;
    for (const Step& step : steps)
        shape[0] += parts.emplace_back(std::get<prim::Conv>(step.op).*member).shape()[0];
    return constants.derive({"stacked", parts, elementCount(shape), [&] { return fold::concat(parts, 0, shape); }});
}

void merge(Rewriter& rewriter, const std::vector<Step>& steps)
{
    int64_t weights = 0, results = 0;
    for (const Step& step : steps)
    {
        weights += std::get<prim::Conv>(step.op).weights.size();
        results += rewriter.size(step.outputs[0]);
    }
    // A large layer does not notice a launch, and its joined result might not fit a buffer.
    constexpr int64_t largest = 1 << 24;
    if (!rewriter.constants().affords(2 * weights) || std::max(weights, results) > largest)
        return;

    Step merged = steps[0];
    auto& conv = std::get<prim::Conv>(merged.op);
    conv.weights = stacked(steps, &prim::Conv::weights, rewriter.constants());
    conv.bias = stacked(steps, &prim::Conv::bias, rewriter.constants());
    Shape shape = rewriter.shape(merged.outputs[0]);
    shape[1] = conv.bias.size();
    const ValueId all = merged.outputs[0] = rewriter.addValue(shape, DataType::Float);
    rewriter.append(std::move(merged));

    int first = 0;
    for (const Step& step : steps)
    {
        const int count = rewriter.shape(step.outputs[0])[1];
        rewriter.replace(step.outputs[0], rewriter.slice(all, 1, first, count));
        first += count;
    }
}

} // namespace

void mergeSiblings(Schedule& schedule, Constants& constants)
{
    auto siblings = findSiblings(schedule, constants);
    Rewriter::run(schedule, constants, [&](Rewriter& rewriter, Step& step) {
        if (auto later = siblings.extract(step.outputs[0]))
        {
            later.mapped().insert(later.mapped().begin(), step);
            merge(rewriter, later.mapped());
        }
    });
}

} // namespace cv::oclnet::graph
