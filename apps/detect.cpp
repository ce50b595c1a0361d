#include "base/error.hpp"
#include "frames/media.hpp"
#include "reports/printing.hpp"
#include "setup.hpp"

#include <opencv2/oclnet/tasks.hpp>
#include <utility>

namespace cv::oclnet::app {
namespace {

std::string boxText(const Rect2f& box)
{
    return text("[", fixed(box.x, 1), ", ", fixed(box.y, 1), ", ", fixed(box.width, 1), ", ", fixed(box.height, 1),
                "]");
}

template <class Points>
Json pointsAsJson(const Points& points)
{
    Json list = Json::array();
    for (const auto& point : points)
        if constexpr (std::is_same_v<Points, std::vector<Point>>)
            list.push_back(Json::array({point.x, point.y}));
        else
            list.push_back(Json::array({rounded(point.x, 1), rounded(point.y, 1)}));
    return list;
}

Json asJson(const Detection& found)
{
    const Rect2f& box = found.box;
    Json entry = {{"class", found.classId},
                  {"label", found.label},
                  {"score", jsonNumber(found.score)},
                  {"box", {rounded(box.x, 1), rounded(box.y, 1), rounded(box.width, 1), rounded(box.height, 1)}}};
    if (found.trackId > 0)
        entry["track"] = found.trackId;
    for (const Point3f& point : found.keypoints)
        entry["keypoints"].push_back(Json::array({rounded(point.x, 1), rounded(point.y, 1), rounded(point.z, 3)}));
    if (!found.corners.empty())
        entry["corners"] = pointsAsJson(found.corners);
    if (!found.mask.empty())
        entry["polygons"] = Json::array();
    for (const std::vector<Point>& polygon : found.polygons())
        entry["polygons"].push_back(pointsAsJson(polygon));
    return entry;
}

Json asJson(const std::vector<Detection>& detections)
{
    Json list = Json::array();
    for (const Detection& found : detections)
        list.push_back(asJson(found));
    return {{"detections", std::move(list)}};
}

std::string asLines(const std::string& frame, const std::vector<Detection>& detections)
{
    std::string lines;
    for (const Detection& found : detections)
        lines += text(frame, ": ", printable(found.label), " ", fixed(found.score, 3), " ", boxText(found.box),
                      found.trackId > 0 ? text(" #", found.trackId) : "", "\n");
    return lines;
}

Ptr<Detector> loadDetector(const ModelOptions& model, const InputOptions& input, const DetectOptions& options)
{
    Ptr<Detector> detector = Detector::create(loadForFrames(model), options.layout);
    applyInputOptions(input, *detector);
    if (options.threshold)
        detector->setScoreThreshold(*options.threshold);
    if (options.nms)
        detector->setNmsThreshold(*options.nms);
    if (!options.labels.empty())
        detector->setLabels(readLabels(options.labels));
    detector->setClasses(options.classes);
    return detector;
}

/// The detector's threshold becomes that for a new track, and it passes lower scores on from here.
Ptr<Tracker> trackerFor(Detector& detector)
{
    TrackerParams params;
    params.highScore = detector.getScoreThreshold();
    params.lowScore = std::min(params.lowScore, params.highScore);
    detector.setScoreThreshold(params.lowScore);
    return Tracker::create(params);
}

} // namespace

void detect(const ModelOptions& model, const InputOptions& input, const MediaOptions& files,
            const DetectOptions& options)
{
    Media media(files, pixelsToDrawOn(files), {model.path, model.weights, options.labels});
    media.checkOutputSize();
    const Ptr<Detector> detector = loadDetector(model, input, options);
    const Ptr<Tracker> tracker = options.track ? trackerFor(*detector) : nullptr;

    int64 lastIndex = -1;
    const DetectionSink report = [&](int64 index, Mat& frame, const std::vector<Detection>& found) {
        const auto passed = static_cast<int>(index - std::exchange(lastIndex, index));
        const std::vector<Detection> tracked = tracker ? tracker->update(found, passed) : std::vector<Detection>();
        const std::vector<Detection>& detections = tracker ? tracked : found;
        const FrameInfo info = media.take(index);
        if (files.json)
            media.printJson(info, asJson(detections));
        else
            media.print(asLines(media.nameOf(info), detections));
        if (media.wantsPictures())
            drawDetections(frame, detections);
        return media.deliver(info, frame);
    };
    media.run(*detector, report);
}

} // namespace cv::oclnet::app
