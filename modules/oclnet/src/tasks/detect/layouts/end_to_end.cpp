// A model's own best boxes, with corners in pixels, a score and a class: as rows, or as an output for each.
#include "graph/metadata.hpp"
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::tasks {
namespace {

constexpr int rowLength = boxValues + 2;

/// YOLOv10, YOLO26, and Ultralytics' exports with suppression. A turned box has its centre and size.
std::optional<Reading> fromRows(const NetOutputs& outputs)
{
    const std::optional<Matrix> rows = yoloMatrix(outputs);
    const Extras extras = Extras::statedBy(outputs);
    if (!rows || rows->columns != rowLength + extras.columns)
        return std::nullopt;
    Head head{rows->rows, 1, extras.form == ExtraForm::Angle ? BoxForm::CentrePixels : BoxForm::CornerPixels};
    head.boxes = rows->from(0);
    head.scores = rows->from(boxValues);
    head.classIds = rows->from(boxValues + 1);
    Reading reading(head);
    extras.addTo(reading, *rows);
    return reading;
}

/// The rows of all pictures in one table, each with its picture in front. YOLOv7 ends them with the class and the
/// score, and YOLO-NAS the other way round.
std::optional<Reading> fromSharedRows(const NetOutputs& outputs)
{
    const Matrix rows = outputs.flat(0);
    if (outputs.shapes().size() != 1 || outputs.shapes()[0].size() != 2 || rows.columns != 1 + rowLength)
        return std::nullopt;
    const bool classIsLast = outputs.endsWith(rows, is<graph::NonMaxSuppression>);
    Head head{rows.rows, 1, BoxForm::CornerPixels};
    head.pictureIds = rows.from(0);
    head.boxes = rows.from(1);
    head.scores = rows.from(classIsLast ? 1 + boxValues : 2 + boxValues);
    head.classIds = rows.from(classIsLast ? 2 + boxValues : 1 + boxValues);
    return Reading(head);
}

/// Boxes, which may have their scores as a fifth column; scores; classes; and perhaps how many of them count.
std::optional<Reading> fromParts(const NetOutputs& outputs)
{
    const int count = static_cast<int>(outputs.shapes().size());
    int tensor = 0;
    const auto holdsBoxes = [&](const Matrix& matrix) {
        return (matrix.columns == boxValues || matrix.columns == boxValues + 1) && !matrix.areIntegers;
    };
    while (tensor < count && !holdsBoxes(outputs.flat(tensor)))
        ++tensor;
    if (tensor == count)
        return std::nullopt;
    Matrix boxes = outputs.flat(tensor);
    boxes.rows /= outputs.pictures();
    boxes.pictureStep = boxes.rows * boxes.columns;

    Head head{boxes.rows, 1, BoxForm::CornerPixels};
    head.boxes = boxes.from(0);
    if (boxes.columns > boxValues)
        head.scores = boxes.from(boxValues);
    for (tensor = 0; tensor < count; ++tensor)
    {
        if (tensor == boxes.tensor)
            continue;
        const Matrix list = outputs.column(tensor);
        const bool isCount = list.rows == 1 && (boxes.rows != 1 || outputs.isNamed(tensor, "num"));
        const bool isClasses = list.areIntegers || outputs.isNamed(tensor, "label") || outputs.isNamed(tensor, "class");
        Columns& role = isCount ? head.rowCount : isClasses ? head.classIds : head.scores;
        if (role.exist() || (!isCount && list.rows != boxes.rows))
            return std::nullopt;
        role = list.from(0);
        role.rowStep = isCount ? 0 : 1;
    }
    return head.scores.exist() && head.classIds.exist() ? std::optional(Reading(head)) : std::nullopt;
}

std::optional<Reading> fromAnyForm(const NetOutputs& outputs)
{
    for (const auto form : {fromRows, fromSharedRows, fromParts})
        if (std::optional<Reading> reading = form(outputs))
            return reading;
    return std::nullopt;
}

bool isEndToEnd(const NetOutputs& outputs)
{
    return fromAnyForm(outputs) && (hasNode(outputs.graph(), is<graph::TopK, graph::NonMaxSuppression>) ||
                                    graph::metadata::find(outputs.graph(), graph::metadata::ultralyticsClasses));
}

Reading readEndToEnd(const NetOutputs& outputs)
{
    std::optional<Reading> reading = fromAnyForm(outputs);
    if (!reading)
        outputs.misfit("rows of two corners, a score and a class, or an output for each of those");
    reading->isFinal = true;
    reading->usualInput = yoloInput();
    // RT-DETR and its kin, which sample their maps, were trained on stretched pictures.
    if (hasNode(outputs.graph(), is<graph::GridSample>))
        reading->usualInput.fit = FIT_STRETCH;
    return *reading;
}

} // namespace

const HeadLayout endToEndLayout = {LAYOUT_END_TO_END, "end-to-end", isEndToEnd, readEndToEnd};

} // namespace cv::oclnet::tasks
