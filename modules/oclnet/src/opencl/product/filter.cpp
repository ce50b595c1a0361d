#include "opencl/product/filter.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace cv::oclnet::opencl {
namespace {

using graph::Tensor;

#include "include/winograd.cl"

/// Where a weight lies in a Filter's values.
size_t plainIndex(const ConvProblem& problem, int out, int in, int tap)
{
    return (static_cast<size_t>(out) * problem.groupIn + in) * problem.taps() + tap;
}

/// The polynomial with coefficients g[0], g[step], g[2 * step] at Winograd's six points, each value divided by the
/// product of its point's distances to the other finite ones.
void evaluate(const double* g, int step, double* values, int valueStep)
{
    constexpr double inner = INNER, outer = OUTER, spread = inner * inner - outer * outer;
    constexpr double innerScale = 1 / (2 * inner * inner * spread), outerScale = -1 / (2 * outer * outer * spread);
    const auto at = [&](double x) { return g[0] + x * (g[step] + x * g[2 * step]); };
    const double result[] = {g[0] * (1 / (inner * inner * outer * outer)),
                             at(inner) * innerScale,
                             at(-inner) * innerScale,
                             at(outer) * outerScale,
                             at(-outer) * outerScale,
                             g[2 * step]};
    for (int point = 0; point < 6; ++point)
        values[point * valueStep] = result[point];
}

std::vector<float> winogradWeights(const Tensor& weights, const ConvProblem& problem, const ConvProblem& inner)
{
    std::vector<float> result(static_cast<size_t>(inner.outChannels) * inner.groupIn);
    parallel_for_(Range(0, problem.outChannels), [&](const Range& outs) {
        // The 36 results of a pair lie a large power of two apart, so they are collected and stored in runs.
        std::vector<float> runs(size_t{36} * problem.groupIn);
        for (int out = outs.start; out < outs.end; ++out)
        {
            for (int in = 0; in < problem.groupIn; ++in)
            {
                double window[9], rows[3 * 6], patch[36];
                std::copy_n(&weights.floats()[plainIndex(problem, out, in, 0)], 9, window);
                for (int y = 0; y < 3; ++y)
                    evaluate(window + y * 3, 1, rows + y * 6, 1);
                for (int x = 0; x < 6; ++x)
                    evaluate(rows + x, 6, patch + x, 6);
                for (int point = 0; point < 36; ++point)
                    runs[point * problem.groupIn + in] = static_cast<float>(patch[point]);
            }
            for (int point = 0; point < 36; ++point)
                std::copy_n(&runs[point * problem.groupIn], problem.groupIn,
                            &result[plainIndex(inner, point * inner.groupOut + out, 0, 0)]);
        }
    });
    return result;
}

/// The four terms of kernels/conv/half_pairs.cl, for each three rows.
std::vector<float> winograd1dWeights(const Tensor& weights, int width)
{
    std::vector<float> result(weights.floats().size() / 3 * 4);
    float* to = result.data();
    for (size_t window = 0; window < weights.floats().size(); window += size_t{3} * width, to += 3 * width)
        for (int x = 0; x < width; ++x, ++to)
        {
            const float* g = &weights.floats()[window + x];
            to[0] = g[0] + g[width] + g[2 * width];
            to[width] = g[0] - g[width] + g[2 * width];
            to[2 * width] = 2 * g[0];
            to[3 * width] = 2 * g[2 * width];
        }
    return result;
}

Tensor rearrange(const Tensor& weights, const ConvProblem& problem, Route route, const ConvProblem& inner)
{
    const Shape shape = {inner.outChannels, inner.groupIn, inner.window.kernel.y, inner.window.kernel.x};
    if (route == Route::Winograd)
        return Tensor::ofFloats(shape, winogradWeights(weights, problem, inner));
    const int width = problem.window.kernel.x;
    if (route == Route::Winograd1d)
        return Tensor::ofFloats(shape, winograd1dWeights(weights, width));
    const auto place = [&](int out, int in, int tap) {
        if (route == Route::Unfold)
            return plainIndex(inner, out, tap % width * problem.inChannels + in, tap / width);
        if (route == Route::SumTaps)
            return plainIndex(inner, tap * 4 + out, in, 0);
        return plainIndex(inner, out, out % inner.groupOut / problem.groupOut * problem.groupIn + in, tap);
    };
    std::vector<float> result(graph::elementCount(shape));
    const float* weight = weights.floats().data();
    for (int out = 0; out < problem.outChannels; ++out)
        for (int in = 0; in < problem.groupIn; ++in)
            for (int tap = 0; tap < problem.taps(); ++tap)
                result[place(out, in, tap)] = *weight++;
    return Tensor::ofFloats(shape, std::move(result));
}

Mat pack(const Tensor& weights, const ConvProblem& inner, const PackedLayout& layout)
{
    const size_t size = inner.groups() * layout.groupSize + layout.trailingZeros;
    if (size > graph::maxElements)
        fail("the packed weights are over the limit of ", graph::maxElements, " elements");
    std::vector<size_t> ofOutput, ofDepth;
    ofOutput.reserve(inner.outChannels);
    for (int out = 0; out < inner.outChannels; ++out)
        ofOutput.push_back(out / inner.groupOut * layout.groupSize + layout.ofColumn(out % inner.groupOut));
    for (int in = 0; in < inner.groupIn; ++in)
        for (int tap = 0; tap < inner.taps(); ++tap)
            ofDepth.push_back(layout.ofDepth(tap, in));

    Mat packed = Mat::zeros(1, static_cast<int>(size), CV_32F);
    const float* from = weights.floats().data();
    float* to = packed.ptr<float>();
    // A few outputs go together, which suits the cache whether the layout keeps outputs or depths adjacent.
    constexpr int together = 8;
    parallel_for_(Range(0, blocksOf(inner.outChannels, together)), [&](const Range& blocks) {
        for (int first = blocks.start * together; first < blocks.end * together; first += together)
            for (size_t depth = 0; depth < ofDepth.size(); ++depth)
                for (int out = first; out < std::min(first + together, inner.outChannels); ++out)
                    to[ofOutput[out] + ofDepth[depth]] = from[out * ofDepth.size() + depth];
    });
    for (int group = 0; layout.adjust && group < inner.groups(); ++group)
        layout.adjust(to + group * layout.groupSize);
    if (inner.half)
        packed.convertTo(packed, CV_16F);
    return packed;
}

} // namespace

Filter filterOf(const Tensor& weights)
{
    return {text("weights ", weights.id(), ' ', graph::toString(weights.shape())), [weights] { return weights; }};
}

Filter innerFilter(const Filter& filter, const ConvProblem& problem, Route route, const ConvProblem& inner)
{
    if (route == Route::Direct && inner.groupIn == problem.groupIn)
        return filter;
    return {text(filter.key, " route ", static_cast<int>(route), " from ", problem.groups(), " groups"),
            [=] { return rearrange(filter.values(), problem, route, inner); }};
}

View packFilter(Builder& builder, const Filter& filter, const ConvProblem& inner, const PackedLayout& layout)
{
    const std::string key =
        text(filter.key, " in ", inner.groups(), " groups, ", layout.key, inner.half ? " as half" : "");
    return {builder.constant(key, [=] { return pack(filter.values(), inner, layout); }).storage};
}

View packMatrices(Builder& builder, const View& matrices, const ConvProblem& problem, const ConvChoice& choice)
{
    const PackedLayout layout = choice.family->layoutOf(problem, choice);
    const auto columns = static_cast<int>(layout.columns), size = static_cast<int>(layout.groupSize),
               rows = size / columns;
    std::vector<int> places(columns + rows);
    for (int at = 0; at < columns + rows; ++at)
        places[at] = static_cast<int>(at < columns ? layout.ofColumn(at) : layout.ofDepth(0, at - columns));

    const Target& target = builder.target();
    View packed = builder.dense({problem.matrices, size}, problem.half ? ElementType::Half : ElementType::Float);
    const View src = matrices.transposed({0, 2, 3, 1});
    const bool byColumns = std::abs(src.strides[2]) < std::abs(src.strides[3]);
    const kernel::Pixels elements = pixelsOf(problem.matrices, byColumns ? columns : rows, byColumns ? rows : columns);
    builder.launch(target.anyLayoutProgram("conv/pack_operand.cl").define("HALF", problem.half), "packOperand",
                   target.items(elements.count), src, planesOf(src), elements, int{byColumns}, columns,
                   builder.table(places), size, packed);
    return packed;
}

MemoryArgument packFront(Builder& builder, const Step* before)
{
    if (!before)
        return {};
    if (const auto* depthwise = std::get_if<prim::Conv>(&before->op))
        return packDepthwise(builder, *depthwise);
    const int size = builder.shape(before->inputs[0])[1];
    std::vector<int> rows;
    for (const float index : builder.network().constant(before->inputs[1]).floats())
        rows.push_back((static_cast<int>(index) + size) % size);
    return builder.table(rows);
}

MemoryArgument packDepthwise(Builder& builder, const prim::Conv& depthwise)
{
    const Tensor &weights = depthwise.weights, &bias = depthwise.bias;
    return builder.constant(text(filterOf(weights).key, " by tap, with ", bias.id()), [weights, bias] {
        const int channels = bias.size();
        Mat packed;
        vconcat(Mat(weights.floats()).reshape(1, channels).t(), Mat(bias.floats()).reshape(1, {1, channels}), packed);
        copyMakeBorder(packed, packed, 0, 0, 0, padTo(channels, channelAlignment) - channels, BORDER_CONSTANT);
        return packed;
    });
}

} // namespace cv::oclnet::opencl
