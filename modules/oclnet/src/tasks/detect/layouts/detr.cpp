// DETR and YOLOS: centres and sizes as fractions, and logits whose last column is "no object".
#include "tasks/detect/layouts/queries.hpp"

namespace cv::oclnet::tasks {
namespace {

bool isDetr(const NetOutputs& outputs)
{
    return queriesTakeSoftmax(outputs) == true;
}

Reading readDetr(const NetOutputs& outputs)
{
    const std::optional<BoxesAndScores> pair = BoxesAndScores::of(outputs);
    if (!pair || pair->scores.columns < 2)
        outputs.misfit("outputs of queries x (classes + 1) and queries x 4");
    Head head = pair->head(BoxForm::CentreFractions);
    --head.classes;
    if (!outputs.comesFrom(pair->scores, givesProbabilities))
        head.scoreForm = ScoreForm::Softmax;
    Reading reading(head);
    reading.isFinal = reading.bestClassOnly = true;
    reading.scoreThreshold = 0.5f;
    reading.usualInput = imageNetInput();
    return reading;
}

} // namespace

const HeadLayout detrLayout = {LAYOUT_DETR, "detr", isDetr, readDetr};

} // namespace cv::oclnet::tasks
