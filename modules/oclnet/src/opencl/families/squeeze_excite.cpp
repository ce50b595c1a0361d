// A mean over the map, two linear layers, and the map scaled by their result, in two launches instead of four:
// kernels/ops/squeeze_excite.cl.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/product/output.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

using graph::Expression;

// As in the kernel.
constexpr int exciteWidth = 4, channelsAGroup = 32, exciteLanes = 32, exciteItems = 256;

const Step* linearAfter(const Step* step, const Network& network)
{
    const Step* conv = step ? network.next<prim::Conv>(*step) : nullptr;
    if (!conv || conv->epilogue.operands > 0)
        return nullptr;
    const ConvProblem problem = problemOf({nullptr, conv}, network);
    return problem.isPointwise() && problem.groups() == 1 ? conv : nullptr;
}

/// What is left of an epilogue that starts by multiplying its result with its first operand, and needs neither again.
std::optional<Expression> afterScaling(const Expression& whole)
{
    const graph::Term& first = whole.terms[0];
    if (!first.is(graph::BinaryKind::Mul) || first.a + first.b != Expression::operand(0))
        return std::nullopt;
    Expression rest{{whole.terms.begin() + 1, whole.terms.end()}, whole.operands - 1};
    for (graph::Term& term : rest.terms)
    {
        if (term.a <= Expression::operand(0) || (!term.unary() && term.b <= Expression::operand(0)))
            return std::nullopt;
        for (int* slot : {&term.a, &term.b})
            *slot = *slot == Expression::term(0) ? Expression::result : std::max(*slot - 1, 0);
    }
    return rest;
}

/// A layer's weights by input and then output, each padded with zeros.
MemoryArgument packByInput(Builder& builder, const graph::Tensor& weights, int inputs, int outputs, bool half)
{
    return builder.constant(
        text("weights ", weights.id(), " by input, ", inputs, 'x', outputs, half ? " as half" : ""), [=] {
            Mat packed = Mat::zeros(inputs, outputs, CV_32F);
            const Mat given = Mat(weights.floats()).reshape(1, {weights.shape()[0], weights.shape()[1]});
            transpose(given, packed(Rect(0, 0, given.rows, given.cols)));
            packed.convertTo(packed, half ? CV_16F : CV_32F);
            return packed;
        });
}

MemoryArgument packBothBiases(Builder& builder, const graph::Tensor& first, const graph::Tensor& second,
                              const kernel::Excitation& sizes)
{
    return builder.constant(text("biases ", second.id(), " and ", first.id()), [=] {
        std::vector<float> both = second.floats();
        both.resize(sizes.channelPitch);
        both.insert(both.end(), first.floats().begin(), first.floats().end());
        both.resize(sizes.channelPitch + sizes.hiddenPitch);
        return Mat(both, true);
    });
}

/// Shares the pixels out among at most `most` work-groups, and returns the launch.
runtime::WorkSize sharePixels(kernel::Excitation& sizes, int batch, int most)
{
    constexpr int turnsALane = 4;
    const int blocks = sizes.channelPitch / channelsAGroup;
    sizes.pixelsAGroup = std::max(turnsALane * exciteLanes, blocksOf(sizes.pixels, std::max(most / blocks, 1)));
    return {{blocks * exciteItems, blocksOf(sizes.pixels, sizes.pixelsAGroup), batch}, {exciteItems}};
}

void launchExcitation(Builder& builder, const Fusion& fusion)
{
    const Step &first = *fusion.steps[1], &second = *fusion.steps[2], &scaling = *fusion.steps[3];
    const prim::Conv &narrow = std::get<prim::Conv>(first.op), &widen = std::get<prim::Conv>(second.op);
    const Target& target = builder.target();
    const ElementType type = builder.network().values[first.outputs[0]].factorType;
    const bool half = type == ElementType::Half;
    View src = builder.asVectors(builder.read(scaling.inputs[0]), 1, type);
    if (!rowsOf(src))
    {
        const View uneven = std::exchange(src, builder.channelsLast(src.shape, type));
        builder.copy(uneven, src);
    }

    const int batch = src.shape[0], channels = src.shape[1], hidden = narrow.bias.size();
    kernel::Excitation sizes{src.shape[2] * src.shape[3], channels, hidden, padTo(hidden, exciteWidth),
                             padTo(channels, channelsAGroup)};
    const auto program = partProgram(target, "ops/squeeze_excite.cl", exciteWidth, half, false);
    const runtime::WorkSize squeezing = sharePixels(sizes, batch, std::max(target.computeUnits / batch, 1));
    sizes.shares = static_cast<int>(squeezing.global[0] / exciteItems * squeezing.global[1]);
    const View shares = builder.dense({batch, sizes.shares, sizes.hiddenPitch}, ElementType::Float);
    builder.launch(program, "squeeze", squeezing, src, *rowsOf(src), sizes,
                   packByInput(builder, narrow.weights, sizes.channelPitch, sizes.hiddenPitch, half),
                   Builder::Beside{shares, src});

    const auto suits = [&](const View& view) { return rowsOf(view) && (half || view.type == type); };
    ProductOutput output{builder.createVectors(scaling.outputs[0], 1, suits), {}, *afterScaling(scaling.epilogue)};
    output.alwaysCompiled = true;
    for (int index = 1; index < scaling.epilogue.operands; ++index)
        output.addOperand(builder, builder.read(scaling.operand(index)).broadcast(src.shape));
    const runtime::WorkSize exciting = sharePixels(sizes, batch, std::max(4 * target.computeUnits / batch, 1));
    Launch& launch =
        builder.launch(program, "excite", exciting, src, *rowsOf(src), sizes,
                       packByInput(builder, widen.weights, hidden, sizes.channelPitch, half),
                       packBothBiases(builder, narrow.bias, widen.bias, sizes), Builder::Beside{shares, src});
    for (const Step* layer : {&first, &second})
        builder.append(launch, builder.casesOf(launch).compile(layer->epilogue));
    appendOutput(builder, launch, src, output, half);
}

class SqueezeAndExcite final : public Family
{
public:
    std::optional<Fusion> match(const Step& first, const Network& network) const override
    {
        const auto* mean = std::get_if<prim::Reduce>(&first.op);
        if (!mean || mean->kind != graph::ReduceKind::Mean || mean->first != 2 || mean->last != 4 ||
            network.rank(first.inputs[0]) != 4 || !first.epilogue.terms.empty() || network.target.cpu ||
            network.target.maxGroupSize < exciteItems)
            return std::nullopt;
        const Step *narrow = linearAfter(&first, network), *widen = linearAfter(narrow, network);
        const Step* scaling = widen ? network.next<prim::Elementwise>(*widen) : nullptr;
        if (!scaling || !afterScaling(scaling->epilogue) || scaling->inputs[0] != first.inputs[0] ||
            scaling->inputs[1] != widen->outputs[0])
            return std::nullopt;

        constexpr int largestBatch = 65535; // a launch's third dimension
        const Shape& map = network.shape(first.inputs[0]);
        const ElementType type = network.values[narrow->outputs[0]].factorType;
        const bool oneType = network.values[widen->outputs[0]].factorType == type &&
                             network.values[first.inputs[0]].type == type &&
                             (type == ElementType::Half || network.values[scaling->outputs[0]].type == type);
        if (!oneType || network.shape(scaling->outputs[0]) != map || network.shape(widen->outputs[0])[1] != map[1] ||
            map[0] > largestBatch || network.shape(narrow->outputs[0])[1] > exciteItems * exciteWidth)
            return std::nullopt;
        return Fusion{{&first, narrow, widen, scaling}, "squeeze-and-excite", 1, {{first.inputs[0], 1}}};
    }

    std::vector<Candidate> candidates(const Fusion&, const Network& network) const override
    {
        return {{"squeeze-and-excite", 3 * network.target.passMicroseconds(0), launchExcitation}};
    }
};

} // namespace

OCLNET_FAMILY(squeeze_excite, SqueezeAndExcite())

} // namespace cv::oclnet::opencl
