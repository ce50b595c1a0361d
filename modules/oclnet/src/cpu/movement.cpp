// The primitives that move values without computing any.
#include "cpu/routine.hpp"
#include "cpu/rows.hpp"
#include "cpu/strided_reader.hpp"

#include <algorithm>
#include <limits>

namespace cv::oclnet::cpu {

Routine prepare(const graph::prim::Reshape&, const StepContext&)
{
    return {"view"}; // the output lies where the input does
}

Routine prepare(const graph::prim::Strided& strided, const StepContext& step)
{
    const graph::Shape& shape = step.outputs[0];
    const std::vector<int> inputStrides = graph::denseStrides(step.inputs[0]);
    int start = 0;
    for (size_t axis = 0; axis < inputStrides.size(); ++axis)
        start += strided.start[axis] * inputStrides[axis];
    std::vector<int> strides(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] > 1) // a step that is never taken may be of any size
            strides[axis] = strided.axes[axis].step * inputStrides[strided.axes[axis].source];

    const auto run = [start, shape, reader = StridedReader(shape, strides)](const Operands& operands) {
        parallelElements(shape, [&](Span span) {
            float* output = operands.outputs[0] + span.first;
            mapRow({}, reader.read(operands.inputs[0] + start, span, output), output, span.count);
        });
    };
    return {"strided", run};
}

Routine prepare(const graph::prim::Concat& concat, const StepContext& step)
{
    // Each row of the output is a row of each input in turn, and starts[i] is where that of input i begins.
    std::vector<int> starts = {0};
    for (const graph::Shape& input : step.inputs)
        starts.push_back(starts.back() + graph::elementCount(input, concat.axis));

    const auto run = [starts, shape = step.outputs[0]](const Operands& operands) {
        // A part that was computed in its place is not copied.
        bool allInPlace = starts.back() == graph::elementCount(shape);
        for (size_t part = 0; part + 1 < starts.size(); ++part)
            allInPlace = allInPlace && operands.inputs[part] == operands.outputs[0] + starts[part];
        if (allInPlace)
            return;
        parallelElements(shape, [&](Span span) {
            int row = span.first / starts.back(), column = span.first % starts.back();
            size_t part = std::upper_bound(starts.begin(), starts.end(), column) - starts.begin() - 1;
            for (int at = span.first, count = 0; at < span.end(); at += count)
            {
                count = std::min(span.end() - at, starts[part + 1] - column);
                const float* input = operands.inputs[part] + row * (starts[part + 1] - starts[part]);
                mapRow({}, input + (column - starts[part]), operands.outputs[0] + at, count);
                part = (part + 1) % (starts.size() - 1);
                column = starts[part];
                row += part == 0;
            }
        });
    };
    return {"concat", run};
}

Routine prepare(const graph::prim::Gather&, const StepContext& step)
{
    const auto run = [in = AxisSplit(step.inputs[0], 1, 2),
                      out = AxisSplit(step.outputs[0], 1, 2)](const Operands& operands) {
        parallelTasks(out.outer * out.size, out.inner, [&](int row) {
            const double index = operands.inputs[1][row % out.size];
            float* output = operands.outputs[0] + row * out.inner;
            if (index >= -in.size && index < in.size)
            {
                const int position = static_cast<int>(index < 0 ? index + in.size : index);
                std::copy_n(operands.inputs[0] + in.offset(row / out.size, position), in.inner, output);
            }
            else
                std::fill_n(output, out.inner, std::numeric_limits<float>::quiet_NaN());
        });
    };
    return {"gather", run};
}

} // namespace cv::oclnet::cpu
