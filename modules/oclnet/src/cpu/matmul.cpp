#include "cpu/gemm.hpp"
#include "cpu/routine.hpp"

namespace cv::oclnet::cpu {
namespace {

void multiply(const ProductPlan& plan, const Operands& operands)
{
    float* packedA = operands.workspace;
    const size_t packedSize = packedRowsSize(plan.rows, plan.depth);
    parallelTasks(plan.count, double(packedSize), [&](int index) {
        packRows(operands.inputs[0] + index * plan.rows * plan.depth, plan.rows, plan.depth,
                 packedA + index * packedSize);
    });
    plan.run([&](int index) {
        const float* b = operands.inputs[1] + index * plan.depth * plan.columns;
        const auto packB = [b, &plan](Span depth, Span columns, float* packed) {
            packColumns(b + depth.first * plan.columns + columns.first, plan.columns, depth.count, columns.count,
                        packed);
        };
        return Product{packedA + index * packedSize, nullptr, operands.outputs[0] + index * plan.rows * plan.columns,
                       packB};
    });
}

} // namespace

Routine prepare(const graph::prim::MatMul&, const StepContext& step)
{
    const graph::Shape &a = step.inputs[0], &b = step.inputs[1];
    const ProductPlan plan{graph::elementCount(a, 0, a.size() - 2), a[a.size() - 2], b.back(), a.back()};
    const auto run = [plan](const Operands& operands) { multiply(plan, operands); };
    return {"matmul", run, plan.count * packedRowsSize(plan.rows, plan.depth)};
}

} // namespace cv::oclnet::cpu
