// YOLOv5: boxes x (4 + objectness + classes + extras), with centres and sizes in pixels.
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::tasks {
namespace {

constexpr int anchorsInCell = 3;

/// YOLOv5-face has points between the objectness and the classes. None if the columns are joined in an unknown way.
std::optional<int> landmarkColumns(const NetOutputs& outputs, const Matrix& rows)
{
    const std::vector<ColumnRun> runs = outputs.runsOf(rows);
    if (runs.size() <= 2 || Extras::statedBy(outputs).form != ExtraForm::None)
        return 0;
    const bool isFace = runs.size() == 4 && runs[0].width == boxValues && runs[1].width == 1 && runs[2].width % 2 == 0;
    return isFace ? std::optional(runs[2].width) : std::nullopt;
}

bool isYoloV5(const NetOutputs& outputs)
{
    const std::optional<Matrix> rows = yoloMatrix(outputs);
    return rows && !stridesFor(outputs.input(), rows->rows, anchorsInCell).empty() &&
           stridesFor(outputs.input(), rows->columns).empty() && landmarkColumns(outputs, *rows);
}

Reading readYoloV5(const NetOutputs& outputs)
{
    const std::optional<Matrix> rows = yoloMatrix(outputs);
    if (!rows)
        outputs.misfit("one output of three axes");
    const Extras extras = Extras::statedBy(outputs);
    const int landmarks = landmarkColumns(outputs, *rows).value_or(0);
    Head head = plainHead(outputs, *rows, BoxForm::CentrePixels, boxValues + 1 + landmarks, extras.columns);
    head.objectness = rows->from(boxValues);
    if (landmarks > 0)
    {
        head.extraForm = ExtraForm::Points;
        head.extraCount = landmarks / 2;
        head.extras = rows->from(boxValues + 1);
    }
    Reading reading(head);
    extras.addTo(reading, *rows);
    reading.mayBeFractions = true;
    // A YOLOX that decodes its boxes has this layout, with one box in a cell and its sizes from an exponential.
    const bool isYolox =
        !stridesFor(outputs.input(), rows->rows).empty() && hasNode(outputs.graph(), isUnary<graph::UnaryKind::Exp>);
    reading.usualInput = isYolox ? yoloxLayout.read(outputs).usualInput : yoloInput();
    return reading;
}

} // namespace

const HeadLayout yoloV5Layout = {LAYOUT_YOLO_V5, "yolov5", isYoloV5, readYoloV5};

} // namespace cv::oclnet::tasks
