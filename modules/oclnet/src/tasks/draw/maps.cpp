#include "tasks/draw/canvas.hpp"

#include <opencv2/oclnet/depth_estimator.hpp>
#include <opencv2/oclnet/segmenter.hpp>

namespace cv::oclnet {

void drawSegmentation(InputOutputArray frame, InputArray map)
{
    if (!map.sameSize(frame) || (map.type() != CV_32F && map.type() != CV_8U && map.type() != CV_16U))
        fail("map: expected CV_32F, CV_8U or CV_16U, of the frame's size");
    tasks::drawOn(frame, [&](Mat& canvas) {
        const bool isMatte = map.type() == CV_32F;
        const Mat1f values = runtime::toHost(map);
        const Scalar green = canvas.channels() == 1 ? Scalar(255) : Scalar(60, 255, 60, 255);
        std::vector<Scalar> colours;
        for (int y = 0; y < canvas.rows; ++y)
            for (int x = 0; x < canvas.cols; ++x)
            {
                if (!(values(y, x) > 0))
                    continue;
                const auto classId = isMatte ? 0 : static_cast<size_t>(values(y, x));
                while (colours.size() <= classId)
                    colours.push_back(isMatte ? green
                                              : tasks::colourOf(static_cast<int>(colours.size()), canvas.channels()));
                tasks::tint(canvas, y, x, colours[classId], std::min(values(y, x), 1.f));
            }
    });
}

void drawDepth(InputArray depth, OutputArray picture, bool inColour)
{
    if (depth.empty() || depth.dims() > 2 || depth.type() != CV_32F)
        fail("depth: expected a map of CV_32F");
    Mat levels;
    normalize(runtime::toHost(depth), levels, 0, UCHAR_MAX, NORM_MINMAX, CV_8U);
    if (inColour)
        applyColorMap(levels, levels, COLORMAP_INFERNO);
    levels.copyTo(picture);
}

} // namespace cv::oclnet
