// Darknet's [yolo] and [region] heads: an output of boxes x (5 + classes) for each.
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::tasks {
namespace {

bool isDarknet(const NetOutputs& outputs)
{
    const std::vector<Matrix> matrices = outputs.matrices();
    return std::any_of(matrices.begin(), matrices.end(),
                       [&](const Matrix& matrix) { return outputs.comesFrom(matrix, is<graph::YoloHead>); });
}

Reading readDarknet(const NetOutputs& outputs)
{
    Reading reading;
    for (const Matrix& matrix : outputs.matrices()) // their scores hold the objectness already
        reading.heads.push_back(plainHead(outputs, matrix, BoxForm::CentreFractions, boxValues + 1));
    if (reading.heads.empty())
        outputs.misfit("outputs of boxes x (5 + classes)");
    reading.classes = reading.heads.front().classes;
    return reading;
}

} // namespace

const HeadLayout darknetLayout = {LAYOUT_DARKNET, "darknet", isDarknet, readDarknet};

} // namespace cv::oclnet::tasks
