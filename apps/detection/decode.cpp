#include "detection/detection.hpp"

namespace cv::oclnet::detection {

std::vector<Detection> decodeYoloHead(const Mat& head, float threshold, const InputParams& input, Size frame)
{
    constexpr int objectness = 4, firstClass = 5;
    const Size2f size = input.size;
    std::vector<Detection> found;
    for (int index = 0; index < head.size[1]; ++index)
    {
        const auto* row = head.ptr<float>(0, index);
        // No class scores more than the objectness.
        if (!(row[objectness] > threshold))
            continue;
        const Rect2f box((row[0] - row[2] / 2) * size.width, (row[1] - row[3] / 2) * size.height, row[2] * size.width,
                         row[3] * size.height);
        if (!std::isfinite(box.x + box.y + box.area()))
            continue;
        for (int column = firstClass; column < head.size[2]; ++column)
            if (row[column] > threshold)
                found.push_back({column - firstClass, row[column], input.toFrame(box, frame)});
    }
    return found;
}

} // namespace cv::oclnet::detection
