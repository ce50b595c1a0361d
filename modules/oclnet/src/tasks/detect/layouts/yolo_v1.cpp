// YOLO v1: one vector with the class scores of each cell, then each box's objectness, then the boxes.
#include "base/error.hpp"
#include "graph/metadata.hpp"
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::tasks {
namespace {

namespace metadata = graph::metadata;

bool isYoloV1(const NetOutputs& outputs)
{
    constexpr int pascalVocGrid = 7 * 7 * (20 + 2 * 5);
    return metadata::find(outputs.graph(), metadata::yoloV1Side) ||
           outputs.shapes() == std::vector<graph::Shape>{{outputs.pictures(), pascalVocGrid}};
}

Reading readYoloV1(const NetOutputs& outputs)
{
    const auto stated = [&](const char* key, double fallback) -> int {
        return saturate_cast<short>(metadata::find(outputs.graph(), key).value_or(fallback));
    };
    const Matrix values = outputs.column(static_cast<int>(outputs.shapes().size()) - 1);
    const int side = stated(metadata::yoloV1Side, 7), boxes = stated(metadata::yoloV1Boxes, 2), cells = side * side;
    const int classes = side > 0 && values.rows % cells == 0 ? values.rows / cells - boxes * (boxValues + 1) : 0;
    if (classes < 1 || boxes < 1 || outputs.shapes().back().front() != outputs.pictures())
        outputs.misfit(text(side, " x ", side, " x (classes + ", boxes, " x 5) values"));

    const auto part = [&](int start, int rowLength) {
        return Columns{values.tensor, values.areIntegers, start, values.pictureStep, rowLength};
    };
    Head head{cells * boxes, classes,
              stated(metadata::yoloV1Sqrt, 1) ? BoxForm::CellAndRoots : BoxForm::CellAndFractions};
    head.scores = part(0, classes);
    head.objectness = part(cells * classes, 1);
    head.boxes = part(cells * (classes + boxes), boxValues);
    head.cellsAcross = side;
    head.rowsInCell = boxes;
    head.cellsShareScores = 1;
    head.cellWidth = static_cast<float>(1. * outputs.input().width / side);
    head.cellHeight = static_cast<float>(1. * outputs.input().height / side);
    return Reading(head);
}

} // namespace

const HeadLayout yoloV1Layout = {LAYOUT_YOLO_V1, "yolov1", isYoloV1, readYoloV1};

} // namespace cv::oclnet::tasks
