#include "base/error.hpp"
#include "detection/detection.hpp"
#include "media.hpp"
#include "printing.hpp"
#include "setup.hpp"

#include <iostream>

namespace cv::oclnet::app {
namespace {

using detection::Detection;
using Labels = std::vector<std::string>;

/// The outputs that are decoded [yolo] or [region] heads.
std::vector<String> yoloHeads(const graph::Graph& graph)
{
    std::vector<String> names;
    for (const graph::Node& node : graph.nodes)
        for (const graph::Output& output : graph.outputs)
            if (std::holds_alternative<graph::YoloHead>(node.op) && node.outputs.front() == output.value)
                names.push_back(output.name);
    if (names.empty())
        fail(graph.source, ": detect needs a Darknet model with [yolo] or [region] sections");
    return names;
}

std::vector<Detection> findObjects(const std::vector<Mat>& heads, const InputParams& input, Size frame,
                                   const DetectOptions& options)
{
    std::vector<Detection> candidates;
    for (const Mat& head : heads)
    {
        const std::vector<Detection> found = detection::decodeYoloHead(head, options.threshold, input, frame);
        candidates.insert(candidates.end(), found.begin(), found.end());
    }
    std::vector<Detection> visible;
    for (Detection found : detection::suppress(std::move(candidates), options.nms))
        if (!(found.box &= Rect2f(Point2f(), Size2f(frame))).empty())
            visible.push_back(found);
    return visible;
}

std::string boxText(const Rect2f& box)
{
    return text("[", fixed(box.x, 1), ", ", fixed(box.y, 1), ", ", fixed(box.width, 1), ", ", fixed(box.height, 1),
                "]");
}

void printJson(int frame, const std::vector<Detection>& detections, const Labels& labels)
{
    std::string list;
    for (const Detection& found : detections)
        list += text(list.empty() ? "" : ", ", "{\"class\": ", found.classId,
                     ", \"label\": ", jsonString(detection::labelOf(found.classId, labels)),
                     ", \"score\": ", jsonNumber(found.score), ", \"box\": ", boxText(found.box), "}");
    std::cout << "{\"frame\": " << frame << ", \"detections\": [" << list << "]}" << std::endl;
}

void printText(int frame, const std::vector<Detection>& detections, const Labels& labels)
{
    for (const Detection& found : detections)
        std::cout << "frame " << frame << ": " << printable(detection::labelOf(found.classId, labels)) << " "
                  << fixed(found.score, 3) << " " << boxText(found.box) << "\n";
}

} // namespace

void detect(const ModelOptions& model, const SizeOptions& size, const DetectOptions& options)
{
    FrameReader reader(options.input);
    const auto net = loadNet(model, MissingWeights::Refuse).net;
    const std::vector<String> names = yoloHeads(net->graph());
    const Labels labels = options.labels.empty() ? net->getLabels() : detection::readLabels(options.labels);
    InputParams input = net->getInputParams();
    if (size.width > 0)
        input.size = {size.width, size.height};
    if (input.size.empty())
        fail(model.path, ": the model has no input size of its own; give --size");
    net->setInputParams(input);

    openDevice(model);
    announceTarget(*net);
    // The first call plans and compiles. It comes before the output is opened, and does not count for the frame rate.
    std::vector<Mat> heads;
    net->apply(Mat(reader.size(), CV_8UC3, Scalar()), heads, names);
    const size_t classes = heads.front().size[2] - 5;
    if (!labels.empty() && labels.size() != classes)
        say(text("there are ", labels.size(), " labels for ", classes, " classes"));
    std::optional<FrameWriter> writer;
    if (!options.output.empty())
        writer.emplace(options.output, reader);

    const Stopwatch watch;
    int count = 0;
    for (Mat frame; reader.read(frame); ++count)
    {
        net->apply(frame, heads, names);
        const std::vector<Detection> detections = findObjects(heads, input, frame.size(), options);
        (options.json ? printJson : printText)(count, detections, labels);
        if (writer)
        {
            detection::draw(frame, detections, labels);
            writer->write(frame);
        }
    }
    if (reader.isVideo())
        say(text(count, " frames, ", fixed(1000 * count / watch.milliseconds(), 1), " a second"));
}

} // namespace cv::oclnet::app
