#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "json.hpp"
#include "reports/printing.hpp"
#include "runtime/counters.hpp"
#include "setup.hpp"
#include "timings.hpp"

#include <iostream>

namespace cv::oclnet::app {
namespace {

constexpr double warmUpMs = 200, measureMs = 1000;
constexpr size_t fewestRuns = 5;
constexpr int profileRuns = 5;

struct Report
{
    RunsOn target;
    bool inventedWeights = false;
    std::vector<graph::Shape> inputs;
    double firstMs = 0, flops = 0;
    std::vector<double> timesMs; ///< sorted
    int64_t launches = 0, hostTransfers = 0;
    size_t deviceBytes = 0;
    std::vector<LayerProfile> layers;
};

/// Each launch with the median of its times.
std::vector<LayerProfile> medianProfile(Net& net, InputArrayOfArrays blobs)
{
    std::vector<LayerProfile> layers;
    std::vector<std::vector<double>> times;
    for (int run = 0; run < profileRuns; ++run)
    {
        layers = net.profile(blobs);
        times.resize(layers.size());
        for (size_t index = 0; index < layers.size(); ++index)
            times[index].push_back(layers[index].milliseconds);
    }
    for (size_t index = 0; index < layers.size(); ++index)
    {
        std::sort(times[index].begin(), times[index].end());
        layers[index].milliseconds = median(times[index]);
    }
    return layers;
}

/// Matrix is UMat for OpenCL and Mat for the CPU, so that the input is where the net runs.
template <class Matrix>
void measure(net::NetImpl& net, const std::vector<Mat>& inputs, const BenchOptions& options, Report& report)
{
    std::vector<Matrix> blobs(inputs.size()), outputs;
    for (size_t index = 0; index < inputs.size(); ++index)
        inputs[index].copyTo(blobs[index]);
    const auto device = std::is_same_v<Matrix, UMat> ? runtime::Device::current() : nullptr;
    const auto pass = [&] {
        const Stopwatch watch;
        net.forward(blobs, outputs);
        if (device)
            runtime::check(clFinish(device->queue()), "clFinish");
        return watch.milliseconds();
    };

    report.firstMs += pass();
    for (const Stopwatch watch; watch.milliseconds() < warmUpMs;)
        pass();

    const runtime::Counters before = runtime::counters();
    const size_t leastRuns = options.runs > 0 ? options.runs : fewestRuns;
    const double leastMs = options.runs > 0 ? 0 : measureMs;
    for (const Stopwatch watch; report.timesMs.size() < leastRuns || watch.milliseconds() < leastMs;)
        report.timesMs.push_back(pass());
    const runtime::Counters spent = runtime::counters() - before;
    report.launches = blocksOf(spent.launches, report.timesMs.size());
    report.hostTransfers = blocksOf(spent.hostTransfers, report.timesMs.size());
    std::sort(report.timesMs.begin(), report.timesMs.end());

    report.deviceBytes = net.deviceBytes(blobs);
    if (options.profile)
        report.layers = medianProfile(net, blobs);
}

void printJson(const std::string& model, const Report& report)
{
    Json all = {{"model", model},
                {"backend", report.target.backend},
                {"device", report.target.device},
                {"precision", report.target.precision},
                {"inputs", report.inputs},
                {"made_up_weights", report.inventedWeights},
                {"runs", report.timesMs.size()},
                {"median_ms", jsonNumber(median(report.timesMs))},
                {"min_ms", jsonNumber(report.timesMs.front())},
                {"first_ms", jsonNumber(report.firstMs)},
                {"gflop", jsonNumber(report.flops / 1e9)},
                {"launches", report.launches},
                {"host_transfers", report.hostTransfers},
                {"device_bytes", report.deviceBytes}};
    for (const LayerProfile& layer : report.layers)
        all["profile"].push_back({{"layer", layer.layer},
                                  {"kernel", layer.kernel},
                                  {"ms", jsonNumber(layer.milliseconds)},
                                  {"gflop_per_s", jsonNumber(rate(layer.flops, layer.milliseconds))},
                                  {"gb_per_s", jsonNumber(rate(layer.bytes, layer.milliseconds))}});
    std::cout << jsonLine(all);
}

void printProfile(const std::vector<LayerProfile>& layers)
{
    double totalMs = 0;
    for (const LayerProfile& layer : layers)
        totalMs += layer.milliseconds;
    std::vector<std::vector<std::string>> rows = {{"ms", "%", "GFLOP/s", "GB/s", "layer", "kernel"}};
    for (const LayerProfile& layer : layers)
        rows.push_back({fixed(layer.milliseconds, 4), fixed(100 * layer.milliseconds / totalMs, 1),
                        fixed(rate(layer.flops, layer.milliseconds), 1),
                        fixed(rate(layer.bytes, layer.milliseconds), 1), layer.layer, layer.kernel});
    rows.push_back({fixed(totalMs, 4), "", "", "", "in all"});
    printTable("rrrrll", rows);
    std::cout << "\n";
}

void printText(const Report& report)
{
    if (!report.layers.empty())
        printProfile(report.layers);
    const double medianMs = median(report.timesMs);
    std::string inputs;
    for (const graph::Shape& shape : report.inputs)
        inputs += (inputs.empty() ? "" : ", ") + graph::toString(shape);
    printTable("ll", {{"input", inputs},
                      {"median", text(fixed(medianMs, 3), " ms of ", report.timesMs.size(), " runs, ",
                                      fixed(rate(report.flops, medianMs), 1), " GFLOP/s")},
                      {"fastest", fixed(report.timesMs.front(), 3) + " ms"},
                      {"load to first result", fixed(report.firstMs, 1) + " ms"},
                      {"launches", text(report.launches)},
                      {"host transfers", text(report.hostTransfers)},
                      {"device memory", byteSize(report.deviceBytes)}});
}

} // namespace

void bench(const ModelOptions& model, const SizeOptions& size, const BenchOptions& options)
{
    openDevice(model);
    Report report;
    const Stopwatch loading;
    const auto [net, inventedWeights] = loadNet(model, MissingWeights::Invent);
    report.firstMs = loading.milliseconds();
    report.inventedWeights = inventedWeights;
    report.target = announceTarget(*net);

    const Inputs inputs = randomInputs(*net, size);
    report.inputs = inputs.shapes;
    if (net->getActiveBackend() == BACKEND_OPENCL)
        measure<UMat>(*net, inputs.blobs, options, report);
    else
        measure<Mat>(*net, inputs.blobs, options, report);

    const graph::Schedule schedule = net->lowerNet(net->callFor(inputs.blobs).request).schedule;
    for (const graph::Step& step : schedule.steps)
        report.flops += graph::flopCount(schedule, step);
    if (options.json)
        printJson(model.path, report);
    else
        printText(report);
}

} // namespace cv::oclnet::app
