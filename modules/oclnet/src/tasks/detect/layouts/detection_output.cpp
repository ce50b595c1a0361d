// Caffe's DetectionOutput: 1 x 1 x rows x 7, of picture, class, score, and corners as fractions.
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::tasks {
namespace {

std::optional<Matrix> rowsOf(const NetOutputs& outputs)
{
    for (int tensor = 0; tensor < static_cast<int>(outputs.shapes().size()); ++tensor)
        if (const graph::Shape& shape = outputs.shapes()[tensor];
            shape.size() == 4 && shape[0] == 1 && shape[1] == 1 && shape[3] == 3 + boxValues)
            return outputs.flat(tensor);
    return std::nullopt;
}

bool isDetectionOutput(const NetOutputs& outputs)
{
    return rowsOf(outputs).has_value();
}

Reading readDetectionOutput(const NetOutputs& outputs)
{
    const std::optional<Matrix> rows = rowsOf(outputs);
    if (!rows)
        outputs.misfit("1 x 1 x rows x 7 values");
    Head head{rows->rows, 1, BoxForm::CornerFractions};
    head.pictureIds = rows->from(0);
    head.classIds = rows->from(1);
    head.scores = rows->from(2);
    head.boxes = rows->from(3);

    Reading reading(head);
    for (const graph::Node* node : outputs.origins().of(outputs.valueOf(rows->tensor)))
        if (const auto* op = std::get_if<graph::DetectionOutput>(&node->op))
        {
            reading.classes = op->classes;
            reading.firstIsBackground = op->background == 0;
            reading.thresholdsAreTheModels = true;
            reading.nmsThreshold = std::clamp(op->nmsThreshold, 0.f, 1.f);
            if (op->scoreThreshold >= 0)
                reading.scoreThreshold = std::min(op->scoreThreshold, 1.f);
        }
    return reading;
}

} // namespace

const HeadLayout detectionOutputLayout = {LAYOUT_DETECTION_OUTPUT, "detection-output", isDetectionOutput,
                                          readDetectionOutput};

} // namespace cv::oclnet::tasks
