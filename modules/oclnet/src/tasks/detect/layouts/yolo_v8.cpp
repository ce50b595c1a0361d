// YOLOv8 and its successors: (4 + classes + extras) x boxes, with centres and sizes in pixels.
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::tasks {
namespace {

bool hasColumnForEachCell(const NetOutputs& outputs, const Matrix& matrix)
{
    return !stridesFor(outputs.input(), matrix.columns).empty();
}

/// The classes come from a sigmoid. None if other columns follow them, and it is not clear what those are.
std::optional<Extras> extrasOf(const NetOutputs& outputs, const Matrix& rows)
{
    const Extras stated = Extras::statedBy(outputs);
    if (stated.form != ExtraForm::None || !outputs.comesFrom(rows, isSigmoid))
        return stated;
    const std::vector<ColumnRun> runs = outputs.runsOf(rows);
    if (runs.size() != 3 || runs.front().width != boxValues)
        return runs.size() < 3 && outputs.endsWith(rows, isSigmoid) ? std::optional(stated) : std::nullopt;
    // Without metadata: the scores of key points come from a sigmoid too, and an angle is a single column.
    const int columns = runs.back().width;
    if (columns % 3 == 0 && outputs.endsWith(rows, isSigmoid))
        return Extras{ExtraForm::ScoredPoints, columns / 3, columns};
    return columns == 1 ? std::optional(Extras{ExtraForm::Angle, 1, 1}) : std::nullopt;
}

bool isYoloV8(const NetOutputs& outputs)
{
    const std::optional<Matrix> matrix = yoloMatrix(outputs);
    constexpr int anchorsOfV5 = 3;
    return matrix && hasColumnForEachCell(outputs, *matrix) &&
           stridesFor(outputs.input(), matrix->rows, anchorsOfV5).empty() && extrasOf(outputs, matrix->transposed());
}

Reading readYoloV8(const NetOutputs& outputs)
{
    const std::optional<Matrix> matrix = yoloMatrix(outputs);
    if (!matrix)
        outputs.misfit("one output of three axes");
    const bool hasRowForEachCell = hasColumnForEachCell(outputs, matrix->transposed());
    const Matrix rows = hasRowForEachCell && !hasColumnForEachCell(outputs, *matrix) ? *matrix : matrix->transposed();
    const std::optional<Extras> extras = extrasOf(outputs, rows);
    if (!extras)
        outputs.misfit("rows that end with their scores, or metadata that says what follows those");
    Reading reading(plainHead(outputs, rows, BoxForm::CentrePixels, boxValues, extras->columns));
    extras->addTo(reading, rows);
    reading.mayBeFractions = true;
    reading.usualInput = yoloInput();
    return reading;
}

} // namespace

const HeadLayout yoloV8Layout = {LAYOUT_YOLO_V8, "yolov8", isYoloV8, readYoloV8};

} // namespace cv::oclnet::tasks
