#include "base/error.hpp"
#include "frames/media.hpp"
#include "printing.hpp"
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

Json asJson(const std::vector<Detection>& detections)
{
    Json list = Json::array();
    for (const Detection& found : detections)
    {
        const Rect2f& box = found.box;
        list.push_back(
            {{"class", found.classId},
             {"label", found.label},
             {"score", jsonNumber(found.score)},
             {"box", {rounded(box.x, 1), rounded(box.y, 1), rounded(box.width, 1), rounded(box.height, 1)}}});
    }
    return {{"detections", std::move(list)}};
}

std::string asLines(const std::string& frame, const std::vector<Detection>& detections)
{
    std::string lines;
    for (const Detection& found : detections)
        lines += text(frame, ": ", printable(found.label), " ", fixed(found.score, 3), " ", boxText(found.box), "\n");
    return lines;
}

/// ONNX and Caffe files do not say what pixels they take, and a model that is given others finds nonsense.
void suggestInputFlags(int layout, const InputParams& params, const InputOptions& given)
{
    if (params.scale != Scalar::all(1) || !given.deviation.empty())
        return;
    if (layout == LAYOUT_YOLO_V5 || layout == LAYOUT_YOLO_V8)
        say("the model gets pixels of 0 to 255; most with this layout need --order rgb --std 255 --fit letterbox --pad "
            "114");
    else if (layout == LAYOUT_SSD)
        say("the model gets pixels of 0 to 255; most with this layout need --order rgb --mean 127 --std 128");
}

} // namespace

void detect(const ModelOptions& model, const InputOptions& input, const MediaOptions& files,
            const DetectOptions& options)
{
    Media media(files, PIXELS_BGR8, {model.path, model.weights, options.labels});
    media.checkOutputSize();
    const Ptr<Net> net = loadForFrames(model, input);
    const Ptr<Detector> detector = Detector::create(net, options.layout);
    detector->setScoreThreshold(options.threshold);
    detector->setNmsThreshold(options.nms);
    if (!options.labels.empty())
        detector->setLabels(readLabels(options.labels));

    // The first call builds the kernels, which should not count for the frame rate or make a camera's frames stale.
    if (media.isVideo())
        detector->detect(media.firstFrame());
    bool isFirst = true;
    const DetectionSink report = [&](int64 index, Mat& frame, const std::vector<Detection>& detections) {
        if (std::exchange(isFirst, false))
            suggestInputFlags(detector->getLayout(), net->getInputParams(), input);
        const FrameInfo info = media.take(index);
        if (files.json)
            media.printJson(info, asJson(detections));
        else
            media.print(asLines(media.nameOf(info), detections));
        if (media.wantsPictures())
            drawDetections(frame, detections);
        return media.deliver(info, frame);
    };
    media.finish(detector->run(media.source(), report, media.pipelineParams()));
}

} // namespace cv::oclnet::app
