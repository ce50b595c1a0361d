#include "tasks/detect/layouts/layouts.hpp"

#include "base/error.hpp"
#include "graph/metadata.hpp"

namespace cv::oclnet::tasks {

const std::vector<const HeadLayout*>& allLayouts()
{
    static const std::vector<const HeadLayout*> layouts = {
        &darknetLayout, &yoloV1Layout, &detectionOutputLayout, &yuNetLayout, &scrfdLayout,    &detrLayout,
        &rtDetrLayout,  &yoloV8Layout, &yoloV5Layout,          &yoloxLayout, &endToEndLayout, &yoloNasLayout,
        &ssdLayout};
    return layouts;
}

const HeadLayout* layoutWithId(int id)
{
    for (const HeadLayout* layout : allLayouts())
        if (layout->id == id)
            return layout;
    if (id != LAYOUT_AUTO)
        fail("layout: expected one of DetectorLayout, not ", id);
    return nullptr;
}

const HeadLayout& tellLayout(const NetOutputs& outputs)
{
    std::string names;
    for (const HeadLayout* layout : allLayouts())
    {
        if (layout->recognises(outputs))
            return *layout;
        names += text(names.empty() ? "" : ", ", layout->name);
    }
    fail("cannot tell a detector's layout from ", outputs.described(),
         "; if it is a detector, name its layout: ", names);
}

Head plainHead(const NetOutputs& outputs, const Matrix& matrix, BoxForm form, int firstClass, int extras)
{
    if (matrix.columns - extras <= firstClass)
        outputs.misfit("a score for at least one class");
    Head head{matrix.rows, matrix.columns - extras - firstClass, form};
    head.boxes = matrix.from(0);
    head.scores = matrix.from(firstClass);
    return head;
}

InputWishes rgbInput(const Scalar& mean, const Scalar& deviation)
{
    InputWishes input;
    input.mean = mean;
    input.scale = Scalar(1 / deviation[0], 1 / deviation[1], 1 / deviation[2], 1 / deviation[0]);
    input.swapRB = true;
    return input;
}

InputWishes yoloInput()
{
    InputWishes input = rgbInput(Scalar(), Scalar::all(255));
    input.fit = FIT_LETTERBOX;
    input.padValue = Scalar::all(114);
    return input;
}

Extras Extras::statedBy(const NetOutputs& outputs)
{
    for (int tensor = 0; tensor < static_cast<int>(outputs.shapes().size()); ++tensor)
        if (const graph::Shape& shape = outputs.shapes()[tensor];
            shape.size() == 4 && shape[0] == outputs.pictures() && !outputs.flat(tensor).areIntegers)
            return {ExtraForm::MaskWeights, shape[1], shape[1], tensor};
    if (const std::vector<double> points = graph::metadata::findList(outputs.graph(), graph::metadata::keypoints);
        !points.empty())
    {
        const int count = saturate_cast<ushort>(points.front()), values = saturate_cast<ushort>(points.back());
        if (points.size() != 2 || (values != 2 && values != 3))
            fail("the model's key points must have 2 or 3 values each");
        return {values == 3 ? ExtraForm::ScoredPoints : ExtraForm::Points, count, count * values};
    }
    return graph::metadata::find(outputs.graph(), graph::metadata::turnedBoxes) ? Extras{ExtraForm::Angle, 1, 1}
                                                                                : Extras();
}

void Extras::addTo(Reading& reading, const Matrix& matrix) const
{
    if (form == ExtraForm::None)
        return;
    Head& head = reading.heads.front();
    head.extraForm = form;
    head.extraCount = count;
    head.extras = matrix.from(matrix.columns - columns);
    reading.prototypes = prototypes;
}

std::optional<Matrix> yoloMatrix(const NetOutputs& outputs)
{
    const auto withRank = [&](size_t rank) -> size_t {
        return std::count_if(outputs.shapes().begin(), outputs.shapes().end(),
                             [&](const graph::Shape& shape) { return shape.size() == rank; });
    };
    const std::vector<Matrix> matrices = outputs.matrices();
    if (matrices.size() != 1 || withRank(4) > 1 || 1 + withRank(4) + withRank(5) != outputs.shapes().size())
        return std::nullopt;
    return matrices.front();
}

std::optional<BoxesAndScores> BoxesAndScores::of(const NetOutputs& outputs)
{
    std::vector<Matrix> matrices = outputs.matrices();
    // transformers' models may give their hidden states too.
    const auto isBeside = [&](const Matrix& matrix) {
        const std::string& name = outputs.nameOf(matrix.tensor);
        return name != "logits" && name != "pred_boxes";
    };
    if (matrices.size() > 2)
        matrices.erase(std::remove_if(matrices.begin(), matrices.end(), isBeside), matrices.end());
    if (matrices.size() != 2)
        return std::nullopt;
    // With four scores, the shapes do not tell the two apart.
    const auto boxLikeness = [&](const Matrix& matrix) {
        return std::tuple(matrix.columns == boxValues, !outputs.comesFrom(matrix, is<graph::Softmax>),
                          outputs.isNamed(matrix.tensor, "box") || outputs.isNamed(matrix.tensor, "loc"),
                          !outputs.comesFrom(matrix, isSigmoid));
    };
    const bool boxesFirst = boxLikeness(matrices[0]) > boxLikeness(matrices[1]);
    const BoxesAndScores pair{matrices[!boxesFirst], matrices[boxesFirst]};
    return pair.boxes.columns == boxValues && pair.boxes.rows == pair.scores.rows ? std::optional(pair) : std::nullopt;
}

Head BoxesAndScores::head(BoxForm form, int firstClass) const
{
    Head result{boxes.rows, scores.columns - firstClass, form};
    result.boxes = boxes.from(0);
    result.scores = scores.from(firstClass);
    return result;
}

} // namespace cv::oclnet::tasks
