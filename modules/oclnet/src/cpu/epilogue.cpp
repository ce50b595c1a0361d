#include "cpu/epilogue.hpp"

#include "cpu/routine.hpp"
#include "cpu/rows.hpp"

#include <algorithm>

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

const graph::Unary* Epilogue::activation() const
{
    const std::vector<graph::Term>& terms = expression_.terms;
    const auto readsResult = [](const graph::Term& term) { return term.reads(Expression::result); };
    const bool isOnlyReader =
        !empty() && readsResult(terms[0]) && std::none_of(terms.begin() + 1, terms.end(), readsResult);
    return isOnlyReader ? terms[0].unary() : nullptr;
}

graph::Unary Epilogue::takeActivation()
{
    if (!activation())
        return {};
    const graph::Unary function = *activation();
    expression_.terms.erase(expression_.terms.begin());
    for (graph::Term& term : expression_.terms)
        for (int* slot : {&term.a, &term.b})
            if (*slot >= Expression::term(0))
                *slot = *slot == Expression::term(0) ? Expression::result : *slot - 1;
    return function;
}

std::optional<Clamp> Epilogue::takeClamp()
{
    const graph::UnaryKind kind = activation() ? activation()->kind : graph::UnaryKind::Identity;
    if (kind != graph::UnaryKind::Relu && kind != graph::UnaryKind::Clip)
        return std::nullopt;
    const graph::Unary function = takeActivation();
    return kind == graph::UnaryKind::Relu ? Clamp{0} : Clamp{function.alpha, function.beta};
}

void Epilogue::apply(const Operands& operands, Span rows, int pitch, Span columns) const
{
    if (columns.count == pitch)
        return apply(operands, {rows.first * pitch, rows.count * pitch});
    for (int row = rows.first; row < rows.end() && !empty(); ++row)
        apply(operands, {row * pitch + columns.first, columns.count});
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
                      shape = step.outputs[0]](const Operands& operands) {
        parallelElements(shape, [&](Span run) {
            for (Span span{run.first}; span.first < run.end(); span.first += span.count)
            {
                span.count = std::min(rowChunk, run.end() - span.first);
                epilogue.apply(operands, span, reader.read(operands.inputs[0], span, operands.outputs[0] + span.first));
            }
        });
    };
    return {"elementwise", run, 0, true};
}

} // namespace cv::oclnet::cpu
