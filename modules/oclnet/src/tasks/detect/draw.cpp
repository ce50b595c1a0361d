#include "base/error.hpp"
#include "base/printable.hpp"
#include "runtime/host_copy.hpp"

#include <opencv2/oclnet/detector.hpp>

namespace cv::oclnet {
namespace {

const Scalar opaqueBlack(0, 0, 0, 255);

/// Bright, so that black text stands out, and far in hue from the next class.
Scalar colourOf(int classId, int channels)
{
    if (channels == 1)
        return {255};
    constexpr int hues = 180, hueStep = 67;
    Mat3b colour(1, 1, Vec3b(static_cast<uchar>((30 + std::abs(classId % hues) * hueStep) % hues), 170, 255));
    cvtColor(colour, colour, COLOR_HSV2BGR);
    return Scalar(colour(0, 0)) + opaqueBlack;
}

/// Puts a caption on the box's top edge, inside the frame and below the captions that are `taken`.
Rect placeCaption(Size caption, const Rect& box, Size frame, const std::vector<Rect>& taken)
{
    Rect place({std::max(0, std::min(box.x, frame.width - caption.width)), std::max(0, box.y - caption.height)},
               caption);
    const auto collides = [&](const Rect& other) { return !(other & place).empty(); };
    for (int moves = 0; moves < 3 && std::any_of(taken.begin(), taken.end(), collides); ++moves)
        place.y = std::min(place.y + caption.height, frame.height - caption.height);
    return place;
}

} // namespace

void drawDetections(InputOutputArray frame, const std::vector<Detection>& detections)
{
    if (frame.empty() || frame.depth() != CV_8U || frame.channels() == 2 || frame.channels() > 4)
        fail("frame: expected an 8-bit grey, BGR or BGRA picture");
    Mat canvas = runtime::toHost(frame);
    const double zoom = std::max(1.0, std::min(canvas.cols, canvas.rows) / 600.0);
    const int stroke = cvRound(zoom), margin = 2 * stroke;
    for (const Detection& detection : detections)
        rectangle(canvas, detection.box, colourOf(detection.classId, canvas.channels()), 2 * stroke);

    std::vector<Rect> taken;
    for (const Detection& detection : detections)
    {
        const std::string caption = text(printable(detection.label), " ", cvRound(100 * detection.score), "%");
        int descent = 0;
        const Size size = getTextSize(caption, FONT_HERSHEY_SIMPLEX, zoom / 2, stroke, &descent);
        const Rect place =
            placeCaption(size + Size(2 * margin, 2 * margin + descent), detection.box, canvas.size(), taken);
        rectangle(canvas, place, colourOf(detection.classId, canvas.channels()), FILLED);
        putText(canvas, caption, place.tl() + Point(margin, margin + size.height), FONT_HERSHEY_SIMPLEX, zoom / 2,
                opaqueBlack, stroke, LINE_AA);
        taken.push_back(place);
    }
    if (frame.isUMat() && canvas.u != frame.getUMatRef().u)
        runtime::fromHost(canvas, frame.getUMatRef());
}

} // namespace cv::oclnet
