// An SSD that decodes its boxes: scores with the background first, and corners as fractions.
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::tasks {
namespace {

/// An SSD may be exported without its decoding, and then has the same shapes.
bool isSsd(const NetOutputs& outputs)
{
    const auto isRaw = [](const graph::Node* node) { return is<graph::Conv, graph::MatMul>(node) || isSigmoid(node); };
    const std::optional<BoxesAndScores> pair = BoxesAndScores::of(outputs);
    return pair && outputs.shapes().size() == 2 && pair->scores.columns > 1 && !outputs.comesFrom(pair->boxes, isRaw) &&
           !outputs.comesFrom(pair->scores, isRaw);
}

Reading readSsd(const NetOutputs& outputs)
{
    const std::optional<BoxesAndScores> pair = BoxesAndScores::of(outputs);
    if (!pair || pair->scores.columns < 2)
        outputs.misfit("outputs of boxes x (1 + classes) and boxes x 4");
    Reading reading(pair->head(BoxForm::CornerFractions, 1));
    reading.usualInput = rgbInput(Scalar::all(127), Scalar::all(128));
    return reading;
}

} // namespace

const HeadLayout ssdLayout = {LAYOUT_SSD, "ssd", isSsd, readSsd};

} // namespace cv::oclnet::tasks
