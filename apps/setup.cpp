#include "setup.hpp"

#include "base/error.hpp"
#include "graph/integers/intervals.hpp"
#include "npy.hpp"
#include "reports/printing.hpp"
#include "runtime/availability.hpp"

#include <opencv2/oclnet/device.hpp>

namespace cv::oclnet::app {
namespace {

bool holdsOnly(const Mat& values, graph::Interval range)
{
    graph::Interval found;
    minMaxIdx(values, &found.low, &found.high);
    return found.liesIn(range);
}

Scalar perChannel(const std::vector<double>& values, const Scalar& fallback)
{
    Scalar result = values.size() == 1 ? Scalar::all(values.front()) : fallback;
    std::copy_n(values.begin(), std::min<size_t>(values.size(), 4), result.val);
    return result;
}

InputParams withOptions(InputParams params, const InputOptions& options)
{
    if (options.size.width > 0)
        params.size = {options.size.width, options.size.height};
    std::vector<double> factors = options.deviation;
    for (double& factor : factors)
        factor = 1 / factor;
    params.mean = perChannel(options.mean, params.mean);
    params.scale = perChannel(factors, params.scale);
    params.padValue = perChannel(options.pad, params.padValue);
    params.fit = options.fit.value_or(params.fit);
    params.interpolation = options.interpolation.value_or(params.interpolation);
    params.swapRB = options.rgb.value_or(params.swapRB);
    params.transpose = options.transpose.value_or(params.transpose);

    const auto isFraction = [](double value) { return std::abs(value) < 1; };
    if (!options.deviation.empty() && std::all_of(options.deviation.begin(), options.deviation.end(), isFraction))
        say("--mean and --std are for pixels of 0 to 255; multiply values that are meant for 0 to 1 by 255");
    return params;
}

} // namespace

void openDevice(const ModelOptions& options)
{
    if (options.backend == "cpu")
        return ocl::setUseOpenCL(false);
    selectDevice(options.device);
    if (options.backend == "opencl" && getDeviceName().empty())
        fail("there is no OpenCL device; ", runtime::howToGetADevice());
}

LoadedNet loadNet(const ModelOptions& options, MissingWeights missing)
{
    importers::Imported imported =
        importers::importFile(options.path, options.weights, {missing == MissingWeights::Invent});
    const bool invented = imported.inventedWeights;
    if (invented)
        say(options.path + " has no weights beside it; using made-up ones");

    const auto net = std::make_shared<net::NetImpl>(std::move(imported));
    applyModelOptions(options, *net);
    return {net, invented};
}

void applyModelOptions(const ModelOptions& options, Net& net)
{
    net.setBackend(options.backend == "cpu"      ? BACKEND_CPU
                   : options.backend == "opencl" ? BACKEND_OPENCL
                                                 : BACKEND_AUTO);
    if (!options.precision.empty())
        net.setPrecision(static_cast<int>(std::find(precisionNames.begin(), precisionNames.end(), options.precision) -
                                          precisionNames.begin()));
    for (const std::string& layer : options.singleLayers)
        net.setLayerPrecision(layer, PRECISION_FP32);
    for (const auto& [output, input] : options.states)
        withPlace("--state", [&, &output = output, &input = input] { net.setState(output, input); });
    for (const auto& [name, numbers] : options.values)
        withPlace("--set", [&, &name = name, &numbers = numbers] { net.setInputValue(name, numbers); });
}

std::shared_ptr<net::NetImpl> loadOnOpenCl(ModelOptions options)
{
    if (options.backend == "cpu")
        fail("this is about OpenCL's kernels, so it cannot run with --backend cpu");
    options.backend = "opencl";
    openDevice(options);
    auto net = loadNet(options, MissingWeights::Invent).net;
    announceTarget(*net);
    return net;
}

void applyInputOptions(const InputOptions& options, Net& net)
{
    net.setInputParams(withOptions(net.getInputParams(), options));
}

void applyInputOptions(const InputOptions& options, FrameTask& task)
{
    const int given = (options.size.width > 0 ? SETTING_SIZE : 0) | (options.mean.empty() ? 0 : SETTING_MEAN) |
                      (options.deviation.empty() ? 0 : SETTING_SCALE) | (options.pad.empty() ? 0 : SETTING_PAD_VALUE) |
                      (options.fit ? SETTING_FIT : 0) | (options.interpolation ? SETTING_INTERPOLATION : 0) |
                      (options.rgb ? SETTING_SWAP_RB : 0) | (options.transpose ? SETTING_TRANSPOSE : 0);
    task.setInputParams(withOptions(InputParams(), options), given);
}

Ptr<Net> loadForFrames(const ModelOptions& model)
{
    openDevice(model);
    Ptr<Net> net = Ptr<net::NetImpl>(loadNet(model, MissingWeights::Refuse).net);
    announceTarget(*net);
    return net;
}

RunsOn announceTarget(const Net& net)
{
    RunsOn target{"cpu", text("the CPU path, ", getNumThreads(), " threads"), "fp32"};
    if (net.getActiveBackend() == BACKEND_OPENCL)
        target = {"opencl", getDeviceName(), precisionNames.at(net.getPrecision())};
    say(text("on ", target.device, ", ", target.precision));
    return target;
}

Inputs readInputs(const net::NetImpl& net, const std::vector<std::string>& files, const SizeOptions& options)
{
    if (files.empty())
    {
        say("no --input; using random values");
        return randomInputs(net, options);
    }
    const graph::Graph& graph = net.graph();
    const std::vector<size_t> open = net.currentWiring().open;
    if (files.size() != graph.inputs.size() && files.size() != open.size())
        fail(graph.source, " has ", graph.inputs.size(), " input(s), and --input was given ", files.size(), " time(s)");
    Inputs inputs;
    for (size_t index = 0; index < files.size(); ++index)
    {
        const graph::Input& input = graph.inputs[files.size() == open.size() ? open[index] : index];
        const NpyArray array = readNpy(files[index], input.type);
        if (const auto range = graph::Interval::ofIntegers(input.bytes);
            input.bytes != graph::ByteKind::None && !holdsOnly(array.values, range))
            fail(files[index], ": holds values that do not fit the bytes of \"", input.name, '"');
        inputs.shapes.push_back(net::tensorShape(net::Array(array.values), input));
        if (!input.shape && inputs.shapes.back() != array.shape)
            fail(files[index], ": the model declares no rank for \"", input.name,
                 "\", which then needs two axes or more");
        inputs.blobs.push_back(array.values);
    }
    return inputs;
}

} // namespace cv::oclnet::app
