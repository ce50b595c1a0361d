// Takes a convolution along its route: the launches before and after the kernel family's.
#include "opencl/conv/conv.hpp"

#include "base/arithmetic.hpp"
#include "opencl/conv/launches.hpp"

namespace cv::oclnet::opencl {
namespace {

struct Conv
{
    Builder& builder;
    graph::ValueId input;
    ConvProblem problem, inner;
    ConvChoice choice;
    Filter filter; ///< of `inner`
    ConvOutput output;
    const graph::prim::Conv* depthwise;

    const Target& target() const { return builder.target(); }
    View readInput() const { return builder.readChannelsLast(input, output.dst.type); }
};

void planDirect(const Conv& conv)
{
    View src = conv.builder.read(conv.input);
    const bool readsPlanes = conv.choice.family == Family::Vector && conv.problem.inChannels < channelAlignment;
    if (!readsPlanes || src.type != conv.output.dst.type)
        src = conv.readInput();

    // That kernel reads a row's whole map as one run of elements, so pixels must have no gaps between them.
    if (conv.choice.family == Family::FullyConnected && conv.inner.taps() > 1 && src.pixelPitch() != src.shape[1])
    {
        const Shape& shape = src.shape;
        const View memory = conv.builder.dense({shape[0], shape[2], shape[3], shape[1]}, src.type);
        const View tight{memory.storage, src.type, 0, shape, {memory.strides[0], 1, memory.strides[1], shape[1]}};
        conv.builder.copy(src, tight);
        src = tight;
    }
    launchFamily(conv.builder, conv.inner, conv.choice, conv.filter, src, conv.output, conv.depthwise);
}

void planUnfold(const Conv& conv)
{
    const ConvProblem& inner = conv.inner;
    const View src = conv.builder.read(conv.input);
    const View unfolded =
        conv.builder.channelsLast({inner.batch, inner.inChannels, inner.input.y, inner.input.x}, conv.output.dst.type);
    const kernel::Pixels pixels = pixelsOf(unfolded.shape);
    const int width = conv.target().vectorWidth(inner.half), vectors = blocksOf(inner.inChannels, width);
    conv.builder.launch(
        conv.target().program("conv/unfold.cl", width).define("HALF", inner.half).define("HALVES", conv.target().half),
        "unfold", conv.target().items(pixels.count * vectors), src, planesOf(src), slidingOf(conv.problem.window),
        divisor(conv.problem.inChannels), pixels, divisor(vectors), unfolded, *unfolded.pixelPitch());
    launchFamily(conv.builder, inner, conv.choice, conv.filter, unfolded, conv.output);
}

void planSumTaps(const Conv& conv)
{
    const ConvProblem& inner = conv.inner;
    const View products =
        conv.builder.channelsLast({inner.batch, inner.outChannels, inner.output.y, inner.output.x}, ElementType::Float);
    launchFamily(conv.builder, inner, conv.choice, conv.filter, conv.readInput(), {products});

    const kernel::Pixels pixels = pixelsOf(conv.output.dst.shape);
    launchWithEpilogue(
        conv.builder, conv.output, conv.target().program("conv/sum_taps.cl", 4).define("HALF", inner.half), "sumTaps",
        conv.target().items(pixels.count), products, planesOf(products), slidingOf(conv.problem.window), pixels);
}

void planWinograd(const Conv& conv)
{
    Builder& builder = conv.builder;
    const Target& target = conv.target();
    const View src = conv.readInput();
    const graph::Extent grid = patchesOf(conv.problem);
    const kernel::Pixels patches = pixelsOf(conv.problem.batch, grid.y, grid.x);
    kernel::Pixels pixels = pixelsOf(conv.output.dst.shape);
    pixels.count = conv.problem.rows();
    const int width = target.vectorWidth();
    const int inVectors = conv.problem.inChannels / width, outVectors = blocksOf(conv.problem.outChannels, width);

    ConvProblem band = conv.inner;
    for (int first = 0; first < patches.count; first += band.input.x)
    {
        const int count = band.input.x = band.output.x = std::min(band.input.x, patches.count - first);
        const View inputs = builder.channelsLast({1, band.inChannels, 1, count}, ElementType::Float);
        const View products = builder.channelsLast({1, band.outChannels, 1, count}, ElementType::Float);
        builder.launch(target.program("conv/winograd_input.cl", width).define("HALF", 0), "winogradInput",
                       target.items(count * inVectors), src, planesOf(src), slidingOf(conv.problem.window), patches,
                       first, count, divisor(inVectors), inputs);
        launchFamily(builder, band, conv.choice, conv.filter, inputs, {products});
        launchWithEpilogue(builder, conv.output, target.program("conv/winograd_output.cl", width).define("HALF", 0),
                           "winogradOutput", target.items(count * outVectors), products, band.groupOut, patches, first,
                           count, divisor(outVectors), pixels);
    }
}

} // namespace

void planConv(Builder& builder, const FusedConv& fused, const ConvChoice& choice)
{
    const graph::Step& step = *fused.conv;
    const ElementType type = builder.type(step.outputs[0]);
    if (fused.depthwise && choice.family == Family::Reference)
    {
        for (const graph::Step* part : {fused.depthwise, fused.conv})
            planConv(builder, {nullptr, part, nullptr, problemOf(builder.schedule(), *part, type)}, choice);
        return;
    }

    const auto& op = std::get<graph::prim::Conv>(step.op);
    const ConvProblem& problem = fused.problem;
    const bool asItIs = choice.family == Family::Reference || choice.family == Family::Depthwise;
    const ConvProblem inner = asItIs ? problem : innerProblem(problem, choice.route, builder.target().cpu);
    ConvOutput output{builder.createChannelsLast((fused.pool ? *fused.pool : step).outputs[0]), &op, std::nullopt,
                      problem.pooled};
    if (problem.residual)
        output.residual = builder.readChannelsLast(step.inputs[1], type);

    const Filter filter = innerFilter(filterOf(op.weights), problem, choice.route, inner);
    const graph::ValueId input = (fused.depthwise ? *fused.depthwise : step).inputs[0];
    const auto* depthwise = fused.depthwise ? &std::get<graph::prim::Conv>(fused.depthwise->op) : nullptr;
    const Conv conv{builder, input, problem, inner, choice, filter, output, depthwise};
    switch (choice.route)
    {
    case Route::Direct: return planDirect(conv);
    case Route::Unfold: return planUnfold(conv);
    case Route::SumTaps: return planSumTaps(conv);
    case Route::Winograd: return planWinograd(conv);
    }
}

} // namespace cv::oclnet::opencl
