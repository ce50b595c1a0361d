#include "cpu/epilogue.hpp"

#include "cpu/routine.hpp"
#include "cpu/rows.hpp"

namespace cv::oclnet::cpu {

using graph::Expression;

StridedReader broadcastReader(const graph::Shape& input, const graph::Shape& output)
{
    std::vector<int> strides = graph::denseStrides(input);
    for (size_t axis = 0; axis < input.size(); ++axis)
        if (input[axis] == 1)
            strides[axis] = 0;
    return {output, strides};
}

Epilogue::Epilogue(const graph::Schedule& schedule, const graph::Step& step)
    : expression_(step.epilogue), firstOperand_(step.ownInputs())
{
    for (int index = 0; index < expression_.operands; ++index)
        readers_.push_back(broadcastReader(schedule.shape(step.operand(index)), schedule.shape(step.outputs[0])));
}

void Epilogue::apply(const Operands& operands, Span span) const
{
    for (int done = 0, count = 0; done < span.count && !empty(); done += count)
    {
        count = std::min(rowChunk, span.count - done);
        apply(operands, {span.first + done, count}, operands.outputs[0] + span.first + done);
    }
}

void Epilogue::apply(const Operands& operands, Span span, const float* results) const
{
    float buffers[Expression::slots][rowChunk];
    const float* slots[Expression::slots] = {results};
    for (int index = 0; index < expression_.operands; ++index)
        slots[Expression::operand(index)] =
            readers_[index].read(operands.inputs[firstOperand_ + index], span, buffers[Expression::operand(index)]);

    for (int index = 0; index < expression_.size(); ++index)
    {
        const graph::Term& term = expression_.terms[index];
        const int slot = Expression::term(index);
        float* to = slot == expression_.last() ? operands.outputs[0] + span.first : buffers[slot];
        if (const graph::Unary* unary = term.unary())
            mapRow(*unary, slots[term.a], to, span.count);
        else
            combineRows(std::get<graph::Binary>(term.function).kind, slots[term.a], slots[term.b], to, span.count);
        slots[slot] = to;
    }
}

Routine prepare(const graph::prim::Elementwise&, const StepContext& step)
{
    const auto run = [epilogue = step.epilogue, reader = broadcastReader(step.inputs[0], step.outputs[0]),
                      count = graph::elementCount(step.outputs[0])](const Operands& operands) {
        parallelChunks(1, count, rowChunk, 1, [&](int, Span span) {
            epilogue.apply(operands, span, reader.read(operands.inputs[0], span, operands.outputs[0] + span.first));
        });
    };
    return {"elementwise", run, 0, true};
}

} // namespace cv::oclnet::cpu
