// YuNet: at strides of 8, 16 and 32, an output each of class scores, objectness, boxes and five points.
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::tasks {
namespace {

constexpr std::array yuNetStrides = {8, 16, 32};
constexpr int points = 5;

std::optional<Head> headAt(const NetOutputs& outputs, int stride)
{
    Head head{0, 1, BoxForm::CellAndLogarithms, ScoreForm::GeometricMean, ExtraForm::PointsInCells, points};
    setGrid(head, outputs.input(), stride);
    for (const Matrix& matrix : outputs.matrices())
    {
        // The score is a product, so it does not matter which of the two single columns is which.
        Columns& single = head.scores.exist() ? head.objectness : head.scores;
        if (matrix.rows == head.rows &&
            (matrix.columns == 1 || matrix.columns == boxValues || matrix.columns == 2 * points))
            (matrix.columns == 1 ? single : matrix.columns == boxValues ? head.boxes : head.extras) = matrix.from(0);
    }
    return head.objectness.exist() && head.boxes.exist() && head.extras.exist() ? std::optional(head) : std::nullopt;
}

bool isYuNet(const NetOutputs& outputs)
{
    return outputs.shapes().size() == 4 * yuNetStrides.size() &&
           std::all_of(yuNetStrides.begin(), yuNetStrides.end(),
                       [&](int stride) { return headAt(outputs, stride).has_value(); });
}

Reading readYuNet(const NetOutputs& outputs)
{
    Reading reading;
    for (const int stride : yuNetStrides)
    {
        const std::optional<Head> head = headAt(outputs, stride);
        if (!head)
            outputs.misfit("outputs of cells x 1, 1, 4 and 10 for each of the strides 8, 16 and 32");
        reading.heads.push_back(*head);
    }
    reading.classes = 1;
    reading.scoreThreshold = 0.6f;
    reading.nmsThreshold = 0.3f;
    reading.usualInput.fit = FIT_LETTERBOX;
    reading.usualInput.stride = yuNetStrides.back();
    return reading;
}

} // namespace

const HeadLayout yuNetLayout = {LAYOUT_YUNET, "yunet", isYuNet, readYuNet};

} // namespace cv::oclnet::tasks
