// SCRFD: for each stride, an output each of scores, distances to the edges, and perhaps five points.
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::tasks {
namespace {

constexpr int facePoints = 5;

/// Three strides have two boxes in a cell, and five have one. An output may lack the axis of the batch.
std::vector<Head> headsOf(const NetOutputs& outputs)
{
    const int count = static_cast<int>(outputs.shapes().size()), scales = count % 5 == 0 ? 5 : 3;
    if (count != 2 * scales && count != 3 * scales)
        return {};
    std::vector<Head> heads(scales, {0, 1, BoxForm::CellAndDistances});
    for (int scale = 0; scale < scales; ++scale)
    {
        Head& head = heads[scale];
        setGrid(head, outputs.input(), 8 << scale, scales == 3 ? 2 : 1);
        const auto part = [&](int kind, int columns) {
            Matrix matrix = outputs.flat(kind * scales + scale);
            matrix.pictureStep = head.rows * columns;
            return matrix.columns == columns && matrix.rows == head.rows * outputs.pictures() ? matrix.from(0)
                                                                                              : Columns();
        };
        head.scores = part(0, 1);
        head.boxes = part(1, boxValues);
        if (count == 3 * scales)
        {
            head.extraForm = ExtraForm::PointsInCells;
            head.extraCount = facePoints;
            head.extras = part(2, 2 * facePoints);
        }
        if (!head.scores.exist() || !head.boxes.exist() || head.extras.exist() != (head.extraCount > 0))
            return {};
    }
    return heads;
}

bool isScrfd(const NetOutputs& outputs)
{
    return !headsOf(outputs).empty();
}

Reading readScrfd(const NetOutputs& outputs)
{
    Reading reading;
    reading.heads = headsOf(outputs);
    if (reading.heads.empty())
        outputs.misfit("outputs of boxes x 1 for each stride, then of boxes x 4, and then perhaps of boxes x 10");
    reading.classes = 1;
    reading.scoreThreshold = 0.5f;
    reading.nmsThreshold = 0.4f;
    reading.usualInput = rgbInput(Scalar::all(127.5), Scalar::all(128));
    reading.usualInput.fit = FIT_LETTERBOX;
    reading.usualInput.size = Size(640, 640);
    reading.usualInput.stride = static_cast<int>(reading.heads.back().cellWidth);
    return reading;
}

} // namespace

const HeadLayout scrfdLayout = {LAYOUT_SCRFD, "scrfd", isScrfd, readScrfd};

} // namespace cv::oclnet::tasks
