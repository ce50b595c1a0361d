// A fully connected layer as dot products. Each weight is read from memory once, where the model keeps it.
#include "base/arithmetic.hpp"
#include "cpu/conv.hpp"
#include "cpu/simd.hpp"

#include <algorithm>

namespace cv::oclnet::cpu {
namespace {

/// A tile of sums: a few rows of weights are as many streams from memory, and each serves several samples.
constexpr int tileOutputs = 4, tileSamples = 3;

template <class V, int Samples>
OCLNET_INLINE void dotTile(const float* const (&rows)[tileOutputs], const float* samples, int depth,
                           float (&results)[tileSamples][tileOutputs])
{
    V sums[Samples][tileOutputs] = {};
    const int whole = depth - depth % lanes<V>;
    for (int k = 0; k < whole; k += lanes<V>)
    {
        OCLNET_UNROLL
        for (int row = 0; row < tileOutputs; ++row)
        {
            OCLNET_UNROLL
            for (int sample = 0; sample < Samples; ++sample)
                sums[sample][row] += load<V>(rows[row] + k) * load<V>(samples + sample * depth + k);
        }
    }
    OCLNET_UNROLL
    for (int sample = 0; sample < Samples; ++sample)
    {
        OCLNET_UNROLL
        for (int row = 0; row < tileOutputs; ++row)
            results[sample][row] = sumOfLanes(sums[sample][row]);
    }
    for (int k = whole; k < depth; ++k)
        for (int sample = 0; sample < Samples; ++sample)
            for (int row = 0; row < tileOutputs; ++row)
                results[sample][row] += rows[row][k] * samples[sample * depth + k];
}

/// Up to tileOutputs outputs, for the whole batch.
struct DotOutputs
{
    template <class V>
    OCLNET_INLINE static void run(const ConvLayer& layer, const Operands& operands, Span outputs)
    {
        const int depth = layer.in.channels * layer.in.planeSize();
        const float* bias = layer.bias.floats().data() + outputs.first;
        const float* rows[tileOutputs];
        for (int row = 0; row < tileOutputs; ++row)
            rows[row] = layer.weights.floats().data() + (outputs.first + std::min(row, outputs.count - 1)) * depth;

        for (int first = 0; first < layer.in.batch;)
        {
            const int samples = layer.in.batch - first >= tileSamples ? tileSamples : 1;
            float results[tileSamples][tileOutputs];
            if (samples == tileSamples)
                dotTile<V, tileSamples>(rows, operands.inputs[0] + first * depth, depth, results);
            else
                dotTile<V, 1>(rows, operands.inputs[0] + first * depth, depth, results);
            for (int sample = 0; sample < samples; ++sample, ++first)
                for (int row = 0; row < outputs.count; ++row)
                    operands.outputs[0][first * layer.out.channels + outputs.first + row] =
                        results[sample][row] + bias[row];
        }
    }
};

} // namespace

Routine prepareFullyConnected(const ConvLayer& layer)
{
    const auto run = [layer](const Operands& operands) {
        const double outputCost = 1. * layer.in.planes() * layer.in.planeSize();
        parallelChunks(1, layer.out.channels, tileOutputs, outputCost,
                       [&](int, Span outputs) { vectorized<DotOutputs>(layer, operands, outputs); });
        const int channels = layer.out.channels;
        parallelTasks(layer.out.batch, channels, [&](int sample) {
            layer.epilogue.apply(operands, {sample * channels, channels});
        });
    };
    return {"fully_connected", run};
}

} // namespace cv::oclnet::cpu
