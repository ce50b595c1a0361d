// YOLOX: boxes x (4 + objectness + classes), as offsets from a cell and logarithms of the size, in cells.
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::tasks {
namespace {

/// Boxes that were multiplied by their strides are in pixels, with an objectness after them or without.
bool isYolox(const NetOutputs& outputs)
{
    const std::optional<Matrix> rows = yoloMatrix(outputs);
    return rows && !stridesFor(outputs.input(), rows->rows).empty() &&
           stridesFor(outputs.input(), rows->columns).empty() && Extras::statedBy(outputs).form == ExtraForm::None &&
           !hasNode(outputs.graph(), is<graph::TopK>) && !outputs.comesFrom(*rows, isBinary<graph::BinaryKind::Mul>);
}

Reading readYolox(const NetOutputs& outputs)
{
    const std::optional<Matrix> rows = yoloMatrix(outputs);
    const std::vector<int> strides = rows ? stridesFor(outputs.input(), rows->rows) : std::vector<int>();
    if (!rows || strides.empty())
        outputs.misfit("one output with a box for each cell at strides such as 8, 16 and 32");
    Reading reading;
    int first = 0;
    for (const int stride : strides)
    {
        Head& head = reading.heads.emplace_back(plainHead(outputs, *rows, BoxForm::CellAndLogarithms, boxValues + 1));
        setGrid(head, outputs.input(), stride);
        head.boxes = rows->from(0, first);
        head.objectness = rows->from(boxValues, first);
        head.scores = rows->from(boxValues + 1, first);
        first += head.rows;
        reading.classes = head.classes;
    }
    reading.usualInput = yoloInput();
    reading.usualInput.scale = Scalar::all(1);
    reading.usualInput.swapRB = false;
    return reading;
}

} // namespace

const HeadLayout yoloxLayout = {LAYOUT_YOLOX, "yolox", isYolox, readYolox};

} // namespace cv::oclnet::tasks
