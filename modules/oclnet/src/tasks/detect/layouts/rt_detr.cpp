// RT-DETR and its kin: centres and sizes as fractions, and scores that need no softmax.
#include "tasks/detect/layouts/queries.hpp"

namespace cv::oclnet::tasks {
namespace {

/// Ultralytics' export has one output, whose boxes come from a sigmoid.
bool isRtDetr(const NetOutputs& outputs)
{
    const std::optional<Matrix> rows = yoloMatrix(outputs);
    if (!rows)
        return queriesTakeSoftmax(outputs) == false;
    const std::vector<const graph::Node*> origins = outputs.origins().of(outputs.valueOf(rows->tensor));
    const bool hasCells = !stridesFor(outputs.input(), rows->columns).empty() ||
                          !stridesFor(outputs.input(), rows->rows, 3).empty() ||
                          !stridesFor(outputs.input(), rows->rows).empty();
    // With suppression inside, it has corners in pixels.
    return !hasCells && rows->columns > boxValues && !hasNode(outputs.graph(), is<graph::NonMaxSuppression>) &&
           (statesSoftmax(outputs) == false || (origins.size() > 1 && isSigmoid(origins.front())));
}

Head headOf(const NetOutputs& outputs)
{
    if (const std::optional<BoxesAndScores> pair = BoxesAndScores::of(outputs))
    {
        Head head = pair->head(BoxForm::CentreFractions);
        if (!outputs.comesFrom(pair->scores, givesProbabilities))
            head.scoreForm = ScoreForm::Logit;
        return head;
    }
    const std::optional<Matrix> rows = yoloMatrix(outputs);
    if (!rows)
        outputs.misfit("outputs of queries x classes and queries x 4, or one that joins them");
    Head head = plainHead(outputs, *rows, BoxForm::CentreFractions, boxValues);
    if (head.classes == 2 && !outputs.endsWith(*rows, isSigmoid))
    {
        head.classes = 1;
        head.classIds = rows->from(boxValues + 1);
    }
    return head;
}

Reading readRtDetr(const NetOutputs& outputs)
{
    Reading reading(headOf(outputs));
    reading.isFinal = true;
    // RF-DETR calls its outputs so.
    const bool isRfDetr = outputs.shapes().size() > 1 && outputs.isNamed(0, "dets") && outputs.isNamed(1, "labels");
    reading.usualInput = isRfDetr ? imageNetInput() : rgbInput(Scalar(), Scalar::all(255));
    return reading;
}

} // namespace

const HeadLayout rtDetrLayout = {LAYOUT_RT_DETR, "rt-detr", isRtDetr, readRtDetr};

} // namespace cv::oclnet::tasks
