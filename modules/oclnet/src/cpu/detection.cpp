// The primitives that end a detector.
#include "cpu/host.hpp"
#include "cpu/routine.hpp"
#include "cpu/rows.hpp"

#include <algorithm>
#include <cmath>

namespace cv::oclnet::cpu {
namespace {

using graph::UnaryKind;

/// The fields of a box.
enum Field
{
    CentreX,
    CentreY,
    Width,
    Height,
    Objectness,
    FirstClass
};

void softmaxInPlace(float* values, int count)
{
    mapRow({UnaryKind::Affine, 1, -*std::max_element(values, values + count)}, values, values, count);
    mapRow({UnaryKind::Exp}, values, values, count);
    mapRow({UnaryKind::Affine, static_cast<float>(1 / sumOfRow(values, count))}, values, values, count);
}

struct YoloLayer : graph::prim::YoloHead
{
    MapShape in;

    int anchorCount() const { return static_cast<int>(anchors.size() / 2); }
    int fields() const { return in.channels / anchorCount(); }

    /// Turns the raw values of a box into what it says.
    void decode(float* box, int cell, int anchor) const
    {
        const int classes = fields() - FirstClass;
        const auto sizeFactor = [&](float t) { return activated ? 4 * t * t : std::exp(t); };
        const float width = sizeFactor(box[Width]), height = sizeFactor(box[Height]);
        if (!activated)
            mapRow({UnaryKind::Sigmoid}, box, box, softmax ? FirstClass : fields());
        if (softmax && classes > 0)
            softmaxInPlace(box + FirstClass, classes);

        const int row = cell / in.width, column = cell % in.width;
        box[CentreX] = (float(column) + box[CentreX] * scaleXY - (scaleXY - 1) / 2) / float(in.width);
        box[CentreY] = (float(row) + box[CentreY] * scaleXY - (scaleXY - 1) / 2) / float(in.height);
        box[Width] = width * anchors[2 * anchor];
        box[Height] = height * anchors[2 * anchor + 1];
        mapRow({UnaryKind::Affine, box[Objectness]}, box + FirstClass, box + FirstClass, classes);
    }
};

} // namespace

Routine prepare(const graph::prim::YoloHead& head, const StepContext& step)
{
    const auto run = [layer = YoloLayer{head, MapShape(step.inputs[0])}](const Operands& operands) {
        const int cells = layer.in.planeSize(), channels = layer.in.channels;
        parallelTasks(layer.in.batch * cells, 4. * channels, [&](int task) {
            const int cell = task % cells;
            const float* input = operands.inputs[0] + task / cells * channels * cells + cell;
            float* boxes = operands.outputs[0] + task * channels;
            for (int channel = 0; channel < channels; ++channel)
                boxes[channel] = input[channel * cells];
            for (int anchor = 0; anchor < layer.anchorCount(); ++anchor)
                layer.decode(boxes + anchor * layer.fields(), cell, anchor);
        });
    };
    return {"yolo_head", run};
}

Routine prepare(const graph::DetectionOutput& detection, const StepContext& step)
{
    const auto run = [detection, pictures = step.inputs[0][0], priors = step.inputs[2]](const Operands& operands) {
        const std::vector<const float*>& inputs = operands.inputs;
        graph::detect(detection, pictures, priors, inputs[0], inputs[1], inputs[2], operands.outputs[0]);
    };
    return {"detection_output", run};
}

} // namespace cv::oclnet::cpu
