#include "opencl/product/routes.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/product/filter.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

/// Whether a convolution's narrow groups can be joined. A NaN that then crosses from one to the next must still be
/// there after the epilogue, for launchByDefinition() to find.
bool canJoinGroups(const Step& conv)
{
    return std::none_of(conv.epilogue.terms.begin(), conv.epilogue.terms.end(), [](const graph::Term& term) {
        const bool hasSlopes = term.is(graph::BinaryKind::PRelu) && graph::Expression::isOperand(term.b);
        return term.row().has(graph::trait::LosesNaN) && !hasSlopes;
    });
}

struct Conv
{
    Builder& builder;
    const ProductSteps& steps;
    ConvProblem problem, inner;
    ConvChoice choice;
    View weights; ///< of `inner`
    ProductOutput output;

    const Target& target() const { return builder.target(); }
    ElementType type() const { return problem.half ? ElementType::Half : ElementType::Float; }
    View readInput() const { return builder.asVectors(inputOf(builder, steps), 1, type()); }

    /// The family's launch.
    void multiply(const ConvProblem& part, const View& src, const ProductOutput& into) const
    {
        const auto [launch, read] = choice.family->launch({builder, part, choice, src, weights, into, steps.before});
        appendOutput(builder, launch, read, into, part.half);
        launch.profile.kernel =
            (part.afterDepthwise ? "depthwise + " : "") + choice.name() + (into.pooled ? " + pool" : "");
        launch.profile.flops = part.flops();
        launch.isTiledProduct = true;
    }

    /// A launch that takes bare sums from `src` to the output.
    template <class... Arguments>
    void finish(const char* file, int width, const char* name, int items, const View& src,
                const Arguments&... all) const
    {
        Launch& launch = builder.launch(partProgram(target(), file, width, problem.half, output.pooled), name,
                                        target().items(items), src, all...);
        appendOutput(builder, launch, src, output, problem.half);
    }

    void multiplyAndFinish(const View& src) const
    {
        if (choice.splits == 1)
            return multiply(inner, src, output);
        ProductOutput sums{
            builder.channelsLast({choice.splits, inner.outChannels, 1, inner.rows()}, ElementType::Float)};
        sums.pooled = output.pooled;
        multiply(inner, src, sums);
        const int width = target().vectorWidth(), vectors = blocksOf(inner.outChannels, width);
        finish("conv/join_splits.cl", width, "joinSplits", inner.rows() / (inner.pooled ? 4 : 1) * vectors, sums.dst,
               *sums.dst.pixelPitch(), inner.rows(), choice.splits, divisor(vectors));
    }
};

void planDirect(const Conv& conv)
{
    const View src = conv.builder.read(conv.steps.input());
    const bool asItLies = conv.choice.family->readsAsItLies(conv.problem, src) && src.type == conv.type();
    conv.multiplyAndFinish(asItLies ? inputOf(conv.builder, conv.steps) : conv.readInput());
    if (conv.inner.groupIn != conv.problem.groupIn)
        launchByDefinition(conv.builder, conv.steps, conv.output, true);
}

void planUnfold(const Conv& conv)
{
    const ConvProblem& inner = conv.inner;
    const View src = conv.builder.read(conv.steps.input());
    const View unfolded =
        conv.builder.channelsLast({inner.batch, inner.inChannels, inner.input.y, inner.input.x}, conv.type());
    const kernel::Pixels pixels = pixelsOf(unfolded.shape);
    const int width = conv.target().vectorWidth(inner.half), vectors = blocksOf(inner.inChannels, width);
    conv.builder.launch(
        conv.target().program("conv/unfold.cl", width).define("HALF", inner.half).define("HALVES", conv.target().half),
        "unfold", conv.target().items(pixels.count * vectors), src, planesOf(src), slidingOf(conv.problem.window),
        divisor(conv.problem.inChannels), pixels, divisor(vectors), unfolded, *unfolded.pixelPitch());
    conv.multiplyAndFinish(unfolded);
}

void planSumTaps(const Conv& conv)
{
    const ConvProblem& inner = conv.inner;
    const View products =
        conv.builder.channelsLast({inner.batch, inner.outChannels, inner.output.y, inner.output.x}, ElementType::Float);
    conv.multiply(inner, conv.readInput(), {products});
    const kernel::Pixels pixels = pixelsOf(conv.output.dst.shape);
    conv.finish("conv/sum_taps.cl", 4, "sumTaps", pixels.count, products, planesOf(products),
                slidingOf(conv.problem.window), pixels);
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
    const int inWidth = target.widestVector(false, conv.problem.inChannels);
    const int outWidth = target.widestVector(false, conv.inner.groupOut);
    const int inVectors = conv.problem.inChannels / (target.hasFewRegisters() ? 1 : inWidth); // as in the kernel
    const int outVectors = blocksOf(conv.problem.outChannels, outWidth);

    ConvProblem band = conv.inner;
    for (int first = 0; first < patches.count; first += band.input.x)
    {
        const int count = band.input.x = band.output.x = std::min(band.input.x, patches.count - first);
        const View inputs = builder.channelsLast({1, band.inChannels, 1, count}, ElementType::Float);
        const View products = builder.channelsLast({1, band.outChannels, 1, count}, ElementType::Float);
        builder.launch(target.program("conv/winograd_input.cl", inWidth).define("HALF", conv.problem.half),
                       "winogradInput", target.items(count * inVectors), src, planesOf(src),
                       slidingOf(conv.problem.window), patches, first, count, divisor(inVectors), inputs);
        conv.multiply(band, inputs, {products});
        conv.finish("conv/winograd_output.cl", outWidth, "winogradOutput", count * outVectors, products, band.groupOut,
                    patches, first, count, divisor(outVectors), pixels);
    }
}

} // namespace

View inputOf(Builder& builder, const ProductSteps& steps)
{
    const View src = builder.read(steps.input());
    if (steps.main->is<prim::MatMul>())
        return asMap(builder, src);
    return steps.before && steps.before->is<prim::Gather>() ? *src.reshaped({src.shape[1], src.shape[2], 1, 1}) : src;
}

void launchProduct(Builder& builder, const ProductSteps& steps, const ConvChoice& choice)
{
    const ConvProblem problem = problemOf(steps, builder.network());
    const ConvProblem inner = innerProblem(problem, choice.route, builder.target().cpu);
    const auto* op = std::get_if<prim::Conv>(&steps.main->op);
    const View weights =
        op ? packFilter(builder, innerFilter(filterOf(op->weights), problem, choice.route, inner), inner,
                        choice.family->layoutOf(inner, choice))
           : packMatrices(builder, asMap(builder, builder.read(steps.main->inputs[1])), problem, choice);
    const Conv conv{builder, steps, problem, inner, choice, weights, outputOf(builder, steps)};
    if (choice.route == Route::Direct && inner.groupIn != problem.groupIn && !canJoinGroups(*steps.main))
        return launchByDefinition(builder, steps, conv.output, false);
    switch (choice.route)
    {
    case Route::Direct: return planDirect(conv);
    case Route::Unfold: return planUnfold(conv);
    case Route::SumTaps: return planSumTaps(conv);
    case Route::Winograd: return planWinograd(conv);
    case Route::Winograd1d: return conv.multiply(inner, conv.readInput(), conv.output);
    }
}

void launchByDefinition(Builder& builder, const ProductSteps& steps, const ProductOutput& output, bool onlyNaN)
{
    const Target& target = builder.target();
    const ConvProblem problem = problemOf(steps, builder.network());
    const View src =
        builder.asVectors(inputOf(builder, steps), 1, problem.half ? ElementType::Half : ElementType::Float);
    const graph::Tensor& weights = std::get<prim::Conv>(steps.main->op).weights;
    const int width = target.vectorWidth(), pixels = problem.rows() / (problem.pooled ? 4 : 1);
    Launch& launch =
        builder.launch(partProgram(target, "conv/reference.cl", width, problem.half, output.pooled), "convolve",
                       target.items(int64_t{pixels} * blocksOf(problem.outChannels, width)), src,
                       builder.constant(filterOf(weights).key, [weights] { return Mat(weights.floats(), true); }),
                       packFront(builder, steps.before), productOf(problem, src, 1, {}), divisor(pixels), int{onlyNaN});
    appendOutput(builder, launch, src, output, problem.half);
    launch.profile.kernel = onlyNaN ? "keep NaN in its group" : "reference";
}

} // namespace cv::oclnet::opencl
