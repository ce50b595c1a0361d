#include "cpu/routine.hpp"
#include "cpu/rows.hpp"
#include "cpu/strided_reader.hpp"

namespace cv::oclnet::cpu {
namespace {

StridedReader broadcastReader(const graph::Shape& input, const graph::Shape& output)
{
    std::vector<int> strides = graph::denseStrides(input);
    for (size_t axis = 0; axis < input.size(); ++axis)
        if (input[axis] == 1)
            strides[axis] = 0;
    return {output, strides};
}

void applyChain(const graph::prim::Elementwise& chain, const std::vector<StridedReader>& readers,
                const Operands& operands, Span span)
{
    float* results = operands.outputs[0] + span.first;
    const float* values = readers[0].read(operands.inputs[0], span, results);
    for (const graph::prim::Stage& stage : chain.stages)
    {
        if (const auto* binary = std::get_if<graph::Binary>(&stage.function))
        {
            float buffer[rowChunk];
            const float* operand = readers[stage.operand].read(operands.inputs[stage.operand], span, buffer);
            combineRows(binary->kind, stage.swapped ? operand : values, stage.swapped ? values : operand, results,
                        span.count);
        }
        else
            mapRow(std::get<graph::Unary>(stage.function), values, results, span.count);
        values = results;
    }
    mapRow({}, values, results, span.count);
}

} // namespace

Routine prepare(const graph::prim::Elementwise& chain, const StepContext& step)
{
    std::vector<StridedReader> readers;
    readers.reserve(step.inputs.size());
    for (const graph::Shape& input : step.inputs)
        readers.push_back(broadcastReader(input, step.outputs[0]));
    const auto run = [chain, readers, count = graph::elementCount(step.outputs[0])](const Operands& operands) {
        parallelChunks(1, count, rowChunk, 1, [&](int, Span span) { applyChain(chain, readers, operands, span); });
    };
    return {"elementwise", run};
}

} // namespace cv::oclnet::cpu
