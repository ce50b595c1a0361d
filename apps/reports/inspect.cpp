#include "base/error.hpp"
#include "graph/metadata.hpp"
#include "reports/printing.hpp"
#include "reports/reports.hpp"

#include <opencv2/oclnet/tasks.hpp>

namespace cv::oclnet::app {
namespace {

using Rows = std::vector<std::vector<std::string>>;

int64_t constantCount(const graph::Graph& graph)
{
    int64_t count = 0;
    for (const graph::Value& value : graph.values)
        count += value.constant ? value.constant.size() : 0;
    return count;
}

std::string sizeText(const graph::SizedValue& value)
{
    return graph::toString(value.shape) + (value.type == graph::DataType::Float ? "" : " integers");
}

void printEnds(const net::NetImpl& net, const graph::LoweredNet& lowered, std::ostream& out)
{
    const graph::Graph& graph = net.graph();
    const graph::Schedule& schedule = lowered.schedule;
    Rows rows;
    for (size_t index = 0; index < graph.inputs.size(); ++index)
    {
        const graph::Input& input = graph.inputs[index];
        const graph::SizedValue& value = schedule.values[schedule.inputs[index]];
        rows.push_back({"input", input.name, sizeText(value)});
        if (const String source = net.getStateSource(input.name); !source.empty())
            rows.back().push_back("state from " + source);
        else if (input.shape != value.shape)
            rows.back().push_back("declared as " + (input.shape ? graph::toString(*input.shape) : "any shape"));
    }
    for (size_t index = 0; index < graph.outputs.size(); ++index)
    {
        const graph::OutputForm& form = lowered.forms[index];
        rows.push_back({"output", graph.outputs[index].name, sizeText({form.shape, form.type})});
        if (form.countedAxis >= 0)
            rows.back().push_back(text("at most: axis ", form.countedAxis, " depends on the data"));
    }
    printTable("llll", rows, out);
}

/// As `detect` has them if the model is a detector, and else as `classify`, or `segment` and `depth`.
void printSettings(const Ptr<Net>& net, const SizeOptions& size, bool givesAList, std::ostream& out)
{
    const Size frame(640, 480);
    const auto settingsOf = [&](const Ptr<FrameTask>& task) {
        InputParams params;
        params.size = {size.width, size.height};
        task->setInputParams(params, size.width > 0 ? SETTING_SIZE : 0);
        return task->getSettings(frame);
    };
    std::vector<TaskSetting> settings;
    try
    {
        settings = settingsOf(Detector::create(net));
    }
    catch (const Exception&)
    {
        try
        {
            settings = settingsOf(givesAList ? Ptr<FrameTask>(Classifier::create(net, net->getOutputNames().front()))
                                             : Ptr<FrameTask>(Segmenter::create(net)));
        }
        catch (const Exception& error)
        {
            out << "no settings for frames: " << printable(error.err) << "\n";
            return;
        }
    }
    Rows rows = {{"setting", text("for a frame of ", frame.width, "x", frame.height), "from"}};
    for (const TaskSetting& setting : settings)
        rows.push_back({setting.name, setting.value, setting.origin});
    if (const size_t labels = net->getLabels().size(); labels > 0)
        rows.push_back({"labels", text(labels), String(graph::metadata::sourceOfLabels(net->taskAccess()->graph()))});
    printTable("lll", rows, out);
}

void printSteps(const graph::Schedule& schedule, std::ostream& out)
{
    Rows rows = {{"layer", "step", "result", "shape", "MFLOP"}};
    double total = 0;
    for (const graph::Step& step : schedule.steps)
    {
        const double flops = graph::flopCount(schedule, step);
        const graph::SizedValue& result = schedule.values[step.outputs.front()];
        rows.push_back({step.name, graph::describe(step), result.name, sizeText(result), fixed(flops / 1e6, 2)});
        total += flops;
    }
    printTable("llllr", rows, out);
    out << "\n" << schedule.steps.size() << " steps after fusion, " << fixed(total / 1e9, 3) << " GFLOP\n";
}

} // namespace

void inspect(const std::shared_ptr<net::NetImpl>& net, const SizeOptions& size, std::ostream& out)
{
    const graph::Graph& graph = net->graph();
    out << printable(text(graph.source, ": ", graph.format)) << ", " << net->getLayerNames().size() << " layers, "
        << constantCount(graph) << " weights\n\n";
    graph::LoweringRequest request = net->requestFor(inputShapes(*net, size));
    request.outputs.clear();
    request.half = net->getPrecision() != PRECISION_FP32 && net->getBackend() != BACKEND_CPU;
    const graph::LoweredNet lowered = net->lowerNet(request);
    printEnds(*net, lowered, out);
    out << "\n";
    const graph::Shape& first = lowered.forms.front().shape;
    printSettings(
        Ptr<net::NetImpl>(net), size,
        std::count_if(first.begin(), first.end(), [](int length) { return length > 1; }) <= 1 + (size.batch > 1), out);
    out << "\n";
    printSteps(lowered.schedule, out);
}

} // namespace cv::oclnet::app
