#include "base/error.hpp"
#include "runtime/availability.hpp"
#include "runtime/device.hpp"

#include <algorithm>
#include <opencv2/oclnet/device.hpp>
#include <set>

namespace cv::oclnet {
namespace {

using runtime::DeviceFacts;

std::string lowerCase(std::string word)
{
    for (char& letter : word)
        letter = std::tolower(letter, std::locale::classic());
    return word;
}

/// One for each device, for good: coming back to a device finds its UMats valid and its queue in order.
ocl::OpenCLExecutionContext executionOn(const DeviceFacts& device)
{
    static auto& known = *new std::map<cl_device_id, ocl::OpenCLExecutionContext>;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    ocl::OpenCLExecutionContext& execution = known[device.id];
    if (execution.empty())
    {
        ocl::Context context = ocl::Context::fromDevice(ocl::Device::fromHandle(device.id));
        if (context.empty())
            raise(Error::OpenCLInitError, text("OpenCV cannot open the OpenCL device \"", device.name, "\""));
        execution = ocl::OpenCLExecutionContext::create(context, context.device(0));
    }
    return execution;
}

/// Some drivers list a device for which their compiler lacks a library. Only a success is remembered, since a failure
/// may pass.
bool buildsPrograms(const DeviceFacts& device)
{
    static auto& proven = *new std::set<std::pair<cl_device_id, std::string>>;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    if (proven.count({device.id, device.identity()}) != 0)
        return true;
    try
    {
        const auto context = static_cast<cl_context>(executionOn(device).getContext().ptr());
        runtime::ProgramCache(context, device)
            .get(runtime::ProgramSpec("ops/trial.cl").define("VEC", 4).define("GRAIN", 1));
        proven.emplace(device.id, device.identity());
        return true;
    }
    catch (const Exception&)
    {
        return false;
    }
}

/// A discrete GPU before an integrated one, and that before anything else.
const DeviceFacts* bestWorking(const std::vector<DeviceFacts>& devices, bool onlyGpus)
{
    const auto rank = [](const DeviceFacts& device) { return !device.isGpu ? 0 : device.sharesHostMemory ? 1 : 2; };
    for (int wanted = 2; wanted >= (onlyGpus ? 1 : 0); --wanted)
        for (const DeviceFacts& device : devices)
            if (rank(device) == wanted && device.lack().empty() && buildsPrograms(device))
                return &device;
    return nullptr;
}

const DeviceFacts* findDevice(const std::vector<DeviceFacts>& devices, const std::string& which)
{
    const auto first = [&](const auto& matches) {
        const auto found = std::find_if(devices.begin(), devices.end(), matches);
        return found == devices.end() ? nullptr : &*found;
    };
    if (which == "auto")
        return bestWorking(devices, false);
    if (which == "gpu") // one that does not work is better named than missed
    {
        const DeviceFacts* working = bestWorking(devices, true);
        return working ? working : first([](const DeviceFacts& device) { return device.isGpu; });
    }
    if (which == "cpu")
        return first([](const DeviceFacts& device) { return device.isCpu; });
    // Longer numbers are parts of names: "4090".
    if (which.size() <= 2 && which.find_first_not_of("0123456789") == std::string::npos)
        return std::stoul(which) < devices.size() ? &devices[std::stoul(which)] : nullptr;
    // One driver's name for a processor may be part of another's.
    if (const DeviceFacts* named = first([&](const DeviceFacts& device) { return lowerCase(device.name) == which; }))
        return named;
    return first([&](const DeviceFacts& device) {
        return lowerCase(device.platformName + " " + device.name).find(which) != std::string::npos;
    });
}

} // namespace

void selectDevice(const String& which)
{
    const std::string wanted = which.empty() ? "auto" : lowerCase(which);
    const auto devices = ocl::haveOpenCL() ? runtime::listDevices() : std::vector<DeviceFacts>();
    const DeviceFacts* chosen = findDevice(devices, wanted);
    if (!chosen)
    {
        if (wanted == "auto")
        {
            if (devices.empty())
                return;
            warn("no OpenCL device can build the kernels, so nets run on the CPU path; `oclnet devices --check "
                 "--device 0` tells why");
            return ocl::setUseOpenCL(false); // or OpenCV would open one of them by itself
        }
        std::string known;
        for (size_t index = 0; index < devices.size(); ++index)
            known += text(index ? ", " : "there is ", index, ": ", devices[index].name);
        fail("no OpenCL device matches \"", which, "\"; ",
             devices.empty() ? "there is none; " + runtime::howToGetADevice() : known);
    }
    runtime::requireUsable(*chosen);

    // Asking for the current context would make OpenCV open its default device, so only look at what is bound.
    const ocl::OpenCLExecutionContext& bound = ocl::OpenCLExecutionContext::getCurrentRef();
    if (bound.empty() || bound.getDevice().ptr() != chosen->id)
        executionOn(*chosen).bind();
    ocl::setUseOpenCL(true);
}

String getDeviceName()
{
    const auto device = runtime::Device::current();
    return device ? device->facts().name : String();
}

} // namespace cv::oclnet
