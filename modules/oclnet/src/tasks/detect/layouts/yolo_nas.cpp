// YOLO-NAS: corners in pixels, and apart from them a score for each class.
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::tasks {
namespace {

bool isYoloNas(const NetOutputs& outputs)
{
    const auto isRaw = [](const graph::Node* node) { return is<graph::Conv, graph::MatMul>(node) || isSigmoid(node); };
    const std::optional<BoxesAndScores> pair = BoxesAndScores::of(outputs);
    return pair && outputs.shapes().size() == 2 && !stridesFor(outputs.input(), pair->boxes.rows).empty() &&
           !outputs.comesFrom(pair->boxes, isRaw) && outputs.comesFrom(pair->scores, isSigmoid);
}

Reading readYoloNas(const NetOutputs& outputs)
{
    const std::optional<BoxesAndScores> pair = BoxesAndScores::of(outputs);
    if (!pair)
        outputs.misfit("outputs of boxes x 4 and boxes x classes");
    Reading reading(pair->head(BoxForm::CornerPixels));
    reading.usualInput = yoloInput();
    return reading;
}

} // namespace

const HeadLayout yoloNasLayout = {LAYOUT_YOLO_NAS, "yolo-nas", isYoloNas, readYoloNas};

} // namespace cv::oclnet::tasks
