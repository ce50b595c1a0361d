#include "base/error.hpp"
#include "check_nets.hpp"
#include "opencl/target.hpp"
#include "opencl/tuning/matrix_unit_trial.hpp"
#include "reports/printing.hpp"
#include "reports/reports.hpp"
#include "runtime/availability.hpp"
#include "setup.hpp"
#include "timings.hpp"

#include <iomanip>

namespace cv::oclnet::app {
namespace {

using Rows = std::vector<std::vector<std::string>>;

Rows describe(const runtime::DeviceFacts& device)
{
    const char* type = !device.isGpu             ? (device.isCpu ? "cpu" : "accelerator")
                       : device.sharesHostMemory ? "gpu, integrated"
                                                 : "gpu";
    Rows rows = {
        {" ", "type", type},
        {" ", "platform", device.platformName},
        {" ", "version", text(device.version, ", driver ", device.driver)},
        {" ", "compute units", text(device.computeUnits)},
        {" ", "work-group",
         text("up to ", device.maxWorkGroupSize, " items and ", byteSize(device.localMemoryBytes), " of local memory")},
        {" ", "memory",
         text(byteSize(device.globalMemoryBytes), ", in buffers of up to ", byteSize(device.maxBufferBytes))}};
    if (const std::string lack = device.lack(); !lack.empty())
        rows.push_back({" ", "cannot be used", "it lacks " + lack});
    return rows;
}

std::string howHalfRuns(const std::shared_ptr<runtime::Device>& device, int precision)
{
    const opencl::Target target = opencl::targetFor(device, net::planOptionsFor(precision));
    if (target.tensorCores.localBytes > 0)
        return target.tensorCores.warpgroups ? "tensor cores, with Hopper's instructions" : "tensor cores";
    const bool inPairs = target.architecture->matrixUnit == opencl::MatrixUnit::HalfPairs;
    const auto trial = inPairs && precision == PRECISION_FP16 ? std::nullopt : opencl::matrixUnitVerdict(device);
    if (!trial)
        return "portable kernels";
    const char* unit = inPairs ? "arithmetic on pairs of halves" : "the matrix unit";
    if (!trial->fault.empty())
        return text("portable kernels; ", unit, " failed its trial: ", trial->fault);
    return text(trial->passed() ? text(unit, ", which") : text("portable kernels; ", unit), " is ",
                fixed(trial->speedup, 2), " times as fast as the portable kernels");
}

double medianMilliseconds(Net& net, const Mat& input, const runtime::Device& device)
{
    UMat blob, output;
    input.copyTo(blob);
    std::vector<double> times;
    double spent = 0; // after the first pass, which plans
    while (times.size() < 5 || spent < 200)
    {
        const Stopwatch watch;
        net.forward(blob, output);
        runtime::check(clFinish(device.queue()), "clFinish");
        times.push_back(watch.milliseconds());
        if (times.size() > 1)
            spent += times.back();
    }
    std::sort(times.begin(), times.end());
    return median(times);
}

/// A row of the report. Throws if the net is wrong.
std::vector<std::string> checkNet(const graph::Graph& graph, int precision, const runtime::Device& device)
{
    net::NetImpl net(graph);
    net.setBackend(BACKEND_OPENCL);
    net.setPrecision(precision);
    const std::vector<Mat> blobs = randomInputs(net, {}).blobs;
    std::ostringstream unread;
    const double error = verify(net, blobs, unread), milliseconds = medianMilliseconds(net, blobs[0], device);
    double flops = 0;
    for (const LayerProfile& layer : net.profile(blobs))
        flops += layer.flops;
    return {text(std::setprecision(2), error), fixed(milliseconds, 3), fixed(rate(flops, milliseconds), 0)};
}

} // namespace

void devices()
{
    const auto all = ocl::haveOpenCL() ? runtime::listDevices() : std::vector<runtime::DeviceFacts>();
    if (all.empty())
        say("there is no OpenCL device, so nets run on the CPU path; " + runtime::howToGetADevice());
    for (size_t index = 0; index < all.size(); ++index)
    {
        std::cout << index << ": " << printable(all[index].name) << "\n";
        printTable("lll", describe(all[index]));
    }
}

void checkDevice(const std::string& which, const std::string& version)
{
    ModelOptions options;
    options.device = which;
    options.backend = "opencl";
    openDevice(options);
    const std::shared_ptr<runtime::Device> device = runtime::Device::current();
    const runtime::DeviceFacts& facts = device->facts();
    std::cout << "oclnet " << version << " with OpenCV " << getVersionString() << " on " << printable(facts.name)
              << std::endl;
    Rows about = describe(facts);
    about.push_back({" ", "planned as", facts.isGpu ? opencl::architectureOf(facts).name : "a processor"});
    std::vector<int> precisions = {PRECISION_FP32, PRECISION_FP16};
    if (howHalfRuns(device, PRECISION_FP16_FAST) != howHalfRuns(device, PRECISION_FP16))
        precisions.push_back(PRECISION_FP16_FAST);
    for (const int precision : precisions)
        if (precision != PRECISION_FP32)
            about.push_back({" ", precisionNames.at(precision) + " runs on", howHalfRuns(device, precision)});
    printTable("lll", about);
    std::cout << std::endl;

    Rows results = {{"net", "precision", "error", "ms", "GFLOP/s"}};
    std::string faults;
    for (const graph::Graph& graph : checkNets())
        for (const int precision : precisions)
        {
            const std::string& name = precisionNames.at(precision);
            say(text("checking ", graph.source, " in ", name));
            std::vector<std::string> row = {"failed", "", ""};
            try
            {
                row = checkNet(graph, precision, *device);
            }
            catch (const Exception& error)
            {
                faults += text('\n', graph.source, " in ", name, ": ", error.err);
            }
            row.insert(row.begin(), {graph.source, name});
            results.push_back(row);
        }
    printTable("llrrr", results);
    if (!faults.empty())
        raise(Error::StsError,
              "this device fails the check; please report that, with all of the above and this:" + faults);
    std::cout << "\nEvery layer agrees with the CPU path\n";
}

} // namespace cv::oclnet::app
