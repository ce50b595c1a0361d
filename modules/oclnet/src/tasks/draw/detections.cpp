#include "base/printable.hpp"
#include "tasks/draw/canvas.hpp"

#include <opencv2/oclnet/detector.hpp>

namespace cv::oclnet {
namespace tasks {
namespace {

const Scalar opaqueBlack(0, 0, 0, 255);

/// Between the 17 points of a person in COCO: the face, the arms, the trunk and the legs.
constexpr size_t personPoints = 17;
constexpr std::array<std::pair<int, int>, 16> limbs = {{{0, 1},
                                                        {0, 2},
                                                        {1, 3},
                                                        {2, 4},
                                                        {5, 7},
                                                        {7, 9},
                                                        {6, 8},
                                                        {8, 10},
                                                        {5, 6},
                                                        {5, 11},
                                                        {6, 12},
                                                        {11, 12},
                                                        {11, 13},
                                                        {13, 15},
                                                        {12, 14},
                                                        {14, 16}}};

Scalar colourFor(const Detection& detection, const Mat& canvas)
{
    return colourOf(detection.trackId > 0 ? detection.trackId : detection.classId, canvas.channels());
}

void drawMask(Mat& canvas, const Detection& detection, const Scalar& colour)
{
    if (detection.mask.empty())
        return;
    if (detection.mask.type() != CV_8U || detection.mask.size() != detection.maskArea.size())
        fail("detections: a mask must be CV_8U, and as large as its maskArea");
    const Rect shown = detection.maskArea & Rect(Point(), canvas.size());
    for (int y = shown.y; y < shown.br().y; ++y)
        for (int x = shown.x; x < shown.br().x; ++x)
            if (detection.mask.at<uchar>(Point(x, y) - detection.maskArea.tl()))
                tint(canvas, y, x, colour);
}

void drawPoints(Mat& canvas, const std::vector<Point3f>& points, const Scalar& colour, int stroke)
{
    const auto isSeen = [](const Point3f& point) { return point.z > 0.5f; };
    const auto placeOf = [](const Point3f& point) { return Point(Point2f(point.x, point.y)); };
    for (const auto& [from, to] : limbs)
        if (points.size() == personPoints && isSeen(points[from]) && isSeen(points[to]))
            line(canvas, placeOf(points[from]), placeOf(points[to]), colour, 2 * stroke, LINE_AA);
    for (const Point3f& point : points)
        if (isSeen(point))
        {
            circle(canvas, placeOf(point), 3 * stroke, opaqueBlack, FILLED, LINE_AA);
            circle(canvas, placeOf(point), 2 * stroke, colour, FILLED, LINE_AA);
        }
}

/// Finds the captions places where they hide little.
class Captions
{
public:
    Captions(Mat& canvas, double zoom, const std::vector<Detection>& detections)
        : canvas_(canvas), zoom_(zoom), stroke_(cvRound(zoom)), taken_(canvas.size(), uchar{0})
    {
        Mat1b objects(canvas.size(), uchar{0});
        for (const Detection& detection : detections)
            objects(within(detection.box)).setTo(1);
        integral(objects, objectsBefore_, CV_32S);
    }

    /// The longest caption that has a place: above the box, below it, or else inside a box that is much larger.
    void add(const Detection& detection)
    {
        const std::string track = detection.trackId > 0 ? text("#", detection.trackId) : "";
        const std::string name = text(track, track.empty() ? "" : " ", printable(detection.label));
        const Rect box = detection.box;
        for (const std::string& caption : {text(name, " ", cvRound(100 * detection.score), "%"), name, track})
        {
            if (caption.empty())
                continue;
            const Size size = sizeOf(caption);
            const int left = std::max(0, std::min(box.x, canvas_.cols - size.width));
            for (const int top : {std::max(0, box.y - size.height), box.br().y, box.y})
            {
                const Rect place({left, top}, size), shown = within(place);
                const int hidden = objectsIn(shown) - (shown & box).area();
                const bool isModest = 4 * hidden <= place.area() || 8 * place.area() <= box.area() || caption == track;
                if (shown.height == place.height && isModest && countNonZero(taken_(shown)) == 0)
                    return draw(caption, place, colourFor(detection, canvas_));
            }
        }
    }

private:
    Rect within(const Rect& area) const { return area & Rect(Point(), canvas_.size()); }

    int objectsIn(const Rect& area) const
    {
        return objectsBefore_(area.br()) - objectsBefore_(area.y, area.br().x) - objectsBefore_(area.br().y, area.x) +
               objectsBefore_(area.tl());
    }

    Size sizeOf(const std::string& caption) const
    {
        int descent = 0;
        const Size size = getTextSize(caption, FONT_HERSHEY_SIMPLEX, zoom_ / 2, stroke_, &descent);
        return size + Size(4 * stroke_, 4 * stroke_ + descent);
    }

    void draw(const std::string& caption, const Rect& place, const Scalar& colour)
    {
        const int ascent = getTextSize(caption, FONT_HERSHEY_SIMPLEX, zoom_ / 2, stroke_, nullptr).height;
        rectangle(canvas_, place, colour, FILLED);
        putText(canvas_, caption, place.tl() + Point(2 * stroke_, 2 * stroke_ + ascent), FONT_HERSHEY_SIMPLEX,
                zoom_ / 2, opaqueBlack, stroke_, LINE_AA);
        taken_(within(place)).setTo(1);
    }

    Mat& canvas_;
    double zoom_;
    int stroke_;
    Mat1b taken_;
    Mat1i objectsBefore_; ///< how many pixels above and to the left are in a box
};

void drawAll(Mat& canvas, const std::vector<Detection>& detections)
{
    const double zoom = std::max(1.0, std::min(canvas.cols, canvas.rows) / 600.0);
    const int stroke = cvRound(zoom);
    for (const Detection& detection : detections)
        drawMask(canvas, detection, colourFor(detection, canvas));
    for (const Detection& detection : detections)
    {
        const Scalar colour = colourFor(detection, canvas);
        if (detection.corners.empty())
            rectangle(canvas, detection.box, colour, 2 * stroke);
        else
            polylines(canvas, std::vector<Point>(detection.corners.begin(), detection.corners.end()), true, colour,
                      2 * stroke, LINE_AA);
        drawPoints(canvas, detection.keypoints, colour, stroke);
    }
    if (detections.empty())
        return;
    Captions captions(canvas, zoom, detections);
    for (const Detection& detection : detections)
        captions.add(detection);
}

} // namespace
} // namespace tasks

void drawDetections(InputOutputArray frame, const std::vector<Detection>& detections)
{
    tasks::drawOn(frame, [&](Mat& canvas) { tasks::drawAll(canvas, detections); });
}

} // namespace cv::oclnet
