// A mean over the map, two linear layers, and the map scaled by their result, in two launches instead of four:
// kernels/ops/squeeze_excite.cl, and squeeze_excite_vector.cl on CPU devices.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/product/output.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

using graph::Expression;

// As in the kernel.
constexpr int exciteWidth = 4, channelsAGroup = 32, exciteLanes = 32, exciteItems = 256;
constexpr int mostChannelsOnCpu = 2048;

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
    return builder.constant(
        text("biases ", second.id(), " and ", first.id(), " from ", sizes.channelPitch, " for ", sizes.hiddenPitch),
        [=] {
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

/// The tensors and layers of a block.
struct ExcitationJob
{
    ExcitationJob(Builder& builder, const Fusion& fusion)
        : builder(builder), first(*fusion.steps[1]), second(*fusion.steps[2]), scaling(*fusion.steps[3]),
          narrow(std::get<prim::Conv>(first.op)), widen(std::get<prim::Conv>(second.op)),
          type(builder.network().values[first.outputs[0]].factorType), half(type == ElementType::Half)
    {
    }

    View readEvenly(ValueId map) const
    {
        View src = builder.asVectors(builder.read(map), 1, type);
        if (!rowsOf(src))
        {
            const View uneven = std::exchange(src, builder.channelsLast(src.shape, type));
            builder.copy(uneven, src);
        }
        return src;
    }

    kernel::Excitation sizesOf(const Shape& map, int hiddenMultiple, int channelMultiple) const
    {
        const int hidden = narrow.bias.size();
        return {map[2] * map[3], map[1], hidden, padTo(hidden, hiddenMultiple), padTo(map[1], channelMultiple)};
    }

    ProductOutput createOutput() const
    {
        const auto suits = [&](const View& view) { return rowsOf(view) && (half || view.type == type); };
        ProductOutput output{builder.createVectors(scaling.outputs[0], 1, suits), {}, *afterScaling(scaling.epilogue)};
        output.alwaysCompiled = true;
        for (int index = 1; index < scaling.epilogue.operands; ++index)
            output.addOperand(builder, builder.read(scaling.operand(index)).broadcast(output.dst.shape));
        return output;
    }

    /// The last arguments of `excite`.
    void appendEpilogues(Launch& launch, const View& src, const ProductOutput& output) const
    {
        for (const Step* layer : {&first, &second})
            builder.append(launch, builder.casesOf(launch).compile(layer->epilogue));
        appendOutput(builder, launch, src, output, half);
    }

    Builder& builder;
    const Step &first, &second, &scaling;
    const prim::Conv &narrow, &widen;
    ElementType type;
    bool half;
};

void launchExcitation(Builder& builder, const Fusion& fusion)
{
    const ExcitationJob job(builder, fusion);
    const Target& target = builder.target();
    const View src = job.readEvenly(job.scaling.inputs[0]);
    const int batch = src.shape[0];
    kernel::Excitation sizes = job.sizesOf(src.shape, exciteWidth, channelsAGroup);
    const auto program = partProgram(target, "ops/squeeze_excite.cl", exciteWidth, job.half, false);
    const runtime::WorkSize squeezing = sharePixels(sizes, batch, std::max(target.computeUnits / batch, 1));
    sizes.shares = static_cast<int>(squeezing.global[0] / exciteItems * squeezing.global[1]);
    const View shares = builder.dense({batch, sizes.shares, sizes.hiddenPitch}, ElementType::Float);
    builder.launch(program, "squeeze", squeezing, src, *rowsOf(src), sizes,
                   packByInput(builder, job.narrow.weights, sizes.channelPitch, sizes.hiddenPitch, job.half),
                   Builder::Beside{shares, src});

    const ProductOutput output = job.createOutput();
    const runtime::WorkSize exciting = sharePixels(sizes, batch, std::max(4 * target.computeUnits / batch, 1));
    Launch& launch =
        builder.launch(program, "excite", exciting, src, *rowsOf(src), sizes,
                       packByInput(builder, job.widen.weights, sizes.hidden, sizes.channelPitch, job.half),
                       packBothBiases(builder, job.narrow.bias, job.widen.bias, sizes), Builder::Beside{shares, src});
    job.appendEpilogues(launch, src, output);
}

void launchExcitationOnCpu(Builder& builder, const Fusion& fusion)
{
    const ExcitationJob job(builder, fusion);
    const Target& target = builder.target();
    const ValueId averaged = fusion.steps[0]->inputs[0], scaled = job.scaling.inputs[0];
    const View x = job.readEvenly(averaged), y = scaled == averaged ? x : job.readEvenly(scaled);
    const int width = target.widestVector(), batch = x.shape[0];
    kernel::Excitation sizes = job.sizesOf(x.shape, width, width);
    auto program = partProgram(target, "ops/squeeze_excite_vector.cl", width, job.half, false);
    program.define("MOST_CHANNELS", mostChannelsOnCpu);

    // Each share of `excite` computes both layers, which should take less time than its pixels.
    const int fewestPixels = std::max(4 * sizes.hidden, 64);
    runtime::WorkSize size = target.shares(blocksOf(sizes.pixels, fewestPixels));
    size.global[1] = batch;
    sizes.shares = static_cast<int>(size.global[0]);
    const View shares = builder.dense({batch, sizes.shares, sizes.channelPitch}, ElementType::Float);
    builder.launch(program, "squeeze", size, x, *rowsOf(x), sizes, Builder::Beside{shares, x}).joinsNumbers = true;

    const ProductOutput output = job.createOutput();
    Launch& launch =
        builder.launch(program, "excite", size, y, *rowsOf(y), sizes, Builder::Beside{shares, y},
                       packByInput(builder, job.narrow.weights, sizes.channels, sizes.hiddenPitch, job.half),
                       packByInput(builder, job.widen.weights, sizes.hidden, sizes.channelPitch, job.half),
                       packBothBiases(builder, job.narrow.bias, job.widen.bias, sizes));
    launch.joinsNumbers = true;
    job.appendEpilogues(launch, y, output);
}

/// Whether the device's kernel takes the block.
bool fitsKernel(const Shape& map, int hidden, bool scalesItsInput, const Target& target)
{
    constexpr int largestBatch = 65535;   // a launch's third dimension
    constexpr int mostWeights = 64 << 10; // beyond these, CPU cores had better share the layers than repeat them
    if (target.cpu)
        return std::max(map[1], hidden) <= mostChannelsOnCpu && map[1] * hidden <= mostWeights;
    return scalesItsInput && target.maxGroupSize >= exciteItems && map[0] <= largestBatch &&
           hidden <= exciteItems * exciteWidth;
}

class SqueezeAndExcite final : public Family
{
public:
    std::optional<Fusion> match(const Step& first, const Network& network) const override
    {
        const auto* mean = std::get_if<prim::Reduce>(&first.op);
        if (!mean || mean->kind != graph::ReduceKind::Mean || mean->first != 2 || mean->last != 4 ||
            network.rank(first.inputs[0]) != 4 || !first.epilogue.terms.empty())
            return std::nullopt;
        const Step *narrow = linearAfter(&first, network), *widen = linearAfter(narrow, network);
        const Step* scaling = widen ? network.next<prim::Elementwise>(*widen) : nullptr;
        if (!scaling || !afterScaling(scaling->epilogue) || scaling->inputs[1] != widen->outputs[0])
            return std::nullopt;

        const ValueId averaged = first.inputs[0], scaled = scaling->inputs[0];
        const Shape& map = network.shape(averaged);
        const ElementType type = network.values[narrow->outputs[0]].factorType;
        const bool oneType = network.values[widen->outputs[0]].factorType == type &&
                             network.values[averaged].type == type && network.values[scaled].type == type &&
                             (type == ElementType::Half || network.values[scaling->outputs[0]].type == type);
        if (!oneType || network.shape(scaling->outputs[0]) != map || network.shape(widen->outputs[0])[1] != map[1] ||
            network.shape(scaled) != map ||
            !fitsKernel(map, network.shape(narrow->outputs[0])[1], scaled == averaged, network.target))
            return std::nullopt;
        return Fusion{{&first, narrow, widen, scaling}, "squeeze-and-excite", 1, {{averaged, 1}, {scaled, 1}}};
    }

    std::vector<Candidate> candidates(const Fusion&, const Network& network) const override
    {
        return {{"squeeze-and-excite", 3 * network.target.passMicroseconds(0),
                 network.target.cpu ? launchExcitationOnCpu : launchExcitation}};
    }
};

} // namespace

OCLNET_FAMILY(squeeze_excite, SqueezeAndExcite())

} // namespace cv::oclnet::opencl
