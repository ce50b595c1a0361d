#include "base/error.hpp"
#include "frames/media.hpp"
#include "reports/printing.hpp"
#include "runtime/device_facts.hpp"
#include "setup.hpp"

#include <opencv2/oclnet/tasks.hpp>

namespace cv::oclnet::app {
namespace {

using Classes = std::vector<Classification>;

Json asJson(const Classes& classes)
{
    Json list = Json::array();
    for (const Classification& found : classes)
        list.push_back({{"class", found.classId}, {"label", found.label}, {"score", jsonNumber(found.score)}});
    return {{"classes", std::move(list)}};
}

std::string asLines(const std::string& frame, const Classes& classes)
{
    std::string lines;
    for (const Classification& found : classes)
        lines += text(frame, ": ", printable(found.label), " (", found.classId, ") ", fixed(found.score, 4), "\n");
    return lines;
}

/// A list in the top left corner, each line on a bar as long as its score.
void drawClasses(Mat& frame, const Classes& classes)
{
    const double zoom = std::max(0.8, std::min(frame.cols, frame.rows) / 600.0);
    Rect line(0, 0, std::min(frame.cols, cvRound(200 * zoom)), cvRound(20 * zoom));
    for (const Classification& found : classes)
    {
        const std::string caption = text(cvRound(100 * found.score), "% ", printable(found.label));
        const int stroke = cvRound(zoom), margin = line.height / 4;
        const int width = getTextSize(caption, FONT_HERSHEY_SIMPLEX, zoom / 2, stroke, nullptr).width + 2 * margin;
        rectangle(frame, Rect(0, line.y, std::max(width, line.width), line.height), Scalar::all(32), FILLED);
        rectangle(frame, Rect(0, line.y, cvRound(found.score * line.width), line.height), Scalar(40, 120, 40), FILLED);
        putText(frame, caption, {margin, line.br().y - margin}, FONT_HERSHEY_SIMPLEX, zoom / 2, Scalar::all(255),
                stroke, LINE_AA);
        line.y += line.height;
    }
}

/// Classifiers mostly resize with Pillow's filters, which read each pixel several times. Only a GPU converts YUV as
/// cheaply as that. The input is opened before the device, so this goes by what the machine has.
MediaPixels pixelsFor(const ModelOptions& model, const MediaOptions& files)
{
    if (model.backend == "cpu" || model.device == "cpu")
        return PIXELS_BGR8;
    const std::vector<runtime::DeviceFacts> devices = runtime::listDevices();
    const bool hasGpu = std::any_of(devices.begin(), devices.end(), [](const auto& device) { return device.isGpu; });
    return hasGpu ? pixelsToDrawOn(files) : PIXELS_BGR8;
}

} // namespace

void classify(const ModelOptions& model, const InputOptions& input, const MediaOptions& files,
              const ClassifyOptions& options)
{
    Media media(files, pixelsFor(model, files), {model.path, model.weights, options.labels});
    media.checkOutputSize();
    const Ptr<Classifier> classifier = Classifier::create(loadForFrames(model), options.tensor);
    applyInputOptions(input, *classifier);
    classifier->setTopK(options.top);
    if (!options.labels.empty())
        classifier->setLabels(readLabels(options.labels));

    const ClassificationSink report = [&](int64 index, Mat& frame, const Classes& classes) {
        const FrameInfo info = media.take(index);
        if (files.json)
            media.printJson(info, asJson(classes));
        else
            media.print(asLines(media.nameOf(info), classes));
        if (media.wantsPictures())
            drawClasses(frame, classes);
        return media.deliver(info, frame);
    };
    media.run(*classifier, report);
}

} // namespace cv::oclnet::app
