#include "opencl/chain/translation.hpp"

#include "opencl/chain/layer.hpp"
#include "opencl/chain/phases.hpp"
#include "opencl/product/routes.hpp"
#include "opencl/taps.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

using graph::Window;

/// A fusion as layers.
struct Layers
{
    std::vector<ChainLayer> all;
    std::vector<std::function<void(Builder&)>> additions;
};

View halvesOf(Builder& builder, const View& map)
{
    return builder.asVectors(map, 1, ElementType::Half);
}

/// Turns each kind of step into layers, and says whether it could.
class Translator
{
public:
    Translator(const Planner& planner, Layers& layers) : planner_(planner), network_(planner.network()), layers_(layers)
    {
    }

    bool convolution(const ProductSteps& steps)
    {
        const ConvProblem problem = problemOf(steps, network_);
        const auto& conv = std::get<prim::Conv>(steps.main->op);
        if (!problem.half || (problem.groups() > 1 && !problem.isDepthwise()))
            return false;
        if (problem.isDepthwise())
            return add({{kernel::CHAINED_DEPTHWISE}, problem}, [=, &conv](Builder& builder, const ChainLayer& layer) {
                const View src = halvesOf(builder, inputOf(builder, steps));
                addLaunch(builder, layer, src, outputOf(builder, steps), packDepthwise(builder, conv));
            });
        if (problem.inChannels <= 4 && problem.window.kernel.x > 1)
            return picture(steps, problem);
        return add({{kernel::CHAINED_PRODUCT}, problem}, [=, &conv](Builder& builder, const ChainLayer& layer) {
            const View src = halvesOf(builder, inputOf(builder, steps));
            addLaunch(builder, layer, src, outputOf(builder, steps),
                      packFragments(builder, filterOf(conv.weights), layer), packFront(builder, steps.before));
        });
    }

    bool operator()(const Step& step, const prim::Conv&) { return convolution({nullptr, &step}); }

    bool operator()(const Step& step, const prim::Pool& pool)
    {
        const Shape &in = network_.shape(step.inputs[0]), &out = network_.shape(step.outputs[0]);
        const Window& window = pool.window;
        const auto meetsACell = [](int size, int outputs, int side, int stride, int dilation, int pad) {
            return dilation == 1 && pad < side && side <= 1024 && (outputs - 1) * stride - pad < size;
        };
        return pool.kind == graph::PoolKind::Max && readsHalves(step) &&
               meetsACell(in[2], out[2], window.kernel.y, window.stride.y, window.dilation.y, window.pads.top) &&
               meetsACell(in[3], out[3], window.kernel.x, window.stride.x, window.dilation.x, window.pads.left) &&
               addOnMap(step, channelwise(kernel::CHAINED_MAX_POOL, in, out, window));
    }

    bool operator()(const Step& step, const prim::Resample& op)
    {
        if (!readsHalves(step) || planner_.axisOf(step.inputs[0]) != 1 || !writesVectorsAlong(step, 1) ||
            op.rows.taps * op.columns.taps > 4)
            return false;
        ChainLayer resampling = channelwise(kernel::CHAINED_RESAMPLE, network_.shape(step.inputs[0]),
                                            network_.shape(step.outputs[0]), {{op.rows.taps, op.columns.taps}});
        resampling.how.fill = op.fill;
        return add(resampling, [&](Builder& builder, const ChainLayer& layer) {
            const View src = halvesOf(builder, builder.read(step.inputs[0]));
            addLaunch(builder, layer, src, outputOf(builder, step, true), packTaps(builder, op, src));
        });
    }

    bool operator()(const Step& step, const prim::Reduce& op)
    {
        const Shape &in = network_.shape(step.inputs[0]), &out = network_.shape(step.outputs[0]);
        if (op.kind != graph::ReduceKind::Mean || in.size() != 4 || op.first != 2 || op.last != 4 ||
            !readsHalves(step) || planner_.axisOf(step.inputs[0]) != 1)
            return false;
        // A part is for one work-group, so a large map goes row by row first, if those means may be rounded to half.
        constexpr int mostPixels = 1024;
        const bool mayRound = network_.values[step.outputs[0]].type == ElementType::Half;
        if (const Shape line = {in[0], in[1], 1, in[2] * in[3]}; line[3] <= mostPixels || in[2] == 1 || !mayRound)
            return add(channelwise(kernel::CHAINED_MEAN, line, out, {{1, line[3]}}),
                       [=, &step](Builder& builder, const ChainLayer& layer) {
                           const View src = halvesOf(builder, builder.readAs(step.inputs[0], line));
                           addLaunch(builder, layer, src, outputOf(builder, step, true));
                       });
        const Shape rows = {in[0], in[1], in[2], 1};
        const ChainLayer first = channelwise(kernel::CHAINED_MEAN, in, rows, {{1, in[3]}});
        layers_.all.push_back(first);
        return add(channelwise(kernel::CHAINED_MEAN, rows, out, {{in[2], 1}}),
                   [=, &step](Builder& builder, const ChainLayer& layer) {
                       const View means = builder.channelsLast(rows, ElementType::Half);
                       addLaunch(builder, first, halvesOf(builder, builder.read(step.inputs[0])), {means});
                       addLaunch(builder, layer, means, outputOf(builder, step, true));
                   });
    }

    bool operator()(const Step& step, const prim::Normalize& op)
    {
        const std::optional<kernel::ChainedOp> how = normOver(network_.shape(step.inputs[0])[op.first], op);
        return op.last == op.first + 1 && how && alongAxis(step, op.first, *how);
    }

    bool operator()(const Step& step, const prim::Elementwise&)
    {
        return network_.shape(step.inputs[0]) == network_.shape(step.outputs[0]) &&
               alongAxis(step, planner_.axisOf(step.outputs[0]), {kernel::CHAINED_ELEMENTWISE});
    }

    template <class Other>
    bool operator()(const Step&, const Other&)
    {
        return false;
    }

private:
    bool readsHalves(const Step& step) const { return network_.values[step.inputs[0]].type == ElementType::Half; }

    /// A result that only leads to the outputs is better written in their layout, by a kernel that can.
    bool writesVectorsAlong(const Step& step, int axis) const
    {
        return planner_.axisOf(step.outputs[0]) == axis && network_.values[step.outputs[0]].feedsProduct;
    }

    bool add(const ChainLayer& layer, std::function<void(Builder&, const ChainLayer&)> addition)
    {
        layers_.all.push_back(layer);
        layers_.additions.emplace_back(
            [=, addition = std::move(addition)](Builder& builder) { addition(builder, layer); });
        return true;
    }

    bool addOnMap(const Step& step, const ChainLayer& onMap)
    {
        return add(onMap, [&step](Builder& builder, const ChainLayer& layer) {
            const View src = halvesOf(builder, builder.read(step.inputs[0]));
            addLaunch(builder, layer, src, outputOf(builder, step, true));
        });
    }

    /// A step on rows of channels: the pixels of a map, or tokens.
    bool alongAxis(const Step& step, int axis, const kernel::ChainedOp& how)
    {
        const Shape& shape = network_.shape(step.outputs[0]);
        const int rank = static_cast<int>(shape.size());
        const bool isMap = rank == 4 && axis == 1;
        if (rank < 2 || (!isMap && axis != rank - 1) || !readsHalves(step) || planner_.axisOf(step.inputs[0]) != axis ||
            !writesVectorsAlong(step, axis))
            return false;
        const Shape map =
            isMap ? shape : Shape{graph::elementCount(shape, 0, rank - 2), shape.back(), 1, shape[rank - 2]};
        return add({how, channelwise(how.kind, map, map).sizes}, [=, &step](Builder& builder, const ChainLayer& layer) {
            const View read = builder.read(step.inputs[0]),
                       src = halvesOf(builder, isMap ? read : asMap(builder, read));
            addLaunch(builder, layer, src, outputOf(builder, step, isMap));
        });
    }

    /// On the route Unfold.
    bool picture(const ProductSteps& steps, const ConvProblem& problem)
    {
        const ConvProblem inner = innerProblem(problem, Route::Unfold, false);
        const Shape unfolded = {inner.batch, inner.inChannels, inner.input.y, inner.input.x};
        const ChainLayer first = channelwise(
            kernel::CHAINED_UNFOLD, unfolded, unfolded,
            {{1, problem.window.kernel.x}, problem.window.stride, problem.window.dilation, problem.window.pads});
        layers_.all.push_back(first);
        return add({{kernel::CHAINED_PRODUCT}, inner}, [=](Builder& builder, const ChainLayer& layer) {
            const View src = builder.channelsLast(unfolded, ElementType::Half);
            addLaunch(builder, first, builder.read(steps.input()), {src});
            const Filter filter =
                innerFilter(filterOf(std::get<prim::Conv>(steps.main->op).weights), problem, Route::Unfold, inner);
            addLaunch(builder, layer, src, outputOf(builder, steps), packFragments(builder, filter, layer));
        });
    }

    const Planner& planner_;
    const Network& network_;
    Layers& layers_;
};

} // namespace

std::optional<Candidate> chainedCandidate(const Fusion& fusion, const Planner& planner)
{
    Layers layers;
    Translator translator(planner, layers);
    const auto translate = [&](const Step* step) {
        return std::visit([&](const auto& op) { return translator(*step, op); }, step->op);
    };
    const bool isGatheredLinear = fusion.steps.size() > 1 && fusion.steps[0]->is<prim::Gather>();
    if (isGatheredLinear ? !translator.convolution(stepsOf(fusion))
                         : !std::all_of(fusion.steps.begin(), fusion.steps.end(), translate))
        return std::nullopt;

    double microseconds = 0;
    for (const ChainLayer& layer : layers.all)
    {
        // Weights that come from beyond the cache arrive more slowly than in a kernel with many more warps.
        constexpr double bytesAWeight = 2 * 1.4;
        const Target& target = planner.network().target;
        const double weights = 1. * layer.sizes.outChannels * layer.sizes.groupIn * layer.sizes.taps();
        microseconds += std::max(microsecondsOfPhase(workOf(layer), target),
                                 target.passMicroseconds(bytesAWeight * weights) - target.passMicroseconds(0));
    }
    return Candidate{"chained", microseconds,
                     [additions = std::move(layers.additions)](Builder& builder, const Fusion&) {
                         for (const auto& addition : additions)
                             addition(builder);
                     }};
}

} // namespace cv::oclnet::opencl
