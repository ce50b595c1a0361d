// From a detector's outputs to its heads. Each layout is a file of this folder, and a row of the table in layouts.cpp.
#pragma once

#include "tasks/detect/layouts/outputs.hpp"

#include <opencv2/oclnet/detector.hpp>

namespace cv::oclnet::tasks {

/// How the outputs are read, and what is usual for such a model.
struct Reading
{
    std::vector<Head> heads;
    int classes = 0; ///< 0 if the outputs do not tell
    bool firstIsBackground = false;
    int prototypes = -1;         ///< the output that the masks are sums of
    bool mayBeFractions = false; ///< some exporters divide this layout's pixels by the input's size

    InputWishes usualInput;
    std::optional<float> scoreThreshold, nmsThreshold;
    bool thresholdsAreTheModels = false;
    bool isFinal = false; ///< the boxes need no suppression
    bool bestClassOnly = false;

    Reading() = default;
    explicit Reading(const Head& head) : heads{head}, classes(head.classIds.exist() ? 0 : head.classes) {}
};

struct HeadLayout
{
    DetectorLayout id;
    const char* name;
    /// Whether the outputs are this layout's, and not those of one further down in the table.
    bool (*recognises)(const NetOutputs& outputs);
    /// Fails if the outputs do not fit.
    Reading (*read)(const NetOutputs& outputs);
};

extern const HeadLayout darknetLayout, yoloV1Layout, detectionOutputLayout, yuNetLayout, scrfdLayout, detrLayout,
    rtDetrLayout, yoloV8Layout, yoloV5Layout, yoloxLayout, endToEndLayout, yoloNasLayout, ssdLayout;

/// In the order in which they are tried.
const std::vector<const HeadLayout*>& allLayouts();
/// Refuses a number that is none of DetectorLayout. Null for LAYOUT_AUTO.
const HeadLayout* layoutWithId(int id);
/// Fails, asking for the layout, if the model leaves a doubt.
const HeadLayout& tellLayout(const NetOutputs& outputs);

// What several layouts share.

/// A head whose rows start with a box, and have their scores from `firstClass` on. The last `extras` columns are none.
Head plainHead(const NetOutputs& outputs, const Matrix& matrix, BoxForm form, int firstClass, int extras = 0);

/// RGB from 0 to 1, in a grey letterbox.
InputWishes yoloInput();
/// value = (pixel - mean) / deviation, as RGB.
InputWishes rgbInput(const Scalar& mean, const Scalar& deviation);

/// What follows the scores in the rows of a YOLO.
struct Extras
{
    ExtraForm form = ExtraForm::None;
    int count = 0, columns = 0;
    int prototypes = -1;

    /// From the metadata, or from an output of prototypes.
    static Extras statedBy(const NetOutputs& outputs);
    void addTo(Reading& reading, const Matrix& matrix) const;
};

/// The one matrix of a YOLO, which may have prototypes and raw heads of five axes beside it.
std::optional<Matrix> yoloMatrix(const NetOutputs& outputs);

/// Two matrices with a row for each box, of which `boxes` has four columns.
struct BoxesAndScores
{
    Matrix boxes, scores;

    static std::optional<BoxesAndScores> of(const NetOutputs& outputs);
    Head head(BoxForm form, int firstClass = 0) const;
};

} // namespace cv::oclnet::tasks
