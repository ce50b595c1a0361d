// A linear layer on many rows, such as tokens, as a matrix product: the rows are A, and the weights are B.
#include "base/arithmetic.hpp"
#include "cpu/conv.hpp"
#include "cpu/gemm.hpp"
#include "cpu/rows.hpp"
#include "cpu/weight_cache.hpp"

namespace cv::oclnet::cpu {
namespace {

/// Panels of B that each have the whole depth.
AlignedFloats packWeights(const float* weights, const ProductPlan& plan)
{
    AlignedFloats packed;
    packed.reserve(padTo<size_t>(plan.columns, panelColumns) * plan.depth);
    parallelChunks(1, plan.columns, panelColumns, plan.depth, [&](int, Span columns) {
        const size_t start = size_t(columns.first) * plan.depth;
        packTransposed(weights + start, columns.count, plan.depth, packed.data() + start);
    });
    return packed;
}

void multiply(const ConvLayer& layer, const ProductPlan& plan, const float* weights, const Operands& operands)
{
    parallelChunks(1, plan.rows, panelRows, plan.depth, [&](int, Span rows) {
        packRows(operands.inputs[0] + rows.first * plan.depth, rows.count, plan.depth,
                 operands.workspace + packedRowsSize(rows.first, plan.depth));
    });
    Product product{operands.workspace, nullptr, operands.outputs[0]};
    product.packedB = weights;
    product.finish = [&](Span rows, Span columns) {
        for (int row = rows.first; row < rows.end(); ++row)
            addScaledRow(layer.bias.floats().data() + columns.first, 1,
                         operands.outputs[0] + row * plan.columns + columns.first, columns.count);
        layer.epilogue.apply(operands, rows, plan.columns, columns);
    };
    plan.run([&](int) { return product; });
}

} // namespace

Routine prepareLinear(const ConvLayer& layer, WeightCache& cache)
{
    const ProductPlan plan{1, layer.in.batch, layer.out.channels, layer.in.channels * layer.in.planeSize()};
    const WeightCache::Packed weights = cache.get(layer.weights, WeightCache::Packing::ColumnPanels, 1,
                                                  [&] { return packWeights(layer.weights.floats().data(), plan); });
    const auto run = [=](const Operands& operands) { multiply(layer, plan, weights->data(), operands); };
    return {"linear", run, packedRowsSize(plan.rows, plan.depth)};
}

} // namespace cv::oclnet::cpu
