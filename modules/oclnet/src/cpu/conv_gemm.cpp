// Convolution as a matrix product: a row of A is an output channel's weights, and a column of B is a window.
#include "cpu/conv.hpp"
#include "cpu/gemm.hpp"
#include "cpu/pack_windows.hpp"
#include "cpu/weight_cache.hpp"

namespace cv::oclnet::cpu {
namespace {

/// Whether the input is B as it is.
bool isPointwise(const ConvLayer& layer)
{
    const graph::Window& window = layer.window;
    return layer.taps() == 1 && window.stride.y == 1 && window.stride.x == 1 && window.pads.top == 0 &&
           window.pads.left == 0 && layer.in.height == layer.out.height && layer.in.width == layer.out.width;
}

void packInput(const ConvLayer& layer, const float* input, Span depth, Span columns, float* packed)
{
    const int size = layer.in.planeSize();
    const float* planes = input + depth.first / layer.taps() * size;
    if (isPointwise(layer))
        packColumns(planes + columns.first, size, depth.count, columns.count, packed);
    else
        packWindows(layer, planes, depth.count / layer.taps(), columns, packed);
}

AlignedFloats packWeights(const ConvLayer& layer, const ProductPlan& plan)
{
    const size_t groupSize = packedRowsSize(plan.rows, plan.depth);
    AlignedFloats packed;
    packed.reserve(layer.groups * groupSize);
    parallelChunks(layer.groups, plan.rows, panelRows, plan.depth, [&](int group, Span rows) {
        packRows(layer.weights.floats().data() + (group * plan.rows + rows.first) * plan.depth, rows.count, plan.depth,
                 packed.data() + group * groupSize + packedRowsSize(rows.first, plan.depth));
    });
    return packed;
}

/// The product for one group of one image.
struct GroupProduct
{
    const ConvLayer& layer;
    std::optional<Clamp> clamp;
    const Operands& operands;

    Product at(int index, const float* packedWeights) const
    {
        const int group = index % layer.groups, rows = layer.groupOutputs();
        Product product;
        product.packedA = packedWeights + group * packedRowsSize(rows, layer.groupInputs() * layer.taps());
        product.bias = layer.bias.floats().data() + group * rows;
        product.c = operands.outputs[0] + index * rows * layer.out.planeSize();
        product.packB = [this, index](Span depth, Span columns, float* packed) {
            const float* input = operands.inputs[0] + index * layer.groupInputs() * layer.in.planeSize();
            packInput(layer, input, depth, columns, packed);
        };
        if (isPointwise(layer))
            product.plainB = operands.inputs[0] + index * layer.groupInputs() * layer.in.planeSize();
        product.clamp = clamp;
        if (!layer.epilogue.empty())
            product.finish = [this, firstPlane = index * rows](Span planes, Span columns) {
                layer.epilogue.apply(operands, {firstPlane + planes.first, planes.count}, layer.out.planeSize(),
                                     columns);
            };
        return product;
    }
};

} // namespace

Routine prepareGemmConv(ConvLayer layer, WeightCache& cache)
{
    const ProductPlan plan{layer.in.batch * layer.groups, layer.groupOutputs(), layer.out.planeSize(),
                           layer.groupInputs() * layer.taps(), layer.taps()};
    const WeightCache::Packed weights =
        cache.get(layer.weights, WeightCache::Packing::Panels, layer.groups, [&] { return packWeights(layer, plan); });
    const std::optional<Clamp> clamp = layer.epilogue.takeClamp();
    const auto run = [=](const Operands& operands) {
        const GroupProduct products{layer, clamp, operands};
        plan.run([&](int index) { return products.at(index, weights->data()); });
    };
    return {isPointwise(layer) ? "conv_pointwise" : "conv_gemm", run};
}

} // namespace cv::oclnet::cpu
